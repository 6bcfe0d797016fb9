// What every GEMM kernel needs. No toolkit header is included: they cost compile time, and NVRTC
// can be installed without them. The host writes constants.cuh for each problem.
#pragma once

#define INLINE __device__ __forceinline__

namespace ptxkit {

using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;
using i64 = long long;

// Numbered as the public DataType and Activation are.
enum class Number { F16 = 1, Bf16, F32 };
enum class Activation { None, Relu, Gelu, Silu, SwiGlu };

#include "constants.cuh"

__host__ __device__ constexpr int ceilDiv(i64 value, i64 step) { return (value + step - 1) / step; }
__host__ __device__ constexpr int smaller(int a, int b) { return a < b ? a : b; }
__host__ __device__ constexpr int larger(int a, int b) { return a < b ? b : a; }

/// Hides where a value came from, so that the compiler leaves what depends on it where it is
/// written.
INLINE int opaque(int value) {
  asm volatile("" : "+r"(value));
  return value;
}

INLINE float opaque(float value) {
  asm volatile("" : "+f"(value));
  return value;
}

/// Lets the next kernel of this run start its prologue.
INLINE void releaseNextKernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// Waits until the kernel before this one has finished and its writes are visible.
INLINE void awaitPreviousKernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

}  // namespace ptxkit
