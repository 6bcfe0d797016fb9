#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "ptxkit/gemm_problem.h"

namespace ptxkit::test {

/// Scales each column by a float of `data`, and adds a little that depends on the row.
inline constexpr const char* kCustomEpilogue = R"(
__device__ float epilogue(float value, int row, int column, const void* data) {
  return value * static_cast<const float*>(data)[column] + 0.25f * (row % 3);
})";

/// PTXKIT_GEMM_SEED chooses other problems.
std::mt19937 problemGenerator();

/// Any problem that the JIT kernels take, with its leading dimensions filled in. Sizes favour 1,
/// primes and the edges of tiles, and stay under `largest`, but for an occasional deep k.
GemmProblem randomProblem(std::mt19937& random, int largest);

/// As randomProblem(), with no batch and with these scales.
GemmProblem randomScaledProblem(std::mt19937& random, int largest, Scaling scaling);

struct RoutedProblem {
  GemmProblem problem;
  std::vector<int> rows;
};

/// In either layout, with 16-bit inputs or else block-scaled FP8. Some groups are empty, one may
/// have every row, and some rows may be in no group.
RoutedProblem randomGroupedProblem(std::mt19937& random, int largest, bool fp8);

}  // namespace ptxkit::test
