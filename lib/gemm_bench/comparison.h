// The fields behind GemmComparison.
#pragma once

#include <string>
#include <vector>

#include "gemm/tune/harness/operands.h"
#include "gemm/tune/tuner.h"
#include "gemm_bench/report/report.h"
#include "ptxkit/gemm_comparison.h"

namespace ptxkit {

struct detail::GemmComparisonState {
  struct Entry {
    GemmProblem problem;
    std::string name, group;
  };
  struct UserKernel {
    std::string name;
    GemmContender prepare;
    /// Either may be empty.
    GemmRun before, after;
  };

  std::vector<Entry> entries;
  std::vector<UserKernel> userKernels;
  bool jit = true, cublasLt = true, tune = false, remember = false;
  int candidates = gemm::kTunedJitCandidates;
  /// Its `jitCandidates`, `seed` and `tolerance` are set when the comparison runs.
  gemm::report::Method method;
  gemm::harness::Inputs inputs;
  std::function<void(std::string_view)> onProgress, onText;
  bool candidatesInText = false;
};

namespace gemm {

using Comparison = detail::GemmComparisonState;

/// `error`, with the row's name before its message.
Error about(const std::string& row, const Error& error);

/// The problem of the one Gemm that serves `problem` among others of up to `maxM` rows.
Result<Problem> servingProblem(const Problem& problem, std::int64_t maxM);

/// Checks the comparison, and gives a row for each problem, with no results yet.
Result<std::vector<report::Row>> emptyRows(const Comparison& comparison);

Result<report::Report> runComparison(const Comparison& comparison, const Device& device,
                                     const Compiler& compiler);

}  // namespace gemm
}  // namespace ptxkit
