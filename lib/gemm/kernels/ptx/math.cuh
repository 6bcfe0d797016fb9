// Conversions, and the special function units.
#pragma once

#include "gemm/kernels/common.cuh"

namespace ptxkit::ptx {

/// Rounds two floats to a 16-bit type; `low` comes first in memory. It needs sm_80.
template <DataType kType>
PTXKIT_DEVICE u32 packPair(float low, float high) {
  u32 pair;
  if constexpr (kType == DataType::Bf16) {
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  } else {
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  }
  return pair;
}

/// As packPair(), and what is too large becomes the largest number. It needs sm_89.
PTXKIT_DEVICE u16 packE4m3(float low, float high) {
  u16 pair;
  asm("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %2;" : "=h"(pair) : "f"(high), "f"(low));
  return pair;
}

template <DataType kType>
PTXKIT_DEVICE u16 narrow(float value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
  if constexpr (kType == DataType::F16) {
    u16 bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
  }
#endif
  return packPair<kType>(value, 0);
}

template <DataType kType>
PTXKIT_DEVICE float widen(u16 bits) {
  float value;
  if constexpr (kType == DataType::Bf16) {
    value = __uint_as_float(u32{bits} << 16);
  } else {
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  }
  return value;
}

PTXKIT_DEVICE float ex2(float x) {
  float result;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x));
  return result;
}

PTXKIT_DEVICE float rcp(float x) {
  float result;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x));
  return result;
}

PTXKIT_DEVICE float tanh(float x) {
  float result;
  asm("tanh.approx.f32 %0, %1;" : "=f"(result) : "f"(x));
  return result;
}

}  // namespace ptxkit::ptx
