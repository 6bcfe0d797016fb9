#include "gemm/tune/tuner.h"

#include <algorithm>
#include <functional>
#include <optional>

#include "gemm/families/table.h"
#include "gemm/tune/harness/embedded.h"
#include "gemm/tune/harness/timer.h"
#include "gemm/tune/harness/verify.h"
#include "measure/statistics.h"
#include "runtime/context.h"
#include "support/text.h"
#include "support/thread_pool.h"
#include "support/try.h"

namespace ptxkit::gemm {
namespace {

constexpr measure::Schedule kFinalTiming{.samples = 9, .sampleSeconds = 2e-3, .warmUpSeconds = 0.1};
constexpr GemmBackend kBackends[] = {GemmBackend::CublasLt, GemmBackend::Jit};

bool takesIn(GemmBackend among, GemmBackend backend) {
  return among == GemmBackend::Automatic || among == backend;
}

std::optional<Winner> fastestOf(std::span<const Winner> timed, GemmBackend among) {
  std::optional<Winner> fastest;
  for (const Winner& winner : timed) {
    if (!takesIn(among, winner.backend)) continue;
    if (!fastest || winner.microseconds < fastest->microseconds) fastest = winner;
  }
  return fastest;
}

/// Each backend's fastest in the screening, which may err, and so cuBLASLt's first choice too.
std::vector<Plan> chooseFinalists(const std::vector<Plan>& plans,
                                  const std::vector<double>& times) {
  std::vector<Plan> finalists;
  for (const GemmBackend backend : kBackends) {
    std::vector<std::size_t> own;
    for (std::size_t i = 0; i < plans.size(); ++i) {
      if (plans[i]->backend() == backend) own.push_back(i);
    }
    if (own.empty()) continue;
    const std::size_t best = std::ranges::min(own, {}, [&](std::size_t i) { return times[i]; });
    finalists.push_back(plans[best]);
    if (backend == GemmBackend::CublasLt && best != own.front())
      finalists.push_back(plans[own.front()]);
  }
  return finalists;
}

class Tuner {
 public:
  Tuner(const Device& device, const Compiler& compiler, Problem problem)
      : device_(device), compiler_(compiler), problem_(std::move(problem)) {
    // The user's epilogue may read data that only a run supplies, so an empty one stands in for it.
    if (!problem_.customEpilogue.empty()) problem_.customEpilogue = harness::kIdentityEpilogue;
  }

  /// The finalists that proved right, with their times.
  Result<std::vector<Winner>> run(GemmBackend among) {
    return run(among == GemmBackend::Automatic ? std::span(kBackends)
                                               : std::span<const GemmBackend>(&among, 1),
               {});
  }

  /// Times the `given` plans, and the best that each of the `backends` offers.
  Result<std::vector<Winner>> run(std::span<const GemmBackend> backends, std::vector<Plan> given) {
    PTXKIT_TRY(harness::checkFits(device_, problem_, /*timed=*/true));
    const std::vector<Plan> built = compileAll(backends, std::move(given));
    PTXKIT_TRY(*context_);
    PTXKIT_TRY(*checker_);
    PTXKIT_TRY_ASSIGN(const auto verifications,
                      harness::verify(**context_, **checker_, problem_, {}, built));
    std::vector<Plan> right;
    for (std::size_t i = 0; i < built.size(); ++i) {
      if (passes(built[i], verifications[i].failure)) right.push_back(built[i]);
    }
    if (right.empty()) return std::vector<Winner>();
    return time(right);
  }

  Error noneIsRight() const {
    return {ErrorCode::VerificationFailed,
            strFormat("no kernel gave the right result for {}", describe(problem_)),
            "use the other backend, and report this to ptxkit's maintainers",
            join(failures_, "\n")};
  }

 private:
  /// A backend that cannot take part leaves the other to win.
  std::vector<Plan> compileAll(std::span<const GemmBackend> backends, std::vector<Plan> plans) {
    std::vector<std::function<void()>> tasks{
        [&] { context_ = harness::Context::create(device_, compiler_); },
        [&] { checker_ = harness::Checker::create(device_, compiler_, problem_.customEpilogue); }};
    std::vector<Result<std::vector<Plan>>> built(backends.size(), std::vector<Plan>());
    for (std::size_t i = 0; i < built.size(); ++i) {
      tasks.emplace_back([&, i] {
        const std::size_t count =
            backends[i] == GemmBackend::Jit ? kTunedJitCandidates : kAllConfigs;
        built[i] = buildPlans(device_, compiler_, problem_, backends[i], count);
      });
    }
    parallelFor(tasks.size(), [&](std::size_t i) { tasks[i](); });

    for (const Result<std::vector<Plan>>& some : built) {
      if (some) {
        plans.insert(plans.end(), some->begin(), some->end());
      } else {
        failures_.push_back(some.error().toString());
      }
    }
    return plans;
  }

  Result<std::vector<Winner>> time(const std::vector<Plan>& plans) {
    PTXKIT_TRY_ASSIGN(const auto timer, harness::Timer::create(**context_, problem_, {}));
    PTXKIT_TRY_ASSIGN(const std::vector<double> screened, timer.screen(plans, 0));
    const std::vector<Plan> finalists = chooseFinalists(plans, screened);
    PTXKIT_TRY_ASSIGN(const measure::Timings timings, timer.time(finalists, kFinalTiming));
    PTXKIT_TRY_ASSIGN(const std::vector<std::string> failures,
                      harness::verifyTimed(**context_, **checker_, problem_, timer.operands(),
                                           finalists, timings.graphs));
    std::vector<Winner> timed;
    for (std::size_t i = 0; i < finalists.size(); ++i) {
      if (!passes(finalists[i], failures[i])) continue;
      timed.push_back(
          winnerOf(finalists[i], measure::estimateMedian(timings.microseconds[i]).median));
    }
    return timed;
  }

  bool passes(const Plan& plan, const std::string& failure) {
    if (!failure.empty()) failures_.push_back(strFormat("{}: {}", plan->description(), failure));
    return failure.empty();
  }

  const Device& device_;
  const Compiler& compiler_;
  Problem problem_;
  std::optional<Result<harness::Context>> context_;
  std::optional<Result<harness::Checker>> checker_;
  std::vector<std::string> failures_;
};

}  // namespace

Result<void> rememberWinners(const TuningRecords& records, TuningKey key,
                             std::span<const Winner> timed) {
  const GemmBackend among = key.among;
  for (const GemmBackend part : {GemmBackend::Automatic, GemmBackend::Jit, GemmBackend::CublasLt}) {
    if (!takesIn(among, part)) continue;
    key.among = part;
    if (const std::optional<Winner> winner = fastestOf(timed, part)) {
      PTXKIT_TRY(records.store(key, *winner));
    }
  }
  return {};
}

Result<Winner> tune(const TuningRecords& records, const Device& device, const Compiler& compiler,
                    const Problem& problem, GemmBackend among) {
  const runtime::ContextScope scope(device);
  Tuner tuner(device, compiler, problem);
  const Result<std::vector<Winner>> timed = tuner.run(among);
  if (!timed) {
    const Error& error = timed.error();
    return Error(error.code(),
                 strFormat("{}x{}x{}: {}", problem.m, problem.n, problem.k, error.message()),
                 error.remedy(), error.log());
  }
  if (const std::optional<Winner> winner = fastestOf(*timed, among)) {
    // A record that cannot be stored only means tuning again.
    static_cast<void>(
        rememberWinners(records, tuningKey(device, compiler, problem, among), *timed));
    return *winner;
  }
  return tuner.noneIsRight();
}

Result<Winner> findFastest(const Device& device, const Compiler& compiler,
                           const std::vector<Plan>& plans) {
  const runtime::ContextScope scope(device);
  Tuner tuner(device, compiler, plans.front()->problem());
  PTXKIT_TRY_ASSIGN(const std::vector<Winner> timed, tuner.run({}, plans));
  if (const std::optional<Winner> winner = fastestOf(timed, GemmBackend::Automatic)) return *winner;
  return tuner.noneIsRight();
}

}  // namespace ptxkit::gemm
