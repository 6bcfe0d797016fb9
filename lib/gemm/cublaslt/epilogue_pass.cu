// The epilogue as a kernel of its own, for what cuBLASLt cannot fuse. Each thread turns kVector
// neighbouring elements of the product into elements of D, with one access for each operand.

// Defines `epilogue`. The rest is in a namespace so that no name clashes with the user's.
#include "custom_epilogue.cuh"

namespace ptxkit_pass {

struct F16 {
  unsigned short bits;
  __device__ float get() const {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
  }
  __device__ void set(float value) { asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value)); }
};

struct Bf16 {
  unsigned short bits;
  __device__ float get() const { return __uint_as_float(static_cast<unsigned>(bits) << 16); }
  __device__ void set(float value) { asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(value)); }
};

struct F32 {
  float number;
  __device__ float get() const { return number; }
  __device__ void set(float value) { number = value; }
};

enum Activation { kNone, kRelu, kGelu, kSilu, kSwiGlu };

// The problem's types, sizes and switches.
#include "problem.cuh"

template <class T>
struct alignas(sizeof(T) * kVector > 16 ? 16 : sizeof(T) * kVector) Vector {
  T elements[kVector];
};

template <class T>
__device__ void addScaled(float (&sums)[kVector], const T* source, float factor) {
  const Vector<T> loaded = *reinterpret_cast<const Vector<T>*>(source);
#pragma unroll
  for (int i = 0; i < kVector; ++i) sums[i] += factor * loaded.elements[i].get();
}

__device__ float timesSigmoid(float x, float of) { return __fdividef(x, 1 + __expf(-of)); }

__device__ float activate(float x, float up) {
  if (kActivation == kRelu) return x < 0 ? 0 : x;
  // (1 + tanh(y)) / 2 is the sigmoid of 2y.
  if (kActivation == kGelu) return timesSigmoid(x, 1.5957691216f * (x + 0.044715f * x * x * x));
  if (kActivation == kSilu) return timesSigmoid(x, x);
  if (kActivation == kSwiGlu) return timesSigmoid(x, x) * up;
  return x;
}

extern "C" __global__ void __launch_bounds__(kThreads)
    epiloguePass(const Product* __restrict__ product, Output* d, const Output* c, float beta,
                 const Output* __restrict__ bias, const Output* residual, const float* scaleA,
                 const float* scaleB, const void* data) {
  constexpr unsigned long long kVectorsPerRow = kColumns / kVector;
  const auto index = static_cast<unsigned long long>(blockIdx.x) * kThreads + threadIdx.x;
  const auto line = index / kVectorsPerRow;
  if (line >= kBatch * kRows) return;
  const int column = index % kVectorsPerRow * kVector;
  const int row = line % kRows;
  const long long inProduct = line * kProductLeading + column;
  const long long inD = line / kRows * kStride + row * kLeading + column;

  const float scale = kScaled ? *scaleA * *scaleB : 1.0f;
  float values[kVector] = {}, ups[kVector] = {};
  addScaled(values, product + inProduct, scale);
  if (kActivation == kSwiGlu) addScaled(ups, product + inProduct + kColumns, scale);
  if (kAddend && beta != 0) addScaled(values, c + inD, beta);
  if (kBias) addScaled(values, bias + column, 1);
  if (kBias && kActivation == kSwiGlu) addScaled(ups, bias + column + kColumns, 1);
#pragma unroll
  for (int i = 0; i < kVector; ++i) values[i] = activate(values[i], ups[i]);
  if (kResidual) addScaled(values, residual + inD, 1);

  Vector<Output> result;
#pragma unroll
  for (int i = 0; i < kVector; ++i) {
    result.elements[i].set(epilogue(values[i], row, column + i, data));
  }
  *reinterpret_cast<Vector<Output>*>(d + inD) = result;
}

}  // namespace ptxkit_pass
