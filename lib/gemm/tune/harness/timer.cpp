#include "gemm/tune/harness/timer.h"

#include <algorithm>

#include "measure/statistics.h"
#include "support/try.h"

namespace ptxkit::gemm::harness {
namespace {

constexpr measure::Schedule kFirstPass{.samples = 5, .sampleSeconds = 1e-3, .warmUpSeconds = 0.02};
constexpr measure::Schedule kSecondPass{.samples = 9, .sampleSeconds = 2e-3, .warmUpSeconds = 0.02};
constexpr double kCloseRatio = 1.06;
constexpr std::size_t kMostRivals = 4;

/// The fastest few plans of each backend, where the first pass leaves in doubt which is its best.
std::vector<std::size_t> closeRivals(std::span<const Plan> plans,
                                     const std::vector<double>& times) {
  std::vector<std::size_t> rivals;
  for (const GemmBackend backend : {GemmBackend::Jit, GemmBackend::CublasLt}) {
    std::vector<std::size_t> close;
    for (std::size_t i = 0; i < plans.size(); ++i) {
      if (plans[i]->backend() == backend) close.push_back(i);
    }
    std::ranges::sort(close, {}, [&](std::size_t i) { return times[i]; });
    while (close.size() > kMostRivals ||
           (!close.empty() && times[close.back()] > kCloseRatio * times[close.front()])) {
      close.pop_back();
    }
    if (close.size() > 1) rivals.insert(rivals.end(), close.begin(), close.end());
  }
  return rivals;
}

}  // namespace

Result<Timer> Timer::create(const Context& context, const Problem& problem, const Inputs& inputs) {
  PTXKIT_TRY_ASSIGN(Operands operands, Operands::rotating(context.device(), problem, inputs));
  PTXKIT_TRY(operands.fill(context, Pattern::Normal));
  return Timer(context, std::move(operands));
}

Result<measure::Timings> Timer::time(std::span<const Plan> plans,
                                     measure::Schedule schedule) const {
  std::vector<measure::Work> contenders;
  for (const Plan& plan : plans) {
    for (std::size_t set = 0; set < sets(); ++set) {
      PTXKIT_TRY(plan->beforeRuns(operands_.arguments(set), context_->stream()));
    }
    contenders.emplace_back([&](std::size_t set, const Stream& stream) {
      return plan->run(operands_.arguments(set), stream);
    });
  }
  schedule.sets = sets();
  return measure::timeInterleaved(context_->probes, contenders, schedule);
}

Result<std::vector<double>> Timer::medians(std::span<const Plan> plans, measure::Schedule schedule,
                                           double restSeconds) const {
  schedule.restSeconds = restSeconds;
  PTXKIT_TRY_ASSIGN(const measure::Timings timings, time(plans, schedule));
  std::vector<double> times;
  times.reserve(plans.size());
  for (const std::vector<double>& samples : timings.microseconds) {
    times.push_back(measure::estimateMedian(samples).median);
  }
  return times;
}

Result<std::vector<double>> Timer::screen(std::span<const Plan> plans, double restSeconds) const {
  PTXKIT_TRY_ASSIGN(std::vector<double> times, medians(plans, kFirstPass, restSeconds));
  const std::vector<std::size_t> close = closeRivals(plans, times);
  if (close.empty()) return times;

  std::vector<Plan> rivals;
  rivals.reserve(close.size());
  for (const std::size_t index : close) rivals.push_back(plans[index]);
  PTXKIT_TRY_ASSIGN(const std::vector<double> again, medians(rivals, kSecondPass, restSeconds));
  // The clock may have moved between the passes, so the new times keep the old ones' total.
  double before = 0, after = 0;
  for (std::size_t i = 0; i < close.size(); ++i) {
    before += times[close[i]];
    after += again[i];
  }
  for (std::size_t i = 0; i < close.size(); ++i) times[close[i]] = again[i] * before / after;
  return times;
}

}  // namespace ptxkit::gemm::harness
