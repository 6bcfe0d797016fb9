// wave.ll's twin in CUDA C++.
extern "C" __global__ void wave(const float* x, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = sinf(x[i]) * expf(-x[i]);
}
