// From scaled sums to the values of D.
#pragma once

#include "operands.h"
#include "output.cuh"

namespace ptxkit {

using gemm::Operands;

INLINE float productScale(const Operands& operands) {
  return kScaled ? operands.alpha * *operands.scaleA * *operands.scaleB : operands.alpha;
}

INLINE bool readsAddend(const Operands& operands) { return kAddend && operands.beta != 0; }

constexpr float kMinusLog2E = -1.44269504f;

/// x / (1 + 2^exponent). Unlike a sigmoid from tanh.approx, it keeps its precision near zero.
INLINE float timesSigmoid(float x, float exponent) {
  float power, reciprocal;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(exponent));
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"(1 + power));
  return x * reciprocal;
}

INLINE float gelu(float x) {
  constexpr float kRootOfTwoOverPi = 0.797884561f;
  constexpr float kLinear = kGeluByTanh ? kRootOfTwoOverPi : 2 * kMinusLog2E * kRootOfTwoOverPi;
  const float argument = x * (kLinear + kLinear * 0.044715f * (x * x));
  if constexpr (!kGeluByTanh) return timesSigmoid(x, argument);
  float tanh;
  asm("tanh.approx.f32 %0, %1;" : "=f"(tanh) : "f"(argument));
  return fmaf(0.5f * x, tanh, 0.5f * x);
}

/// `up` counts only for SwiGLU, where `x` is the gate.
INLINE float activate(float x, float up) {
  if constexpr (kActivation == Activation::None) return x;
  if constexpr (kActivation == Activation::Relu) return x < 0 ? 0 : x;
  if constexpr (kActivation == Activation::Gelu) return gelu(x);
  return timesSigmoid(x, x * kMinusLog2E) * (kSwiGlu ? up : 1);
}

template <int kWidth>
INLINE void addTo(Run<kWidth>& run, const Run<kWidth>& other, float factor = 1) {
#pragma unroll
  for (int i = 0; i < kWidth; ++i) run.values[i] += factor * other.values[i];
}

/// The residual belongs to the activation's step.
enum class Step { Bias, Addend, Activation, Custom };

/// Applies the steps from kFirst on.
template <Step kFirst, int kWidth>
INLINE Run<kWidth> finishRun(const Operands& operands, Position at, Run<kWidth> run,
                             Run<kWidth> up) {
  if constexpr (kFirst <= Step::Bias && kBias) {
    addTo(run, loadRun<kWidth>(operands.bias, 0, at.column));
    if constexpr (kSwiGlu) addTo(up, loadRun<kWidth>(operands.bias, kColumns, at.column));
  }
  if (kFirst <= Step::Addend && readsAddend(operands)) {
    addTo(run, loadRun<kWidth>(operands.c, rowStart(at), at.column), operands.beta);
  }
  if constexpr (kFirst <= Step::Activation) {
#pragma unroll
    for (int i = 0; i < kWidth; ++i) run.values[i] = activate(run.values[i], up.values[i]);
    if (kResidual) addTo(run, loadRun<kWidth>(operands.residual, rowStart(at), at.column));
  }
  if constexpr (kCustomEpilogue) {
#pragma unroll
    for (int i = 0; i < kWidth; ++i) {
      if (at.row >= kM || at.column + i >= kColumns) continue;
      run.values[i] = ::epilogue(run.values[i], at.row, at.column + i, operands.epilogueData);
    }
  }
  return run;
}

/// Unscaled sums of four columns; with SwiGLU, the gate's and then the up's.
struct Totals {
  Run<4> halves[kHalves];
};

/// Adds in a fixed order, so results repeat. `part(index, isUp)` gives one partial sum as a float4.
template <int kParts, class ReadPart>
INLINE Totals addParts(ReadPart part) {
  Totals totals = {};
#pragma unroll
  for (int half = 0; half < kHalves; ++half) {
#pragma unroll 33
    for (int index = 0; index < kParts; ++index) {
      const float4 read = part(index, half == 1);
      addTo(totals.halves[half], Run<4>{{read.x, read.y, read.z, read.w}});
    }
  }
  return totals;
}

INLINE void finishTotals(const Operands& operands, float scale, Position at, Totals totals) {
#pragma unroll
  for (Run<4>& half : totals.halves) {
#pragma unroll
    for (float& value : half.values) value *= scale;
  }
  storeRun(operands.d, at,
           finishRun<Step::Bias>(operands, at, totals.halves[0], totals.halves[kHalves - 1]));
}

/// Where a partial sum lies. SwiGLU's up columns start half way along the row.
INLINE float4* partialAt(const Operands& operands, Position at, int split, bool isUp) {
  const i64 row = (i64{at.batch} * kGlobalSplits + split) * kM + at.row;
  return reinterpret_cast<float4*>(operands.partials + row * kPartialPitch + at.column +
                                   (isUp ? kHalfPartialPitch : 0));
}

INLINE void storePartial(const Operands& operands, Position at, int split, const Totals& totals) {
  if (at.row >= kM || at.column >= kColumns) return;
#pragma unroll
  for (int half = 0; half < kHalves; ++half) {
    const float* values = totals.halves[half].values;
    *partialAt(operands, at, split, half) = {values[0], values[1], values[2], values[3]};
  }
}

}  // namespace ptxkit
