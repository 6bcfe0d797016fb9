// Kernels in which whole-program assembly and separate compilation could differ: those that call.

template <class Step>
__device__ void iterate(float* values, Step step) {
  float& value = values[blockIdx.x * blockDim.x + threadIdx.x];
  float x = value + threadIdx.x;
  for (int round = 0; round < 256; ++round) x = step(x);
  value = x;
}

__device__ __noinline__ float polynomial(float x) { return (x * 0.25f + 0.5f) * 0.5f; }

extern "C" {
__global__ void multiplyAdd(float* values) {
  iterate(values, [](float x) { return x * 0.5f + 1; });
}
__global__ void sine(float* values) {
  iterate(values, [](float x) { return sinf(x) + 2; });
}
__global__ void divide(float* values) {
  iterate(values, [](float x) { return 3 / (sqrtf(x) + 1); });
}
__global__ void modulo(float* values) {
  iterate(values, [](float x) { return fmodf(x + 9, 1.7f); });
}
__global__ void power(float* values) {
  iterate(values, [](float x) { return float(pow(x + 1.0, 0.3)); });
}
__global__ void call(float* values) {
  iterate(values, [](float x) { return polynomial(x); });
}
}
