// The fit of the cost model's constants, and the file of timings that it reads.
#include <gtest/gtest.h>

#include <filesystem>

#include "cost_model/fit.h"
#include "support/files.h"
#include "support/text.h"
#include "testing/expect_text.h"
#include "testing/places.h"
#include "testing/results.h"

namespace ptxkit::gemm::cost_model {
namespace {

/// What a GPU that follows `truth` exactly would give.
std::vector<TimedProblem> timingsFrom(const CostConstants& truth) {
  std::vector<TimedProblem> problems;
  for (const auto& [m, n, k] : {std::tuple(4096, 4096, 2048), {64, 2048, 8192}, {512, 512, 512}}) {
    TimedProblem timed{resolve({m, n, k, DataType::Bf16}).value(), kH100};
    const std::vector<Sm90Config> configs = searchSm90Configs(timed.problem, kH100);
    for (std::size_t i = 0; i < configs.size(); i += configs.size() / 12) {
      timed.timings.push_back({configs[i], estimateTime(timed.problem, kH100, configs[i], truth)});
    }
    problems.push_back(timed);
  }
  return problems;
}

TEST(CostFit, FindsASlowerClockAndLeavesWhatTheTimingsDoNotShow) {
  const std::vector<TimedProblem> problems = timingsFrom({.cyclesPerMicrosecond = 900});
  const CostConstants fitted = fit({}, problems);
  EXPECT_GT(accuracyOf({}, problems).error, 0.1);
  EXPECT_LT(accuracyOf(fitted, problems).error, 0.02);
  EXPECT_NEAR(fitted.cyclesPerMicrosecond, 900, 45);
  EXPECT_EQ(fitted.promotionAlone, CostConstants().promotionAlone) << "nothing here is FP8";
}

TEST(CostFit, RewritesOnlyTheValuesOfTheHeader) {
  const std::string header =
      readFile(test::sourcePath("lib/gemm/families/sm90/cost_constants.h")).value();
  const std::string written =
      withValues(header, {.launch = 7.124e-3, .partialReadRate = 5e6}).value();
  EXPECT_HAS(written, "  double launch = 0.00712;\n");
  EXPECT_HAS(written, "  double partialReadRate = 5e+06;\n");
  EXPECT_EQ(split(written, '\n').size(), split(header, '\n').size());
  EXPECT_TRUE(test::failedWith(withValues("  double launch = 1;", {}), ErrorCode::InvalidArgument,
                               {"has 1 constants"}));
}

TEST(CostMeasurements, AreReadAsTheyWereWritten) {
  const TimedProblem timed = timingsFrom({}).at(1);
  const std::string text = headerLine("A GPU", kH100, "13.0") + problemLine(timed);
  const std::vector<TimedProblem> read = readMeasurements(text, "m").value();
  EXPECT_EQ(problemLine(read.at(0)), problemLine(timed));
  EXPECT_LT(accuracyOf({}, read).error, 1e-3);
  EXPECT_TRUE(test::failedWith(readMeasurements(text + "\n{\"m\": 1}", "m"),
                               ErrorCode::InvalidArgument, {"m, line 4", "input"}));
  EXPECT_TRUE(
      test::failedWith(readMeasurements("", "m"), ErrorCode::InvalidArgument, {"no timings"}));
}

TEST(CostMeasurements, KeepStreamKApart) {
  TimedProblem timed{resolve({890, 5120, 8192, DataType::Bf16}).value(), kH100};
  const std::vector<Sm90Config> configs = searchSm90Configs(timed.problem, kH100);
  timed.timings = {{*std::ranges::find(configs, true, &Sm90Config::streamK), 123}};
  const std::string text = headerLine("A GPU", kH100, "13.0") + problemLine(timed);
  const Timing read = readMeasurements(text, "m").value().at(0).timings.at(0);
  EXPECT_TRUE(read.config.streamK);
  EXPECT_EQ(read.microseconds, 123);
}

void expectGoodPicks(const std::string& folder) {
  int files = 0;
  for (const auto& entry : std::filesystem::directory_iterator(test::sourcePath(folder))) {
    if (entry.is_directory()) continue;
    const std::string file = entry.path();
    const Accuracy accuracy =
        accuracyOf({}, readMeasurements(readFile(file).value(), file).value());
    EXPECT_LT(accuracy.pickOverBest, 1.04) << file;
    ++files;
  }
  EXPECT_GT(files, 0);
}

TEST(CostModel, PicksWellOnTheStoredTimingsOfEachGpu) {
  expectGoodPicks("bench/gemm/measurements");
}

TEST(CostModel, PicksAsWellOnTimingsThatItWasNotFittedTo) {
  expectGoodPicks("bench/gemm/measurements/held-out");
}

}  // namespace
}  // namespace ptxkit::gemm::cost_model
