// The pointers and scalars of one run. Both the host and the kernels compile this file.
#pragma once

#include "gemm/kernels/scheduler/stream_k.h"

namespace ptxkit::gemm {

struct Params {
  void* d;
  const void* c;
  const void* bias;
  const void* residual;
  const float* scaleA;
  const float* scaleB;
  const void* epilogueData;
  /// Unscaled partial results as [batch][split][m][kPartialPitch], for the split-K reduction.
  float* partials;
  float alpha;
  float beta;
  /// The repacked copies, where there are any.
  const void* a;
  const void* b;

  // Only kernels with a dynamic m read these.

  /// From 1 to Config::kM.
  int m;
  /// Rows in one TMA box of A.
  int boxRowsA;
  TileOrder order;

  // Only kernels with groups or block scales read these.

  /// Each group's end, or with masked groups its count. They may be wrong.
  const int* groupRows;
  /// In floats: from one block of k to the next for A, and from one row of blocks for B.
  int scalePitchA, scalePitchB;

  /// Only for kernels with stream-K, whose helpers' sums lie at `partials`.
  StreamK streamK;
};

}  // namespace ptxkit::gemm
