#include "cost_model/gather.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <set>

#include "cost_model/measurements.h"
#include "gemm/families/table.h"
#include "gemm/tune/harness/timer.h"
#include "gemm/tune/harness/verify.h"
#include "measure/statistics.h"
#include "runtime/context.h"
#include "support/arithmetic.h"
#include "support/text.h"
#include "support/thread_pool.h"
#include "support/try.h"

namespace ptxkit::gemm::cost_model {
namespace {

constexpr measure::Schedule kTiming{.samples = 7, .sampleSeconds = 1e-3, .warmUpSeconds = 0.03};
/// The model's best few, then ever fewer of the rest: it must not overrate those either.
constexpr std::size_t kRanks[] = {0, 1, 2, 3, 5, 8, 13, 24, 48, 96, 192, 384};
/// So many problems' kernels are compiled together.
constexpr std::int64_t kProblemsAtOnce = 8;

struct Range {
  double low, high;
};

struct Regime {
  Range m, n, k;
};

constexpr Regime kDeep{{64, 512}, {128, 1024}, {8192, 65536}};

/// Prefill, batches, decoding, small products, a shallow k, and a deep k with few tiles.
constexpr Regime kRegimes[] = {
    {{1024, 6144}, {2048, 12288}, {1024, 8192}}, {{96, 768}, {2048, 12288}, {2048, 16384}},
    {{8, 64}, {2048, 24576}, {2048, 16384}},     {{256, 2048}, {512, 3072}, {512, 3072}},
    {{4096, 24576}, {256, 6144}, {64, 512}},     kDeep};

constexpr Regime kLayers{{64, 2048}, {2560, 32768}, {2560, 24576}};

std::int64_t randomSize(std::mt19937& random, Range range, int step) {
  const double share = static_cast<double>(random()) / std::mt19937::max();
  return roundUp(std::llround(range.low * std::pow(range.high / range.low, share)), step);
}

Problem randomLayer(std::mt19937& random) {
  const std::int64_t m = randomSize(random, kLayers.m, 1);
  const std::int64_t n = randomSize(random, kLayers.n, 512);
  // No model has weights that are large both ways.
  const double deepest = std::min(kLayers.k.high, 1.5e8 / static_cast<double>(n));
  return resolve({m, n, randomSize(random, {kLayers.k.low, deepest}, 512), DataType::Bf16}).value();
}

/// Rows of A and B are multiples of 16 bytes, as the model does not price a repack.
Problem randomProblem(std::mt19937& random, const Regime& regime) {
  const auto oneIn = [&](unsigned count) { return random() % count == 0; };
  const auto size = [&](Range range, int step) { return randomSize(random, range, step); };
  const bool fp8 = oneIn(4);
  const std::int64_t m = size(regime.m, oneIn(2) ? 1 : 8);
  const std::int64_t n = size(regime.n, oneIn(6) ? 1 : 128);
  const std::int64_t k = size(regime.k, oneIn(5) ? (fp8 ? 16 : 8) : 64);
  GemmProblem problem(m, n, k, fp8 ? DataType::F8E4M3 : DataType::Bf16);
  if (oneIn(4)) problem.activation(oneIn(2) ? Activation::Gelu : Activation::Silu);
  if (oneIn(10)) problem.output(DataType::F32);
  return resolve(problem.residual(oneIn(6))).value();
}

TimedProblem chooseKernels(const Problem& problem, const Machine& machine, Kind kind) {
  std::vector<Sm90Config> configs = searchSm90Configs(problem, machine);
  std::ranges::sort(configs, {}, [&](const Sm90Config& config) {
    return estimateTime(problem, machine, config);
  });
  TimedProblem timed{problem, machine};
  if (kind == Kind::Layers) {
    // The best few are mostly one tile in different clusters, which run much alike.
    std::set<std::tuple<int, int, int, bool>> tiles;
    for (const Sm90Config& config : configs) {
      if (tiles.emplace(config.tileX, config.tileY, config.splits(), config.streamK).second)
        timed.timings.push_back({config});
      if (timed.timings.size() == std::size(kRanks)) break;
    }
    return timed;
  }
  for (const std::size_t rank : kRanks) {
    if (rank < configs.size()) timed.timings.push_back({configs[rank]});
  }
  return timed;
}

Result<std::vector<std::vector<Plan>>> buildAll(const Device& device, const Compiler& compiler,
                                                const std::vector<TimedProblem>& problems) {
  KernelConfigs configs;
  for (const TimedProblem& timed : problems) {
    for (const Timing& timing : timed.timings) {
      configs.push_back(sm90KernelConfig({timed.problem, timed.machine}, timing.config));
    }
  }
  std::vector<Result<Plan>> built(configs.size(), Plan());
  parallelFor(built.size(), [&](std::size_t i) { built[i] = configs[i]->build(device, compiler); });
  std::vector<std::vector<Plan>> plans(problems.size());
  auto next = built.begin();
  for (std::size_t i = 0; i < problems.size(); ++i) {
    while (plans[i].size() < problems[i].timings.size()) {
      PTXKIT_TRY_ASSIGN(plans[i].emplace_back(), std::move(*next++));
    }
  }
  return plans;
}

Result<void> time(const harness::Context& context, const harness::Checker& checker,
                  const std::vector<Plan>& plans, TimedProblem& timed) {
  PTXKIT_TRY_ASSIGN(const auto verifications,
                    harness::verify(context, checker, timed.problem, {}, plans));
  for (std::size_t i = 0; i < plans.size(); ++i) {
    if (verifications[i].failure.empty()) continue;
    return Error(ErrorCode::VerificationFailed,
                 strFormat("'{}' is wrong on {}: {}", plans[i]->description(),
                           describe(timed.problem), verifications[i].failure),
                 "fix the kernel before its time is used");
  }
  PTXKIT_TRY_ASSIGN(const auto timer, harness::Timer::create(context, timed.problem, {}));
  PTXKIT_TRY_ASSIGN(const measure::Timings timings, timer.time(plans, kTiming));
  for (std::size_t i = 0; i < plans.size(); ++i) {
    timed.timings[i].microseconds = measure::estimateMedian(timings.microseconds[i]).median;
  }
  return {};
}

}  // namespace

Result<void> gather(std::int64_t problems, std::int64_t seed, Kind kind, std::ostream& out) {
  PTXKIT_TRY_ASSIGN(const Device device, Device::open());
  PTXKIT_TRY_ASSIGN(const Compiler compiler, Compiler::create());
  const runtime::ContextScope scope(device);
  PTXKIT_TRY_ASSIGN(const Machine machine, describeMachine(device, compiler));
  const Problem plain = resolve({64, 64, 64, DataType::Bf16}).value();
  PTXKIT_TRY_ASSIGN(const Offer offer, offerOf(kSm90Family, {plain, machine}));
  if (offer.configs.empty()) {
    return Error(ErrorCode::Unsupported,
                 strFormat("the sm90 kernels do not run on {}", device.name()),
                 "measure on a Hopper GPU");
  }
  PTXKIT_TRY_ASSIGN(const auto context, harness::Context::create(device, compiler));
  PTXKIT_TRY_ASSIGN(const auto checker, harness::Checker::create(device, compiler, ""));
  const std::optional<Version> toolkit = compiler.toolkit().version();
  out << headerLine(device.name(), machine, toolkit ? toolkit->toString() : "");

  std::mt19937 random(seed);
  for (std::int64_t first = 0; first < problems; first += kProblemsAtOnce) {
    std::vector<TimedProblem> some;
    for (std::int64_t i = first; i < std::min(problems, first + kProblemsAtOnce); ++i) {
      const Regime& regime = kind == Kind::Deep ? kDeep : kRegimes[i % std::size(kRegimes)];
      const Problem problem =
          kind == Kind::Layers ? randomLayer(random) : randomProblem(random, regime);
      some.push_back(chooseKernels(problem, machine, kind));
    }
    PTXKIT_TRY_ASSIGN(const auto plans, buildAll(device, compiler, some));
    for (std::size_t i = 0; i < some.size(); ++i) {
      PTXKIT_TRY(time(context, checker, plans[i], some[i]));
      out << problemLine(some[i]) << std::flush;
    }
  }
  return {};
}

}  // namespace ptxkit::gemm::cost_model
