// The arithmetic of a dynamic m, which needs no GPU.
#include "gemm/dynamic/kernel_set.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <limits>

#include "gemm/dynamic/row_buckets.h"
#include "gemm/families/sm90/sm90.h"
#include "gemm/families/table.h"
#include "random_problem.h"
#include "support/arithmetic.h"

namespace ptxkit::gemm {
namespace {

using enum DataType;

constexpr unsigned kLargest = std::numeric_limits<int>::max();

Problem upTo(GemmProblem problem) { return resolve(problem.dynamicM(true)).value(); }

TEST(FastDivisor, AgreesWithDivision) {
  std::mt19937 random = test::problemGenerator();
  std::vector<unsigned> divisors{kLargest, kLargest - 1, 1U << 30, (1U << 30) + 1};
  for (unsigned divisor = 1; divisor < 3000; ++divisor) divisors.push_back(divisor);
  for (int i = 0; i < 3000; ++i) divisors.push_back(1 + random() % (kLargest >> random() % 24));
  for (const unsigned divisor : divisors) {
    const FastDivisor fast = FastDivisor::of(divisor);
    const unsigned top = kLargest / divisor * divisor;
    for (const unsigned dividend : {0U, divisor - 1, divisor, top - 1, top, kLargest,
                                    static_cast<unsigned>(random() % kLargest)}) {
      ASSERT_EQ(dividend / fast, dividend / divisor) << dividend << " / " << divisor;
      ASSERT_EQ(dividend % fast, dividend % divisor) << dividend << " % " << divisor;
    }
  }
}

TEST(RowBuckets, FollowEachOtherUpToTheLargestM) {
  for (const std::int64_t largest : {1L, 16L, 17L, 1000L, 8192L, 8193L, std::int64_t{kLargest}}) {
    const std::vector<std::int64_t> ends = bucketEnds(largest);
    EXPECT_EQ(ends.back(), largest);
    EXPECT_LT(ends.size(), 1500);
    for (std::size_t bucket = 0; bucket < ends.size(); ++bucket) {
      ASSERT_EQ(bucketOf(bucket == 0 ? 1 : ends[bucket - 1] + 1), bucket);
      ASSERT_EQ(bucketOf(ends[bucket]), bucket);
    }
  }
}

/// Walks each cluster's tiles as TileScheduler does.
void expectEachTileOnce(const Problem& problem, const Sm90Config& kernel, std::int64_t m) {
  const Sm90Config run = withRows(problem, kH100, kernel, m);
  const TileOrder order = tileOrderOf(run);
  const std::int64_t tilesX =
      ceilDiv(kernel.swapped ? problem.n : m, kernel.tileX * kernel.clusterX);
  const std::int64_t tilesY =
      ceilDiv(kernel.swapped ? m : problem.outputColumns(), kernel.outputY * kernel.clusterY);
  std::vector<int> visits(tilesX * tilesY * kernel.globalSplits * problem.batch);
  ASSERT_GE(order.clusters, 1);
  ASSERT_LE(order.clusters, kH100.residentClusters[kernel.clusterSize()]);
  for (int cluster = 0; cluster < order.clusters; ++cluster) {
    for (int index = cluster;; index += order.clusters) {
      unsigned x = 0, y = 0;
      rasterize(order, index, x, y);
      ASSERT_TRUE(x < tilesX && y < tilesY) << x << ", " << y;
      ++visits.at((index / order.perMatrix * tilesX + x) * tilesY + y);
      if (kernel.waves == 1 || index + order.clusters >= order.workTiles) break;
    }
  }
  ASSERT_EQ(std::ranges::count(visits, 1), visits.size());
  // The box must fit the place that the kernel has for it in a stage.
  ASSERT_TRUE(run.boxRowsA() >= 1 && run.boxRowsA() <= kernel.boxRowsA());
}

TEST(DynamicTileOrder, VisitsEachTileOnceForEveryM) {
  const std::pair<GemmProblem, Sm90Choice> cases[] = {
      {{8192, 2936, 264, Bf16}, {.tileY = 256, .clusterX = 2}},
      {{2100, 4104, 72, Bf16}, {.swapped = true, .tileY = 104, .clusterY = 2}},
      {GemmProblem(700, 1544, 136, Bf16).batch(3, 0, 0, 1 << 21), {.tileX = 192, .consumers = 3}},
      {GemmProblem(900, 4112, 384, F16).activation(Activation::SwiGlu), {.clusterY = 2}},
      {GemmProblem(200, 264, 2120, F16).batch(2, 0, 0, 1 << 16), {.globalSplits = 5}},
      {{300, 264, 2120, Bf16}, {.swapped = true, .clusterY = 2, .clusterSplits = 4}}};
  for (const auto& [given, choice] : cases) {
    const Problem problem = upTo(given);
    const Sm90Config kernel = configure(problem, sm90Inputs(problem), kH100, choice).value();
    for (std::int64_t m = 1; m <= problem.m; ++m) {
      ASSERT_NO_FATAL_FAILURE(expectEachTileOnce(problem, kernel, m))
          << describe(kernel) << " at m = " << m;
    }
  }
}

TEST(DynamicTileOrder, MovesNoTileToAnUnalignedPlaceInATransposedA) {
  const auto shifts = [](bool dynamic) {
    const Problem problem =
        resolve(GemmProblem(1000, 512, 512, Bf16).transposedA(true).dynamicM(dynamic)).value();
    return configure(problem, sm90Inputs(problem), kH100, {}).value().shiftX;
  };
  EXPECT_TRUE(shifts(false));
  EXPECT_FALSE(shifts(true));
}

void expectToCoverEveryM(const Problem& problem, const Machine& machine) {
  SCOPED_TRACE(describe(problem));
  const KernelSet set = chooseKernelSet(problem, machine).value();
  const std::vector<std::int64_t> ends = bucketEnds(problem.m);
  ASSERT_EQ(set.picks.size(), ends.size());
  for (std::size_t bucket = 0; bucket < ends.size(); ++bucket) {
    const Problem& served = set.configs.at(set.picks[bucket])->problem();
    ASSERT_TRUE(served.dynamicM && served.m >= ends[bucket] && served.m <= problem.m);
  }
}

TEST(KernelSet, HasAKernelForEveryM) {
  Machine ampere = kH100;
  ampere.target = Target(89);
  std::mt19937 random = test::problemGenerator();
  for (int trial = 0; trial < 20; ++trial) {
    const Problem problem = upTo(test::randomProblem(random, 2000));
    expectToCoverEveryM(problem, kH100);
    expectToCoverEveryM(problem, ampere);
  }
  expectToCoverEveryM(upTo({kLargest, 64, 64, F16}), kH100);
}

TEST(KernelSet, IsSmallAndNearTheBestKernelForEachFixedM) {
  const Problem problem = upTo({8192, 3584, 18944, Bf16});
  const KernelSet set = chooseKernelSet(problem, kH100).value();
  EXPECT_LE(set.configs.size(), 24);
  EXPECT_EQ(set.configs[set.picks[bucketOf(1)]]->id().family, "skinny");
  for (const std::int64_t m : {17, 60, 100, 230, 555, 777, 1500, 3333, 8192}) {
    const Problem fixed = resolve({m, problem.n, problem.k, Bf16}).value();
    const double best = rankConfigs({fixed, kH100}, GemmBackend::Jit).value().front()->cost();
    EXPECT_LT(set.configs[set.picks[bucketOf(m)]]->costAt(m), 1.15 * best) << m;
  }
}

}  // namespace
}  // namespace ptxkit::gemm
