// Which Hopper kernels are offered for a problem, and how they read its operands.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <random>
#include <set>

#include "gemm/families/sm90/sm90.h"

namespace ptxkit::gemm {
namespace {

using enum DataType;

Sm90Config pick(const GemmProblem& given) {
  const Problem problem = resolve(given).value();
  const std::vector<Sm90Config> configs = searchSm90Configs(problem, kH100);
  return *std::ranges::min_element(
      configs, {}, [&](const Sm90Config& config) { return estimateTime(problem, kH100, config); });
}

Inputs inputsOf(const GemmProblem& problem) { return sm90Inputs(resolve(problem).value()); }

TEST(Sm90, TheSearchForTheFastestMissesNone) {
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed): the test must repeat.
  const auto extent = [&] {
    return std::llround(std::exp2(std::uniform_real_distribution(0.0, 15.0)(random)));
  };
  for (int trial = 0; trial < 200; ++trial) {
    GemmProblem given(extent(), 2 * extent(), extent(), trial % 3 == 0 ? F8E4M3 : Bf16);
    given.activation(trial % 5 == 0 ? Activation::SwiGlu : Activation::None);
    const Problem problem =
        resolve(given.batch(trial % 7 == 0 ? 5 : 1, 0, 0, std::int64_t{1} << 32)).value();
    std::multimap<double, Sm90Config> all;
    for (const Sm90Config& config : searchSm90Configs(problem, kH100))
      all.emplace(estimateTime(problem, kH100, config), config);
    const std::vector<Sm90Config> fastest = fastestSm90Configs(problem, kH100, 12);
    ASSERT_EQ(fastest.size(), std::min<std::size_t>(12, all.size()));
    auto expected = all.begin();
    for (const Sm90Config& config : fastest)
      ASSERT_EQ(describe(config), describe(expected++->second)) << describe(problem);
  }
}

TEST(Sm90, EveryProblemHasKernelsThatFitAndCoverIt) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat.
  const auto extent = [&] {
    return std::llround(std::exp2(std::uniform_real_distribution(0.0, 17.0)(random)));
  };
  for (int trial = 0; trial < 120; ++trial) {
    const bool swiGlu = trial % 5 == 0;
    GemmProblem given(extent(), extent() * (swiGlu ? 2 : 1), extent(),
                      trial % 3 == 0 ? F8E4M3 : Bf16);
    given.transposedA(random() % 2 == 0).transposedB(random() % 2 == 0);
    const Problem problem =
        resolve(given.activation(swiGlu ? Activation::SwiGlu : Activation::None)).value();
    const std::vector<Sm90Config> configs = searchSm90Configs(problem, kH100);
    ASSERT_FALSE(configs.empty()) << problem.m << "x" << problem.n << "x" << problem.k;

    for (const Sm90Config& config : configs) {
      ASSERT_LE(config.sharedBytes, kH100.sharedBytes);
      ASSERT_LE(config.clusters, kH100.residentClusters.at(config.clusterSize()));
      ASSERT_GE(config.clusters * config.waves, config.workTiles);
      ASSERT_GE(config.steps, config.splits());
      if (config.stagger == 0) continue;
      // Breaking either could hang the GPU.
      ASSERT_LT(config.stagger, std::min<std::int64_t>(config.stages, config.steps));
      ASSERT_TRUE(config.waves == 1 || config.steps > config.stages);
    }
  }
}

TEST(Sm90, WarpgroupsEndInTurnWhereOneAloneFillsTheTensorCores) {
  EXPECT_GT(pick({3000, 5000, 2048, F16}).stagger, 0);
  EXPECT_EQ(pick({3000, 5000, 2048, F8E4M3}).stagger, 0);
  EXPECT_EQ(pick({3000, 5000, 128, F16}).stagger, 0);
}

TEST(Sm90, PicksFillTheGpu) {
  for (const GemmProblem& problem :
       {GemmProblem(3, 5120, 13824, Bf16), GemmProblem(128, 128, 100000, Bf16),
        GemmProblem(3000, 5000, 2048, F16)}) {
    const Sm90Config config = pick(problem);
    EXPECT_GE(config.clusters * config.clusterSize(), 96) << describe(config);
  }
  EXPECT_GT(pick({128, 128, 100000, Bf16}).splits(), 8);
}

TEST(Sm90, AShallowProductStoresWholeSectorsThroughTwoBuffers) {
  for (const GemmProblem& problem :
       {GemmProblem(4096, 11008, 64, Bf16), GemmProblem(8192, 8192, 256, Bf16),
        GemmProblem(32768, 1280, 320, F16)}) {
    const Sm90Config config = pick(problem);
    EXPECT_TRUE(config.swapped || config.outputY % 16 == 0) << describe(config);
    EXPECT_GE(config.stagingBuffers, 2) << describe(config);
  }
}

TEST(Sm90, TilesFollowTheRowsOfDOnlyWhereStoresSetThePace) {
  const auto followsRows = [](const GemmProblem& given, bool swapped) {
    const Problem problem = resolve(given).value();
    const Sm90Config config =
        configure(problem, sm90Inputs(problem), kH100, {.swapped = swapped}).value();
    return config.rasterGroup == (swapped ? config.clusterTilesX : 1);
  };
  for (const bool swapped : {false, true}) {
    EXPECT_TRUE(followsRows({10000, 6144, 192, Bf16}, swapped));
    EXPECT_FALSE(followsRows({10000, 2560, 2048, Bf16}, swapped)) << "k is deep";
    EXPECT_FALSE(followsRows({2048, 6144, 192, Bf16}, swapped)) << "D fits in L2";
    EXPECT_FALSE(followsRows({10000, 60000, 192, Bf16}, swapped)) << "B does not";
    EXPECT_EQ(followsRows(GemmProblem(10000, 6144, 192, Bf16).output(F32), swapped), !swapped)
        << "threads store swapped fp32 themselves";
  }
}

TEST(Sm90, RowsThatStartInsideASectorAreSharedByMulticast) {
  const auto sharers = [](const GemmProblem& problem) {
    const Sm90Config config = pick(problem);
    return config.clusterX * config.clusterY;
  };
  const GemmProblem problem(1500, 1536, 776, Bf16);
  EXPECT_GT(sharers(problem), 1);
  EXPECT_EQ(sharers(GemmProblem(problem).leadingDimensions(784, 784, 0)), 1);
}

TEST(Sm90, AVeryDeepProductWithFewTilesIsSplitAmongAllBlocks) {
  EXPECT_GT(pick({468, 256, 22336, Bf16}).globalSplits, 1);
  EXPECT_EQ(pick({104, 640, 9856, Bf16}).globalSplits, 1) << "a second kernel would cost more";
}

TEST(Sm90, AShallowProductReadsItsResidualThroughALongRing) {
  EXPECT_GE(pick(GemmProblem(6144, 2560, 256, Bf16).residual(true)).stages, 5);
  EXPECT_EQ(pick(GemmProblem(4096, 4096, 8192, Bf16).residual(true)).stages, 4);
}

TEST(Sm90, NoStageGivesWayToABufferThatThreadsEmptyThemselves) {
  const auto stagesFor = [](std::int64_t n) {
    const Problem problem = resolve({8192, n, 256, Bf16}).value();
    return configure(problem, sm90Inputs(problem), kH100, {.tileY = 192}).value().stages;
  };
  EXPECT_EQ(stagesFor(4096), 4);
  EXPECT_EQ(stagesFor(4097), 5);
}

TEST(Sm90, OffersNoTilesThatDifferOnlyInEmptyRows) {
  std::set<int> heights;
  for (const Sm90Config& config :
       searchSm90Configs(resolve({12, 5120, 4096, Bf16}).value(), kH100)) {
    if (!config.swapped) heights.insert(config.tileX);
  }
  EXPECT_EQ(heights, (std::set{8, 16, 64}));
}

TEST(Sm90, RepacksOnlyWhatTmaCannotRead) {
  EXPECT_EQ(inputsOf({100, 1003, 1000, Bf16}).repackedBytes(), 0);
  EXPECT_EQ(
      inputsOf(GemmProblem(96, 64, 999, Bf16).transposedA(true).transposedB(true)).repackedBytes(),
      0);
  const Inputs onlyB = inputsOf(GemmProblem(100, 10, 1001, Bf16).leadingDimensions(1008, 0, 0));
  EXPECT_EQ(onlyB.a.repackedBytes, 0);
  EXPECT_EQ(onlyB.b.repackedBytes, 10 * 1024 * 2);
  EXPECT_GT(inputsOf(GemmProblem(64, 64, 64, Bf16).alignment(8)).a.repackedBytes, 0);
  EXPECT_GT(inputsOf(GemmProblem(64, 64, 64, F8E4M3).transposedB(true)).b.repackedBytes, 0);
}

}  // namespace
}  // namespace ptxkit::gemm
