// Reading and writing runs of adjacent elements in matrices of D's type and shape.
#pragma once

#include "basics.cuh"

namespace ptxkit {

constexpr int kOutputBytes = kOutput == Number::F32 ? 4 : 2;

struct Position {
  int batch, row, column;
};

template <int kWidth>
struct Run {
  float values[kWidth];
};

/// Whether a run that starts at a multiple of its width is aligned and wholly in or out of range.
template <int kWidth>
constexpr bool kWholeRuns = kColumns % kWidth == 0 && kLdd % kWidth == 0 &&
                            kStrideD % kWidth == 0 && kAlignment >= kWidth * kOutputBytes;

/// Rounds two floats to D's 16-bit type; `low` comes first in memory.
INLINE u32 packPair(float low, float high) {
  u32 pair;
  if constexpr (kOutput == Number::Bf16) {
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  } else {
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  }
  return pair;
}

template <Number kType>
struct Element {
  u16 bits;
  INLINE void set(float value) { bits = packPair(value, 0); }
  INLINE float get() const {
    if constexpr (kType == Number::Bf16) return __uint_as_float(u32{bits} << 16);
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
  }
};

template <>
struct Element<Number::F32> {
  float number;
  INLINE void set(float value) { number = value; }
  INLINE float get() const { return number; }
};

using Output = Element<kOutput>;

INLINE Run<2> unpackPair(u32 pair) {
  if constexpr (kOutput == Number::Bf16) {
    return {{__uint_as_float(pair << 16), __uint_as_float(pair & 0xffff0000)}};
  }
  return {{Element<Number::F16>{u16(pair)}.get(), Element<Number::F16>{u16(pair >> 16)}.get()}};
}

template <int kWidth>
struct alignas(kWidth* kOutputBytes) OutputRun {
  Output elements[kWidth];
};

INLINE i64 rowStart(Position at) { return at.batch * kStrideD + min(at.row, kM - 1) * kLdd; }

/// Columns out of range read the last ones instead: with no branch, the loads can all be in flight.
template <int kWidth>
INLINE OutputRun<kWidth> fetchRun(const void* matrix, i64 start, int column) {
  const Output* row = static_cast<const Output*>(matrix) + start;
  if constexpr (kWholeRuns<kWidth>) {
    return *reinterpret_cast<const OutputRun<kWidth>*>(row + min(column, kColumns - kWidth));
  }
  OutputRun<kWidth> stored;
#pragma unroll
  for (int i = 0; i < kWidth; ++i) stored.elements[i] = row[min(column + i, kColumns - 1)];
  return stored;
}

template <int kWidth>
INLINE Run<kWidth> widen(const OutputRun<kWidth>& stored) {
  Run<kWidth> run;
#pragma unroll
  for (int i = 0; i < kWidth; ++i) run.values[i] = stored.elements[i].get();
  return run;
}

template <int kWidth>
INLINE Run<kWidth> loadRun(const void* matrix, i64 start, int column) {
  return widen(fetchRun<kWidth>(matrix, start, column));
}

/// Leaves out what is out of range.
template <int kWidth>
INLINE void storeRun(void* matrix, Position at, const Run<kWidth>& run) {
  if (at.row >= kM || at.column >= kColumns) return;
  Output* first = static_cast<Output*>(matrix) + rowStart(at) + at.column;
  OutputRun<kWidth> stored;
#pragma unroll
  for (int i = 0; i < kWidth; ++i) {
    stored.elements[i].set(run.values[i]);
    if (!kWholeRuns<kWidth> && at.column + i < kColumns) first[i] = stored.elements[i];
  }
  if constexpr (kWholeRuns<kWidth>) *reinterpret_cast<OutputRun<kWidth>*>(first) = stored;
}

}  // namespace ptxkit
