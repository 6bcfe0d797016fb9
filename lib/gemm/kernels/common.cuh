// What every GEMM kernel needs. No toolkit header is included: they cost compile time, and NVRTC
// can be installed without them.
//
// A kernel is a template over a Config: a struct of constants for one problem and one way to
// compute it. The host writes that struct; examples.cu has one for each kernel, and explains them.
#pragma once

#include "gemm/kernels/params.h"

#define PTXKIT_DEVICE __device__ __forceinline__

namespace ptxkit {

using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;
using i64 = long long;

using gemm::Params;

// Numbered as in the public API.
enum class DataType { F16 = 1, Bf16, F32, Tf32, F8E4M3, F8E5M2 };
enum class Activation { None, Relu, Gelu, Silu, SwiGlu };

__host__ __device__ constexpr int ceilDiv(i64 value, i64 step) { return (value + step - 1) / step; }
__host__ __device__ constexpr int smaller(int a, int b) { return a < b ? a : b; }
__host__ __device__ constexpr int larger(int a, int b) { return a < b ? b : a; }

/// The rows of A and D in this run. Bounds and tile counts come from here, and Config::kM itself
/// only sizes what must be known at compile time.
template <class Config>
PTXKIT_DEVICE int rowsOf(const Params& params) {
  return Config::kDynamicM ? params.m : Config::kM;
}

template <class Config>
constexpr bool kGrouped = Config::kGroups > 0;

/// An element of D.
struct Position {
  int batch, row, column;
};

/// Hides where a value came from, so that the compiler leaves what depends on it where it is
/// written.
PTXKIT_DEVICE int opaque(int value) {
  asm volatile("" : "+r"(value));
  return value;
}

PTXKIT_DEVICE const float* opaque(const float* value) {
  asm volatile("" : "+l"(value));
  return value;
}

PTXKIT_DEVICE float opaque(float value) {
  asm volatile("" : "+f"(value));
  return value;
}

}  // namespace ptxkit
