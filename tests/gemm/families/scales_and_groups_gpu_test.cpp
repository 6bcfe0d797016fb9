// Row scales, block scales and groups, against the harness's reference in f64.
#include <limits>

#include "gemm/dynamic/set_plan.h"
#include "gemm/groups.h"
#include "kernel_fixture.h"
#include "random_problem.h"

namespace ptxkit::gemm {
namespace {

using enum DataType;

Problem routed(const GemmProblem& given, std::vector<int> rows) {
  Problem problem = resolve(given).value();
  problem.routing = std::move(rows);
  return problem;
}

/// Runs another plan on changed arguments.
class TwistedPlan final : public detail::GemmPlan {
 public:
  TwistedPlan(Plan plan, std::function<void(Arguments&)> twist)
      : GemmPlan(plan->problem(), plan->backend(), plan->description()),
        plan_(std::move(plan)),
        twist_(std::move(twist)) {}

  Result<void> run(const Arguments& given, const Stream& stream) const override {
    Arguments arguments = given;
    twist_(arguments);
    return plan_->run(arguments, stream);
  }

 private:
  Plan plan_;
  std::function<void(Arguments&)> twist_;
};

class ScalesAndGroups : public KernelTest {
 protected:
  void SetUp() override {
    KernelTest::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    if (!runsHere(kSm90Family)) GTEST_SKIP() << "needs a Hopper GPU";
  }

  KernelConfigs ranked(const Problem& problem) const {
    return rankConfigs(device(), compiler, problem, GemmBackend::Jit).value();
  }

  Problem drawGrouped(int largest, bool fp8) {
    const auto [problem, rows] = test::randomGroupedProblem(random, largest, fp8);
    return routed(problem, rows);
  }
  Problem drawScaled(int largest, Scaling scaling) {
    return resolve(test::randomScaledProblem(random, largest, scaling)).value();
  }

  /// Half get the cost model's pick, and the rest any kernel that tuning could take. Every third
  /// gets its m at run time.
  std::vector<Plan> plansFor(const std::vector<Problem>& problems) {
    KernelConfigs configs;
    for (Problem problem : problems) {
      problem.dynamicM = configs.size() % 3 == 0;
      problem.dependentLaunch = configs.size() % 5 == 0;
      const KernelConfigs all = ranked(problem);
      configs.push_back(
          all[configs.size() % 2 == 0 ? 0 : random() % std::min<std::size_t>(all.size(), 150)]);
    }
    return build(configs);
  }

  void expectAllRight(const std::function<Problem()>& draw) {
    std::vector<Problem> problems;
    while (problems.size() < 200) problems.push_back(draw());
    const std::vector<Plan> plans = plansFor(problems);
    for (std::size_t i = 0; i < plans.size(); ++i) expectRight(problems[i], {plans[i]});
  }

  std::string failureOf(const Problem& problem, const Plan& plan,
                        const std::function<void(Arguments&)>& twist) const {
    const auto context = harness::Context::create(device(), compiler).value();
    const auto checker = harness::Checker::create(device(), compiler, "").value();
    const std::vector<Plan> twisted{std::make_shared<TwistedPlan>(plan, twist)};
    return harness::verify(context, checker, problem, {}, twisted).value().at(0).failure;
  }

  Buffer uploaded(const std::vector<int>& values) const {
    const Buffer buffer = Buffer::allocate(device(), values.size() * sizeof(int)).value();
    buffer.upload(values.data(), buffer.size()).value();
    return buffer;
  }

  std::mt19937 random = test::problemGenerator();
};

TEST_F(ScalesAndGroups, RandomProblemsWithRowScalesAreRight) {
  expectAllRight([&] { return drawScaled(2200, Scaling::Row); });
}

TEST_F(ScalesAndGroups, RandomProblemsWithBlockScalesAreRight) {
  expectAllRight([&] { return drawScaled(2200, Scaling::Block); });
}

TEST_F(ScalesAndGroups, RandomGroupsOf16BitsAreRight) {
  expectAllRight([&] { return drawGrouped(1100, false); });
}

TEST_F(ScalesAndGroups, RandomGroupsWithBlockScalesAreRight) {
  expectAllRight([&] { return drawGrouped(1100, true); });
}

TEST_F(ScalesAndGroups, CublasLtTakesTheSameScales) {
  for (const Scaling scaling : {Scaling::Row, Scaling::Block}) {
    for (const GemmProblem& given :
         {GemmProblem(132, 272, 1024, F8E4M3), GemmProblem(64, 400, 640, F8E4M3).bias(true),
          GemmProblem(260, 512, 384, F8E4M3).activation(Activation::SwiGlu)}) {
      const Problem problem = resolve(GemmProblem(given).scaling(scaling)).value();
      const KernelConfigs configs = configsOf(kCublasLtFamily, problem);
      ASSERT_FALSE(configs.empty()) << describe(problem);
      expectRight(problem, build(configs));
    }
  }
}

TEST_F(ScalesAndGroups, ASwappedScaleOrOffsetIsCaught) {
  for (const Scaling scaling : {Scaling::Row, Scaling::Block}) {
    const Problem problem =
        routed(GemmProblem(300, 520, 768, F8E4M3).groups(3).scaling(scaling), {100, 70, 130});
    const Plan plan = build({ranked(problem).front()}).front();
    EXPECT_EQ(failureOf(problem, plan, [](Arguments&) {}), "");
    const auto oneFurther = [](const void*& scales) {
      scales = static_cast<const float*>(scales) + 1;
    };
    EXPECT_NE(failureOf(problem, plan, [&](Arguments& a) { oneFurther(a.scaleA); }), "");
    EXPECT_NE(failureOf(problem, plan, [&](Arguments& a) { oneFurther(a.scaleB); }), "");
    EXPECT_NE(failureOf(problem, plan, [](Arguments& a) { std::swap(a.scaleA, a.scaleB); }), "");
    for (const std::vector<int>& ends :
         {std::vector{170, 100, 300}, {101, 170, 300}, {100, 170, 299}}) {
      const Buffer wrong = uploaded(ends);
      EXPECT_NE(failureOf(problem, plan, [&](Arguments& a) { a.groupRows = wrong.data(); }), "");
    }
  }
}

constexpr int kMost = std::numeric_limits<int>::max(), kLeast = std::numeric_limits<int>::min();

TEST_F(ScalesAndGroups, WrongCountsAreClamped) {
  struct Case {
    GroupLayout layout;
    std::vector<int> given, clamped;
  };
  const Case cases[] = {
      {GroupLayout::Offsets, {-5, 200, 100, 601, 7}, {0, 200, 0, 400, 0}},
      {GroupLayout::Offsets, {kMost, kLeast, kMost, 0, kMost}, {600, 0, 0, 0, 0}},
      {GroupLayout::Offsets, {kLeast, -1, 0, 0, kLeast}, {0, 0, 0, 0, 0}},
      {GroupLayout::Masked, {121, kMost, kLeast, 7, kMost}, {120, 120, 0, 7, 120}}};
  for (const auto& [layout, given, clamped] : cases) {
    const Buffer wrong = uploaded(given);
    for (const GemmProblem& dense : {GemmProblem(600, 264, 392, Bf16),
                                     GemmProblem(600, 264, 400, F8E4M3).scaling(Scaling::Block)}) {
      const Problem problem = routed(GemmProblem(dense).groups(5, layout), clamped);
      const KernelConfigs all = ranked(problem);
      for (const Plan& plan : build({all.front(), all[all.size() / 2], all.back()})) {
        EXPECT_EQ(failureOf(problem, plan, [&](Arguments& a) { a.groupRows = wrong.data(); }), "")
            << plan->description();
      }
    }
  }
}

TEST_F(ScalesAndGroups, OneSetOfKernelsServesEveryM) {
  const auto given = GemmProblem(9000, 520, 400, F8E4M3).scaling(Scaling::Block).dynamicM(true);
  for (const int groups : {0, 6}) {
    const Problem largest = resolve(GemmProblem(given).groups(groups)).value();
    const Plan set = buildSetPlan(device(), compiler, largest).value();
    for (const std::int64_t m : {1, 2, 7, 17, 33, 65, 130, 333, 1025, 2999, 9000}) {
      expectRight(withFixedRows(largest, m), {fixRows(set, m)});
    }
  }
}

// compute-sanitizer sees what lies outside an allocation, so each operand has its own. Every other
// run has counts that are noise.
TEST_F(ScalesAndGroups, StayInExactAllocations) {
  std::vector<Problem> problems;
  while (problems.size() < 32) {
    problems.insert(problems.end(), {drawScaled(400, Scaling::Row), drawScaled(400, Scaling::Block),
                                     drawGrouped(300, false), drawGrouped(300, true)});
  }
  const std::vector<Plan> plans = plansFor(problems);
  for (std::size_t i = 0; i < plans.size(); ++i) {
    const Problem& problem = problems[i];
    SCOPED_TRACE(describe(problem) + ": " + plans[i]->description());
    std::vector<Buffer> held;
    const auto zeros = [&](bool wanted, std::int64_t elements, DataType type) -> void* {
      if (!wanted) return nullptr;
      held.push_back(Buffer::allocate(device(), elements * elementBytes(type)).value());
      held.back().fill(0).value();
      return held.back().data();
    };
    const std::int64_t outputs = layoutD(problem).span();
    Arguments arguments{
        .a = zeros(true, layoutA(problem).span(), problem.input),
        .b = zeros(true, layoutB(problem).span(), problem.input),
        .d = zeros(true, outputs, problem.output),
        .c = zeros(problem.addend, outputs, problem.output),
        .bias = zeros(problem.bias, problem.n * std::max(problem.groups, 1), problem.output),
        .scaleA = zeros(problem.scaled, layoutScaleA(problem).span(), F32),
        .scaleB = zeros(problem.scaled, layoutScaleB(problem).span(), F32),
        .residual = zeros(problem.residual, outputs, problem.output),
        .epilogueData = zeros(true, problem.n, F32),
        .beta = 1};
    for (const bool noise : {false, true}) {
      std::vector<int> given;
      for (const auto& [first, rows] : routedRanges(problem)) {
        const auto wild =
            static_cast<int>(random() % 4 == 0 ? random() : random() % (2 * problem.m));
        given.push_back(noise ? wild : static_cast<int>(problem.masked() ? rows : first + rows));
      }
      if (problem.groups > 0) arguments.groupRows = held.emplace_back(uploaded(given)).data();
      plans[i]->run(arguments, {}).value();
      ASSERT_TRUE(device().synchronize());
    }
  }
}

}  // namespace
}  // namespace ptxkit::gemm
