// Kernels that the cost model would not pick must be right too: the tuner may choose any of them.
#include <algorithm>
#include <set>

#include "gemm/families/sm90/sm90.h"
#include "gemm/tune/harness/timer.h"
#include "kernel_fixture.h"

namespace ptxkit::gemm {
namespace {

using enum DataType;

const char* const kCustom =
    "__device__ float epilogue(float v, int row, int column, const void* data) {\n"
    "  return v + static_cast<const float*>(data)[row] - column % 3;\n"
    "}";

std::vector<GemmProblem> problems() {
  return {
      {3000, 2936, 264, Bf16},
      {3, 5000, 4104, F16},
      {1000, 1096, 40, F16},
      GemmProblem(2500, 3001, 135, Bf16).bias(true).activation(Activation::Relu),
      GemmProblem(333, 250, 1000, F16)
          .transposedA(true)
          .transposedB(true)
          .addend(true)
          .bias(true)
          .activation(Activation::Gelu)
          .residual(true),
      GemmProblem(2999, 2936, 200, Bf16).addend(true).bias(true).activation(Activation::Gelu),
      GemmProblem(1500, 2056, 64, F16)
          .addend(true)
          .bias(true)
          .residual(true)
          .batch(3, 96'000, 0, 1500L * 2056),
      GemmProblem(2100, 4112, 384, F8E4M3).bias(true).activation(Activation::SwiGlu).residual(true),
      GemmProblem(328, 512, 1000, Bf16)
          .transposedA(true)
          .transposedB(true)
          .batch(9, 328'000, 0, 328L * 512),
      GemmProblem(70, 1040, 9000, F8E4M3).scaled(true).bias(true).activation(Activation::SwiGlu),
      GemmProblem(1109, 4222, 768, F8E5M2)
          .output(F16)
          .alignment(1)
          .activation(Activation::SwiGlu)
          .residual(true)
          .customEpilogue(kCustom),
      GemmProblem(129, 77, 20000, Bf16).output(F32).activation(Activation::Silu).bias(true),
      // Few rows.
      {1, 1, 8, Bf16},
      // Some kernels have more steps in a round than this k fills.
      {8, 300, 4096, F8E4M3},
      {3, 5000, 16, F8E5M2},
      GemmProblem(2, 3001, 9000, F16).addend(true).bias(true).activation(Activation::Gelu),
      GemmProblem(5, 2222, 1048, Bf16).leadingDimensions(1056, 1064, 2301).residual(true),
      GemmProblem(4, 2006, 2064, F8E4M3).scaled(true).bias(true).activation(Activation::SwiGlu),
      GemmProblem(11, 6010, 5000, Bf16).activation(Activation::SwiGlu).customEpilogue(kCustom),
      GemmProblem(16, 77, 20000, F16).output(F32).batch(40, 0, 77L * 20000, 16L * 77),
      GemmProblem(7, 64, 136, Bf16).bias(true).batch(33, 7L * 136, 0, 7L * 64 + 2),
  };
}

class EveryFamilyOnGpu : public KernelTest, public testing::WithParamInterface<const Family*> {};

TEST_P(EveryFamilyOnGpu, IsRightFromTheTopToTheBottomOfItsRanking) {
  const Family& family = *GetParam();
  if (!runsHere(family)) GTEST_SKIP() << family.name << " does not run on this GPU";
  std::vector<std::pair<Problem, std::size_t>> counts;
  KernelConfigs sample;
  for (const GemmProblem& given : problems()) {
    const Problem problem = resolve(given).value();
    const KernelConfigs all = configsOf(family, problem);
    std::size_t count = 0;
    for (std::size_t rank = 0; rank < all.size(); rank = rank < 5 ? rank + 1 : 3 * rank, ++count) {
      sample.push_back(all[rank]);
    }
    if (count > 0) counts.emplace_back(problem, count);
  }
  EXPECT_GE(counts.size(), 6);
  const std::vector<Plan> plans = build(sample);
  auto next = plans.begin();
  for (const auto& [problem, count] : counts) {
    expectRight(problem, {next, next + count});
    next += count;
  }
}

INSTANTIATE_TEST_SUITE_P(Gemm, EveryFamilyOnGpu, testing::ValuesIn(allFamilies()),
                         [](const auto& info) { return std::string(info.param->name); });

std::vector<Sm90Config> cheapestFirst(const Problem& problem, const Machine& gpu) {
  std::vector<Sm90Config> configs = searchSm90Configs(problem, gpu);
  std::ranges::sort(configs, {},
                    [&](const Sm90Config& config) { return estimateTime(problem, gpu, config); });
  return configs;
}

class Sm90Kernel : public KernelTest {
 protected:
  void SetUp() override {
    KernelTest::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    if (!runsHere(kSm90Family)) GTEST_SKIP() << "needs a Hopper GPU";
  }
};

// Blocks that lie outside D end early, and their neighbours must not reach for them then. A fault
// here is a matter of timing, and likelier while another process uses the GPU.
TEST_F(Sm90Kernel, InAClusterSurvivesBlocksThatEndUnevenly) {
  const auto shallow = GemmProblem(1500, 2056, 64, F16)
                           .addend(true)
                           .bias(true)
                           .residual(true)
                           .batch(3, 96'000, 0, 1500L * 2056);
  const std::pair<GemmProblem, std::vector<const char*>> cases[] = {
      {shallow, {"192x56 w3 c1x2", "c2x1", "c2x2", "c1x4", "c4x1 swapped"}},
      {{200, 1032, 8192, Bf16}, {"cluster-split3", "c2x1 cluster-split2"}}};
  for (const auto& [given, kinds] : cases) {
    const Problem problem = resolve(given).value();
    const KernelConfigs all = configsOf(kSm90Family, problem);
    KernelConfigs sample;
    for (const char* kind : kinds) {
      const auto found = std::ranges::find_if(
          all, [&](const auto& config) { return config->description().ends_with(kind); });
      ASSERT_NE(found, all.end()) << kind;
      sample.push_back(*found);
    }
    const std::vector<Plan> plans = build(sample);
    const auto context = harness::Context::create(device(), compiler).value();
    const auto timer = harness::Timer::create(context, problem, {}).value();
    const Result<measure::Timings> ran = timer.time(plans, {.samples = 20, .sampleSeconds = 0.01});
    ASSERT_TRUE(ran) << ran.error().message();
    expectRight(problem, plans);
  }
}

TEST_F(Sm90Kernel, IsRightInEachWayThatFp32ResultsLeave) {
  const GemmProblem given[] = {
      {3000, 2940, 1000, Bf16},
      GemmProblem(2501, 3004, 520, F16).addend(true).transposedB(true),
      GemmProblem(2900, 3001, 264, Bf16).addend(true).residual(true),
      GemmProblem(1100, 1512, 840, Bf16)
          .addend(true)
          .bias(true)
          .activation(Activation::Gelu)
          .residual(true)
          .batch(3, 1100L * 840, 0, 1100L * 1512),
      GemmProblem(2100, 4112, 384, F8E4M3).bias(true).activation(Activation::SwiGlu).residual(true),
      GemmProblem(890, 5120, 6144, Bf16).bias(true),
      GemmProblem(2700, 2040, 776, Bf16).activation(Activation::Silu).customEpilogue(kCustom)};
  const Machine gpu = machine();
  for (GemmProblem each : given) {
    const Problem problem = resolve(each.output(F32)).value();
    std::set<std::vector<int>> kinds;
    KernelConfigs sample;
    for (const Sm90Config& config : cheapestFirst(problem, gpu)) {
      const std::vector<int> store{config.swapped,      config.stagedStore, config.deferStores,
                                   config.holdsRounded, config.streamK,     config.mmaTiles()};
      // Each width of a last subtile has a swizzle of its own.
      const std::vector<int> rest{config.stagedStore ? config.outputY % config.subtileY : 0};
      const bool hasNewRest = kinds.insert(rest).second;
      if (kinds.insert(store).second || hasNewRest)
        sample.push_back(sm90KernelConfig({problem, gpu}, config));
    }
    ASSERT_GE(sample.size(), 4);
    expectRight(problem, build(sample));
  }
}

TEST_F(Sm90Kernel, WithStaggeredWarpgroupsIsRight) {
  const GemmProblem deepEnough[] = {
      {3000, 2936, 384, Bf16},
      GemmProblem(2500, 3001, 520, F16).bias(true).transposedB(true),
      GemmProblem(3100, 4112, 1000, Bf16).bias(true).activation(Activation::Silu),
      GemmProblem(1100, 1501, 840, F16).addend(true).batch(3, 1100L * 840, 0, 1100L * 1501),
      GemmProblem(700, 1040, 776, Bf16).activation(Activation::SwiGlu).customEpilogue(kCustom)};
  for (const GemmProblem& given : deepEnough) {
    const Problem problem = resolve(given).value();
    std::set<std::tuple<int, int, bool, bool, bool, bool>> kinds;
    KernelConfigs sample;
    const Machine gpu = machine();
    for (const Sm90Config& config : cheapestFirst(problem, gpu)) {
      const std::tuple kind(config.consumers, config.mmaTiles(), config.deferStores,
                            config.holdsRounded, config.swapped, config.clusterSize() > 1);
      if (config.stagger > 0 && kinds.insert(kind).second)
        sample.push_back(sm90KernelConfig({problem, gpu}, config));
    }
    ASSERT_GE(sample.size(), 4);
    expectRight(problem, build(sample));
  }
}

}  // namespace
}  // namespace ptxkit::gemm
