#include <cmath>
#include <set>

#include "gemm/groups.h"
#include "gemm_bench/comparison.h"
#include "support/arithmetic.h"
#include "support/invalid.h"
#include "support/text.h"
#include "support/try.h"

namespace ptxkit::gemm {
namespace {

using report::Row;

constexpr int kMostSamples = 10'000;
constexpr double kLongestMilliseconds = 10'000;

Result<void> checkSettings(const Comparison& comparison) {
  const report::Method& method = comparison.method;
  if (comparison.entries.empty()) return invalid("there is no problem to compare", "add one");
  if (!comparison.jit && !comparison.cublasLt && comparison.userKernels.empty()) {
    return invalid("there is no contender", "add one, or leave the JIT kernels or cuBLASLt in");
  }
  if (method.samples < measure::kFewestSamples || method.samples > kMostSamples) {
    return invalid(strFormat("{} samples are asked for", method.samples),
                   strFormat("take {} to {}", measure::kFewestSamples, kMostSamples));
  }
  if (!(method.sampleMilliseconds > 0 && method.sampleMilliseconds <= kLongestMilliseconds)) {
    return invalid(strFormat("samples of {} ms are asked for", method.sampleMilliseconds),
                   strFormat("take more than 0 and up to {}", kLongestMilliseconds));
  }
  if (!(method.restMilliseconds >= 0 && method.restMilliseconds <= kLongestMilliseconds)) {
    return invalid(strFormat("rests of {} ms are asked for", method.restMilliseconds),
                   strFormat("take 0 to {}", kLongestMilliseconds));
  }
  if (comparison.remember && !(comparison.tune && method.timed)) {
    return invalid("there will be no winners to remember", "turn tuning and timing on");
  }
  if (method.maxM < 0) {
    return invalid(strFormat("the largest m is {}", method.maxM), "take 1 or more");
  }
  if (method.maxM > 0 && comparison.tune) {
    return invalid("a comparison with a largest m cannot tune", "leave one of the two out");
  }
  if (comparison.candidates < 1) {
    return invalid(strFormat("{} candidates are asked for", comparison.candidates),
                   "take 1 or more");
  }
  if (!std::isnormal(comparison.inputs.alpha)) {
    return invalid(
        strFormat("with an alpha of {}, no product can be checked", comparison.inputs.alpha),
        "take a finite alpha other than 0");
  }
  if (const double tolerance = comparison.inputs.tolerance; !(tolerance >= 0 && tolerance < 1)) {
    return invalid(strFormat("the tolerance is {}", tolerance), "take 0 or more, and less than 1");
  }
  std::set<std::string> names;
  for (const auto& [name, prepare, before, after] : comparison.userKernels) {
    if (!prepare)
      return invalid(strFormat("contender '{}' is an empty function", name), "give one");
    if (name.empty() || report::isBuiltIn(name) || !names.insert(name).second) {
      return invalid(strFormat("a contender cannot be called '{}'", name),
                     "give each a name of its own");
    }
  }
  return {};
}

}  // namespace

Error about(const std::string& row, const Error& error) {
  return {error.code(), strFormat("{}: {}", row, error.message()), error.remedy(), error.log()};
}

Result<Problem> servingProblem(const Problem& problem, std::int64_t maxM) {
  if (problem.m > maxM) {
    return invalid(strFormat("m is {}, but the largest m is {}", problem.m, maxM),
                   "raise the largest m, or leave this shape out");
  }
  Problem largest = withRows(problem, problem.masked() ? roundUp(maxM, problem.groups) : maxM);
  largest.routing.clear();
  Result<Problem> serving = resolve(GemmProblem(largest).dynamicM(true));
  if (serving) return serving;
  const Error& error = serving.error();
  return Error(error.code(), strFormat("with {} rows, {}", maxM, error.message()), error.remedy());
}

Result<std::vector<Row>> emptyRows(const Comparison& comparison) {
  PTXKIT_TRY(checkSettings(comparison));
  std::vector<Row> rows;
  for (const auto& [given, name, group] : comparison.entries) {
    const std::string label =
        name.empty() ? strFormat("{}x{}x{}", given.m(), given.n(), given.k()) : name;
    const Result<Problem> problem = resolve(given);
    if (!problem) return about(label, problem.error());
    if (problem->dynamicM) {
      return about(label, invalid("a problem to compare needs a fixed m",
                                  "add one for each m, and set GemmComparison::maxM()"));
    }
    if (routedRows(*problem) == 0) {
      return about(label, invalid("every group is empty", "give one of them a row"));
    }
    if (const std::int64_t maxM = comparison.method.maxM; maxM > 0) {
      if (const auto serving = servingProblem(*problem, maxM); !serving)
        return about(label, serving.error());
    }
    rows.push_back({label, group, *problem, harness::trafficBytes(*problem)});
  }
  return rows;
}

}  // namespace ptxkit::gemm
