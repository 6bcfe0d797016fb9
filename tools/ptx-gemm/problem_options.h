// The options that turn a shape into a GemmProblem.
#pragma once

#include <cstdint>
#include <string>

#include "ptx-gemm/shapes.h"
#include "ptxkit/gemm_problem.h"

namespace ptxkit::tool {

struct ProblemOptions {
  /// Empty for bf16, or with `scaling` e4m3.
  std::string inputType;
  /// Empty, or tensor, row or block.
  std::string scaling;
  bool masked = false;
  /// Empty for the usual one.
  std::string outputType;
  /// Steps joined by + or a comma, such as "bias+gelu".
  std::string epilogue = "none";
  /// CUDA C++.
  std::string customEpilogue;
  bool transposedA = false, transposedB = false;
  /// Expressions in m, n and k. Empty for packed rows.
  std::string lda, ldb, ldd;
  std::int64_t batch = 1;
  /// What an allocator gives. Promising less would hold cuBLASLt back.
  int alignment = 256;
};

/// FP8 inputs come with scales. The matrices of a batch follow one another.
Result<GemmProblem> makeProblem(const Shape& shape, const ProblemOptions& options);

}  // namespace ptxkit::tool
