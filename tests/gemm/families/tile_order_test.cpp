// One kernel for each order of tiles and each way to split k. As a sample for the sanitizer:
//   compute-sanitizer bin/test-gemm-families --gtest_filter='*InExactAllocations'
#include <algorithm>
#include <functional>

#include "gemm/families/sm90/sm90.h"
#include "host_product.h"
#include "kernel_fixture.h"

namespace ptxkit::gemm {
namespace {

struct Sm90Case {
  const char* name;
  GemmProblem problem;
  Sm90Choice choice;
  /// That the config is what the name says.
  std::function<bool(const Sm90Config&)> holds;
};

GemmProblem packed(int m, int n, int k, int batch = 1) {
  return GemmProblem(m, n, k, DataType::Bf16)
      .leadingDimensions(k, k, n)
      .batch(batch, m * k, n * k, m * n);
}

std::vector<Sm90Case> sm90Cases() {
  using Config = const Sm90Config&;
  const auto alongY = [](Config c) { return c.rasterGroup == 1 && c.clusterTilesX > 1; };
  const auto alongX = [](Config c) {
    return c.rasterGroup > 1 && c.rasterGroup == c.clusterTilesX;
  };
  const auto inGroups = [](Config c) {
    return c.waves > 1 && c.rasterGroup > 1 && c.rasterGroup < c.clusterTilesX;
  };
  const auto shortLast = [](Config c) { return c.clusterTilesX % c.rasterGroup != 0; };
  const auto uneven = [](Config c) { return c.splits() > 1 && c.steps % c.splits() != 0; };
  return {
      {"one wave along Y",
       packed(1000, 520, 200),
       {},
       [=](Config c) { return c.waves == 1 && alongY(c); }},
      {"one wave along X",
       packed(520, 1000, 200),
       {},
       [=](Config c) { return c.waves == 1 && alongX(c); }},
      {"along D's rows",
       packed(4100, 4104, 72),
       {},
       [=](Config c) { return c.waves > 1 && alongY(c); }},
      {"along D's rows, swapped",
       packed(4100, 4104, 72),
       {.swapped = true},
       [=](Config c) { return c.waves > 1 && alongX(c); }},
      {"whole raster groups",
       packed(3072, 2936, 264),
       {},
       [=](Config c) { return inGroups(c) && !shortLast(c); }},
      {"a short last raster group",
       packed(2900, 2937, 264),
       {},
       [=](Config c) { return inGroups(c) && shortLast(c); }},
      {"raster groups of clusters in a batch",
       packed(3300, 1544, 136, 2),
       {.clusterX = 2},
       inGroups},
      {"split in a cluster", packed(200, 264, 2120), {.clusterSplits = 3}, uneven},
      {"split among clusters", packed(200, 264, 2120, 2), {.globalSplits = 5}, uneven},
      {"split both ways", packed(200, 264, 2120), {.clusterSplits = 2, .globalSplits = 4}, uneven},
      {"split with multicast, swapped",
       packed(200, 264, 2120),
       {.swapped = true, .clusterY = 2, .clusterSplits = 4},
       uneven},
      {"stream-K after a whole wave",
       packed(890, 2600, 8200),
       {.streamK = true},
       [](Config c) { return c.waves == 2 && c.lastWave.parts > 1; }},
      {"stream-K with helpers that take several parts",
       packed(1250, 1104, 8200),
       {.clusterX = 2, .streamK = true},
       [](Config c) { return c.waves == 1 && c.lastWave.slots() > c.lastWave.helpers; }},
  };
}

Sm90Config configOf(const Sm90Case& given, const Machine& machine) {
  const Problem problem = resolve(given.problem).value();
  return configure(problem, sm90Inputs(problem), machine, given.choice).value();
}

TEST(TileOrderCases, AreWhatTheirNamesSayOnAnH100) {
  for (const Sm90Case& given : sm90Cases())
    EXPECT_TRUE(given.holds(configOf(given, kH100))) << given.name;
}

class TileOrders : public KernelTest {
 protected:
  void forEachKernel(const std::function<void(const GemmProblem&, const Plan&)>& visit) const {
    std::vector<GemmProblem> problems;
    KernelConfigs configs;
    for (const Sm90Case& given : runsHere(kSm90Family) ? sm90Cases() : std::vector<Sm90Case>()) {
      problems.push_back(given.problem);
      configs.push_back(sm90KernelConfig({resolve(given.problem).value(), machine()},
                                         configOf(given, machine())));
    }
    // The portable kernel's last raster group is short for 17 rows of tiles.
    for (const auto& [given, isSplit] :
         {std::pair(packed(2100, 520, 136), false), {packed(130, 264, 9001), true}}) {
      for (const auto& config : configsOf(kPortableFamily, resolve(given).value())) {
        const auto fields = config->id().fields;
        if (fields.at("tile_m") != 128 || fields.at("tile_n") != 128) continue;
        EXPECT_EQ(fields.at("splits") > 1, isSplit);
        problems.push_back(given);
        configs.push_back(config);
      }
    }
    if (configs.empty()) GTEST_SKIP() << "no JIT kernel runs on this GPU";
    const std::vector<Plan> plans = build(configs);
    for (std::size_t i = 0; i < plans.size(); ++i) visit(problems[i], plans[i]);
  }
};

TEST_F(TileOrders, AndSplitsAreRightInEveryElement) {
  forEachKernel(
      [&](const GemmProblem&, const Plan& plan) { expectRight(plan->problem(), {plan}); });
}

TEST_F(TileOrders, AndSplitsAreRightInExactAllocations) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat.
  forEachKernel([&](const GemmProblem& problem, const Plan& plan) {
    const test::HostProduct product(device(), problem, random);
    Gemm(plan).run(product.arguments()).value();
    device().synchronize().value();
    EXPECT_TRUE(product.isRight(random))
        << describe(plan->problem()) << ": " << plan->description();
  });
}

}  // namespace
}  // namespace ptxkit::gemm
