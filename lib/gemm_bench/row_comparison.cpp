#include "gemm_bench/row_comparison.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "gemm/tune/harness/timer.h"
#include "gemm/tune/harness/verify.h"
#include "support/text.h"
#include "support/try.h"

namespace ptxkit::gemm {
namespace {

using harness::Timer;
using report::Candidate;
using report::Row;

/// If cuBLASLt's first choice beats the screening's winner by this much, the screening was wrong.
constexpr double kWorthTimingAgain = 1.005;

/// A place in the final timing.
struct Finalist {
  std::string_view contender;
  /// Into the row's candidates.
  std::size_t candidate;
};

/// Adds the row's candidates, and gives each one's plan: null for a contender that has none.
std::vector<Plan> addCandidates(const std::vector<Contender>& contenders, Row& row) {
  std::vector<Plan> plans;
  for (const Contender& contender : contenders) {
    if (contender.plans.empty()) {
      row.candidates.push_back({.contender = contender.name, .failure = contender.failure});
      plans.emplace_back();
    }
    for (const Plan& plan : contender.plans) {
      row.candidates.push_back({.contender = contender.name, .description = plan->description()});
      plans.push_back(plan);
    }
  }
  return plans;
}

/// The candidates that have not failed so far.
struct Remaining {
  Remaining(Row& row, const std::vector<Plan>& all) {
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (!row.candidates[i].failure.empty()) continue;
      candidates.push_back(&row.candidates[i]);
      plans.push_back(all[i]);
    }
  }

  std::vector<Candidate*> candidates;
  std::vector<Plan> plans;
};

/// The fastest of those that are right, else the first.
std::size_t bestOf(const Row& row, std::size_t first, std::size_t count) {
  const auto rank = [](const Candidate& candidate) {
    return std::pair(!candidate.failure.empty(), candidate.microseconds.value_or(0));
  };
  const auto begin = row.candidates.begin();
  return std::ranges::min_element(begin + first, begin + first + count, {}, rank) - begin;
}

std::vector<Finalist> chooseFinalists(const std::vector<Contender>& contenders, const Row& row,
                                      bool tuned) {
  std::vector<Finalist> finalists;
  std::size_t first = 0;
  for (const Contender& contender : contenders) {
    const std::size_t count = std::max<std::size_t>(contender.plans.size(), 1);
    const std::size_t best = bestOf(row, first, count);
    finalists.push_back({contender.name, best});
    if (contender.name == report::kBaseline) {
      finalists.push_back({report::kFirstChoice, first});
      finalists.push_back({report::kControl, best});
    }
    if (contender.name == report::kJit && tuned) finalists.push_back({report::kJitModel, first});
    first += count;
  }
  return finalists;
}

void promoteFirstChoice(std::vector<Finalist>& finalists) {
  const std::size_t first =
      std::ranges::find(finalists, report::kFirstChoice, &Finalist::contender)->candidate;
  for (Finalist& finalist : finalists) {
    if (finalist.contender == report::kBaseline || finalist.contender == report::kControl) {
      finalist.candidate = first;
    }
  }
}

void listMeasurements(const std::vector<Finalist>& finalists, Row& row) {
  row.measurements.clear();
  for (const Finalist& finalist : finalists) {
    const Candidate& candidate = row.candidates[finalist.candidate];
    row.measurements.push_back(
        {std::string(finalist.contender), candidate.description, candidate.failure});
  }
}

measure::Schedule finalSchedule(const report::Method& method) {
  return {.samples = static_cast<int>(method.samples),
          .sampleSeconds = method.sampleMilliseconds / 1e3,
          .warmUpSeconds = method.sustained() ? 1 : 0.1,
          .restSeconds = method.restMilliseconds / 1e3};
}

/// Makes the finalists the row's measurements. Those with the same kernel share their samples,
/// except for the control, whose point is to be measured again. A kernel whose timed runs prove
/// wrong keeps no time.
Result<void> runFinal(const RowComparison& comparison, const Timer& timer,
                      const std::vector<Plan>& plans, const std::vector<Finalist>& finalists,
                      Row& row) {
  std::vector<Plan> timed;
  std::vector<std::optional<std::size_t>> slots;
  for (const Finalist& finalist : finalists) {
    std::optional<std::size_t>& slot = slots.emplace_back();
    if (!row.candidates[finalist.candidate].failure.empty()) continue;
    const Plan& plan = plans[finalist.candidate];
    slot = finalist.contender == report::kControl ? timed.size()
                                                  : std::ranges::find(timed, plan) - timed.begin();
    if (*slot == timed.size()) timed.push_back(plan);
  }
  PTXKIT_TRY_ASSIGN(const measure::Timings timings,
                    timer.time(timed, finalSchedule(comparison.method)));
  row.clockMegahertz = std::round(timings.clockMegahertz);

  PTXKIT_TRY_ASSIGN(const std::vector<std::string> failures,
                    harness::verifyTimed(comparison.context, comparison.checker, row.problem,
                                         timer.operands(), timed, timings.graphs));
  for (std::size_t i = 0; i < finalists.size(); ++i) {
    if (!slots[i] || failures[*slots[i]].empty()) continue;
    Candidate& candidate = row.candidates[finalists[i].candidate];
    candidate.failure = failures[*slots[i]];
    candidate.microseconds.reset();
  }
  listMeasurements(finalists, row);
  for (std::size_t i = 0; i < finalists.size(); ++i) {
    report::Measurement& measurement = row.measurements[i];
    if (slots[i] && measurement.failure.empty())
      measurement.microseconds = timings.microseconds[*slots[i]];
  }
  return {};
}

}  // namespace

Result<void> RowComparison::run(std::vector<Contender> contenders, Row& row) const {
  std::vector<Plan> plans = addCandidates(contenders, row);
  const Remaining entered(row, plans);
  PTXKIT_TRY_ASSIGN(
      const auto verifications,
      harness::verify(context, checker, row.problem, inputs, entered.plans,
                      [&](const Plan& plan) { announce("verifying " + plan->description()); }));
  for (std::size_t i = 0; i < verifications.size(); ++i) {
    entered.candidates[i]->failure = verifications[i].failure;
    entered.candidates[i]->worstError = verifications[i].worstError;
  }

  // From the last, so that those before it keep their places.
  for (std::size_t i = verifications.size(); i-- > 0;) {
    if (verifications[i].declined.empty()) continue;
    const std::string name = entered.candidates[i]->contender;
    const auto place = entered.candidates[i] - row.candidates.data();
    row.notes.push_back(strFormat("{} is left out: {}", name, verifications[i].declined));
    std::erase_if(contenders, [&](const Contender& contender) { return contender.name == name; });
    row.candidates.erase(row.candidates.begin() + place);
    plans.erase(plans.begin() + place);
  }

  const Remaining right(row, plans);
  std::optional<Timer> timer;
  if (method.timed && !right.plans.empty()) {
    announce(strFormat("timing {} candidates", right.plans.size()));
    PTXKIT_TRY_ASSIGN(timer, Timer::create(context, row.problem, inputs));
    PTXKIT_TRY_ASSIGN(const std::vector<double> times,
                      timer->screen(right.plans, finalSchedule(method).restSeconds));
    for (std::size_t i = 0; i < times.size(); ++i) right.candidates[i]->microseconds = times[i];
  }

  std::vector<Finalist> finalists = chooseFinalists(contenders, row, method.tuned());
  if (!timer) {
    listMeasurements(finalists, row);
    return {};
  }
  announce("timing the finalists");
  row.sets = static_cast<std::int64_t>(timer->sets());
  if ((row.sets - 1) * row.bytes < 2 * static_cast<std::int64_t>(context.device().l2CacheBytes())) {
    row.notes.emplace_back("the operands are too small to rotate over twice the size of L2");
  }
  PTXKIT_TRY(runFinal(*this, *timer, plans, finalists, row));

  const auto first = row.standing(report::kFirstChoice);
  if (!first || first->speedup.low <= 1 || first->speedup.median < kWorthTimingAgain) return {};
  announce("timing again, against cuBLASLt's first choice");
  promoteFirstChoice(finalists);
  return runFinal(*this, *timer, plans, finalists, row);
}

}  // namespace ptxkit::gemm
