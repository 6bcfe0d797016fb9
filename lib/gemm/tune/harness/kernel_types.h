// What the host and the kernels of this folder pass to each other. Both compile this file.
#pragma once

namespace ptxkit::gemm::harness {

enum class Format : int { F16, Bf16, F32, E4M3, E5M2 };

/// A batch of matrices in GPU memory. Steps count elements, so a transpose only swaps two of them.
struct View {
  void* data = nullptr;
  Format format = Format::F32;
  long long batch = 1, rows = 1, columns = 1;
  long long batchStep = 0, rowStep = 0, columnStep = 1;
};

/// Scales spread over eight powers of two below a given one. Those of ExactScales are powers of two
/// from 1/4 to 4.
enum class Pattern : int { Normal, Signs, Constant, Poison, Scales, ExactScales };

/// A or B as [batch, m or n, k], and any scales that vary within it: one for so many of each.
struct Factor {
  View values, scales;
  long long rowsPerScale = 1, columnsPerScale = 1;
};

/// The side of the square of the product that one block of `reference` computes.
constexpr int kReferenceTile = 64;

/// One element of the product, summed in f64.
struct ReferenceValue {
  float value;
  /// The root of the sum of the squared terms: the scale of the rounding errors.
  float norm;
};

/// How to get from a ReferenceValue to an element of D, and how far from it a correct kernel may
/// land.
struct Expectation {
  const ReferenceValue* reference;
  /// An operand that the problem lacks has a null `data`.
  View d, c, bias, residual;
  /// Each row's group, or -1 for a row that must be left alone. Null without groups.
  const int* groupOfRow;
  /// Null unless A and B have one each.
  const float* scaleA;
  const float* scaleB;
  const void* epilogueData;
  float alpha, beta;
  /// An Activation.
  int activation;
  bool customEpilogue;
  /// As a fraction of a ReferenceValue's norm plus its magnitude.
  float accumulationError;
  /// As a fraction: rounding to D's type, and rounding to it before the epilogue too.
  float finalRounding, earlyRounding;
  /// The spacing of D's type near zero.
  float smallestStep;
};

struct Findings {
  unsigned long long right = 0, wrong = 0;
  /// Of the wrong, the ones that still hold the poison.
  unsigned long long unwritten = 0;
  /// Counted as if D were packed.
  unsigned long long firstWrong = ~0ULL;
  int firstRow = 0x7FFFFFFF, lastRow = 0, firstColumn = 0x7FFFFFFF, lastColumn = 0;
  /// The largest error of a right element, as a fraction of what it was allowed.
  float worstError = 0;
  /// Filled in by `explain`, for the first wrong element.
  float actual = 0, expected = 0, allowed = 0;
};

}  // namespace ptxkit::gemm::harness
