#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <set>

#include "measure/statistics.h"
#include "measure/timing.h"

namespace ptxkit::measure {
namespace {

TEST(Median, IntervalEndsAreThoseOfTheSignTestsTables) {
  const struct {
    int count;
    double median, low, high;
  } cases[] = {{6, 3.5, 1, 6},  {9, 5, 2, 8},        {12, 6.5, 3, 10},
               {21, 11, 6, 16}, {100, 50.5, 40, 61}, {5000, 2500.5, 2431, 2570}};
  for (const auto& c : cases) {
    std::vector<double> samples(c.count);
    std::iota(samples.rbegin(), samples.rend(), 1);
    const Estimate estimate = estimateMedian(samples);
    EXPECT_EQ(estimate.median, c.median) << c.count;
    EXPECT_EQ(estimate.low, c.low) << c.count;
    EXPECT_EQ(estimate.high, c.high) << c.count;
  }
}

TEST(Median, IntervalHoldsTheTrueMedianOfSkewedTimes) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat.
  std::lognormal_distribution<double> time(0, 1);
  int held = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::vector<double> samples(21);
    for (double& sample : samples) sample = time(random);
    const Estimate estimate = estimateMedian(samples);
    held += estimate.low <= 1 && 1 <= estimate.high ? 1 : 0;
  }
  EXPECT_GE(held, 1900);
  EXPECT_LT(held, 1990);
}

TEST(Speedup, CancelsADriftingClockAndIgnoresAnOutlier) {
  std::vector<double> baseline, times;
  for (int round = 0; round < 21; ++round) {
    baseline.push_back(100 + 2 * round);
    times.push_back(baseline.back() / 1.03);
  }
  times[4] *= 10;
  const Estimate speedup = estimateSpeedup(baseline, times);
  EXPECT_NEAR(speedup.low, 1.03, 1e-12);
  EXPECT_NEAR(speedup.high, 1.03, 1e-12);
}

TEST(Verdict, NeedsTheIntervalTheMarginAndTheControl) {
  const struct {
    Estimate speedup;
    double noise;
    Verdict verdict;
  } cases[] = {
      {{1.05, 1.02, 1.08}, 0, Verdict::Faster}, {{0.95, 0.92, 0.98}, 0, Verdict::Slower},
      {{1.05, 0.99, 1.08}, 0, Verdict::Tie},    {{0.95, 0.92, 1.01}, 0, Verdict::Tie},
      {{1.008, 1.007, 1.009}, 0, Verdict::Tie}, {{0.993, 0.992, 0.994}, 0, Verdict::Tie},
      {{1.05, 1.02, 1.08}, 0.06, Verdict::Tie}, {{0.95, 0.92, 0.98}, 0.06, Verdict::Tie},
  };
  for (const auto& c : cases) EXPECT_EQ(judge(c.speedup, c.noise), c.verdict) << c.speedup.median;
}

TEST(GeometricMean, LetsAWinAndTheOppositeLossCancel) {
  EXPECT_DOUBLE_EQ(geometricMean(std::vector{4.0, 0.25}), 1);
  EXPECT_DOUBLE_EQ(geometricMean(std::vector{1.0, 2.0, 4.0}), 2);
}

TEST(Rotation, PutsTwiceTheCacheBetweenTwoUsesOfASet) {
  constexpr std::size_t kL2 = 50 << 20;
  for (const std::size_t bytes : {kL2 / 500, kL2 / 3, kL2, 2 * kL2, 20 * kL2}) {
    const std::size_t sets = setsToEvict(bytes, kL2);
    EXPECT_GE((sets - 1) * bytes, 2 * kL2) << bytes;
    EXPECT_LT((sets - 2) * bytes, 2 * kL2) << bytes;
  }
  EXPECT_EQ(setsToEvict(6, kL2), 2048);
}

TEST(RunningOrder, GivesEachATurnInEveryRoundAndEachEveryPredecessor) {
  const std::vector<std::size_t> everyone{0, 1, 2, 3};
  const std::vector<std::size_t> order = runningOrder(everyone.size(), 21);
  ASSERT_EQ(order.size(), 84);
  for (auto round = order.begin(); round != order.end(); round += 4) {
    EXPECT_TRUE(std::is_permutation(everyone.begin(), everyone.end(), round));
  }
  std::set<std::pair<std::size_t, std::size_t>> neighbours;
  for (std::size_t i = 1; i < order.size(); ++i) {
    if (order[i - 1] != order[i]) neighbours.emplace(order[i - 1], order[i]);
  }
  EXPECT_EQ(neighbours.size(), 12);
}

}  // namespace
}  // namespace ptxkit::measure
