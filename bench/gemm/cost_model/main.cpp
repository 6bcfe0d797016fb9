// Gathers timings for the sm90 cost model, and fits its constants to them.
#include <algorithm>
#include <cmath>
#include <iostream>
#include <map>

#include "cost_model/fit.h"
#include "cost_model/gather.h"
#include "support/files.h"
#include "support/text.h"
#include "support/try.h"

namespace ptxkit::gemm::cost_model {
namespace {

constexpr const char* kUsage = R"(usage:
  gemm-cost-model measure PROBLEMS SEED > FILE    times a dozen kernels for each random problem
  gemm-cost-model layers PROBLEMS SEED > FILE     the same, for a language model's layers in bf16
  gemm-cost-model deep PROBLEMS SEED > FILE       the same, for a deep k with few tiles
  gemm-cost-model fit HEADER FILE... > OUT        writes HEADER with constants fitted to the files
)";

/// Each problem is judged by constants that were fitted without it.
Accuracy crossValidate(const std::vector<TimedProblem>& problems) {
  const std::size_t folds = std::min<std::size_t>(5, problems.size());
  double squares = 0, logPicks = 0, worst = 1;
  for (std::size_t fold = 0; fold < folds; ++fold) {
    std::vector<TimedProblem> seen, heldOut;
    for (std::size_t i = 0; i < problems.size(); ++i) {
      (i % folds == fold ? heldOut : seen).push_back(problems[i]);
    }
    const Accuracy accuracy = accuracyOf(fit({}, seen), heldOut);
    const double share = static_cast<double>(heldOut.size()) / static_cast<double>(problems.size());
    squares += share * accuracy.error * accuracy.error;
    logPicks += share * std::log(accuracy.pickOverBest);
    worst = std::max(worst, accuracy.worstPick);
  }
  return {std::sqrt(squares), std::exp(logPicks), worst};
}

void show(std::string_view label, const Accuracy& accuracy) {
  std::cerr << strFormat("{:<18}{:>9.1f}%{:>13.3f}{:>8.3f}\n", label, 100 * accuracy.error,
                         accuracy.pickOverBest, accuracy.worstPick);
}

Result<void> refit(const std::string& headerPath, std::span<const std::string> files) {
  PTXKIT_TRY_ASSIGN(const std::string header, readFile(headerPath));
  std::vector<TimedProblem> problems;
  for (const std::string& file : files) {
    PTXKIT_TRY_ASSIGN(const std::string text, readFile(file));
    PTXKIT_TRY_ASSIGN(const auto some, readMeasurements(text, file));
    problems.insert(problems.end(), some.begin(), some.end());
  }
  const CostConstants fitted = fit({}, problems);
  PTXKIT_TRY_ASSIGN(const std::string text, withValues(header, fitted));
  std::cerr << strFormat("{:<18}{:>10}{:>13}{:>8}\n", strFormat("{} problems", problems.size()),
                         "RMS error", "pick / best", "worst");
  show("current", accuracyOf({}, problems));
  show("refitted", accuracyOf(fitted, problems));
  if (problems.size() > 1) show("cross-validated", crossValidate(problems));
  std::cout << text;
  return {};
}

/// Empty for a wrong call.
std::optional<Result<void>> run(const std::vector<std::string>& words) {
  if (words.size() >= 3 && words[0] == "fit") return refit(words[1], std::span(words).subspan(2));
  const std::map<std::string, Kind> kinds{
      {"measure", Kind::Mixed}, {"layers", Kind::Layers}, {"deep", Kind::Deep}};
  if (words.size() != 3 || !kinds.contains(words[0])) return std::nullopt;
  const auto problems = parseInteger(words[1]), seed = parseInteger(words[2]);
  if (!problems || !seed || *problems < 1) return std::nullopt;
  return gather(*problems, *seed, kinds.at(words[0]), std::cout);
}

}  // namespace
}  // namespace ptxkit::gemm::cost_model

int main(int argc, char** argv) {
  const auto ran = ptxkit::gemm::cost_model::run({argv + 1, argv + argc});
  if (!ran) {
    std::cerr << ptxkit::gemm::cost_model::kUsage;
    return 2;
  }
  if (!*ran) std::cerr << ran->error().toString() << '\n';
  return *ran ? 0 : 1;
}
