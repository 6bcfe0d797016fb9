#include "gemm/harness/contest.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "gemm/harness/race.h"
#include "gemm/harness/verify.h"
#include "support/text.h"
#include "support/try.h"

namespace ptxkit::gemm::harness {
namespace {

using report::Candidate;
using report::Row;

/// If cuBLASLt's first choice beats the screening's winner by this much, the screening was wrong.
constexpr double kWorthRacingAgain = 1.005;

/// A place in the final race.
struct Finalist {
  std::string_view contender;
  /// Into the row's candidates.
  std::size_t candidate;
};

/// Adds the row's candidates, and gives each one's plan: null for a team that has none.
std::vector<Plan> enrol(const std::vector<Team>& teams, Row& row) {
  std::vector<Plan> plans;
  for (const Team& team : teams) {
    if (team.plans.empty()) {
      row.candidates.push_back({.contender = team.contender, .failure = team.failure});
      plans.emplace_back();
    }
    for (const Plan& plan : team.plans) {
      row.candidates.push_back({.contender = team.contender, .description = plan->description()});
      plans.push_back(plan);
    }
  }
  return plans;
}

/// The candidates that have not failed so far.
struct Field {
  Field(Row& row, const std::vector<Plan>& all) {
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

std::vector<Finalist> chooseFinalists(const std::vector<Team>& teams, const Row& row, bool tuned) {
  std::vector<Finalist> finalists;
  std::size_t first = 0;
  for (const Team& team : teams) {
    const std::size_t count = std::max<std::size_t>(team.plans.size(), 1);
    const std::size_t best = bestOf(row, first, count);
    finalists.push_back({team.contender, best});
    if (team.contender == report::kBaseline) {
      finalists.push_back({report::kFirstChoice, first});
      finalists.push_back({report::kControl, best});
    }
    if (team.contender == report::kJit && tuned) finalists.push_back({report::kJitModel, first});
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
Result<void> runFinal(const Contest& contest, const Track& track, const std::vector<Plan>& plans,
                      const std::vector<Finalist>& finalists, Row& row) {
  std::vector<Plan> runners;
  std::vector<std::optional<std::size_t>> lanes;
  for (const Finalist& finalist : finalists) {
    std::optional<std::size_t>& lane = lanes.emplace_back();
    if (!row.candidates[finalist.candidate].failure.empty()) continue;
    const Plan& plan = plans[finalist.candidate];
    lane = finalist.contender == report::kControl
               ? runners.size()
               : std::ranges::find(runners, plan) - runners.begin();
    if (*lane == runners.size()) runners.push_back(plan);
  }
  PTXKIT_TRY_ASSIGN(const measure::Timings timings,
                    track.race(runners, finalSchedule(contest.method)));
  row.clockMegahertz = std::round(timings.clockMegahertz);

  PTXKIT_TRY_ASSIGN(
      const std::vector<std::string> failures,
      verifyTimed(contest.bench, contest.checker, row.problem, track.operands(), timings.graphs));
  for (std::size_t i = 0; i < finalists.size(); ++i) {
    if (!lanes[i] || failures[*lanes[i]].empty()) continue;
    Candidate& candidate = row.candidates[finalists[i].candidate];
    candidate.failure = failures[*lanes[i]];
    candidate.microseconds.reset();
  }
  listMeasurements(finalists, row);
  for (std::size_t i = 0; i < finalists.size(); ++i) {
    report::Measurement& measurement = row.measurements[i];
    if (lanes[i] && measurement.failure.empty())
      measurement.microseconds = timings.microseconds[*lanes[i]];
  }
  return {};
}

}  // namespace

Result<void> Contest::run(const std::vector<Team>& teams, Row& row) const {
  const std::vector<Plan> plans = enrol(teams, row);
  const Field entered(row, plans);
  PTXKIT_TRY_ASSIGN(const auto verifications, verify(bench, checker, row.problem, inputs,
                                                     entered.plans, [&](const Plan& plan) {
                                                       announce("verifying " + plan->description());
                                                     }));
  for (std::size_t i = 0; i < verifications.size(); ++i) {
    entered.candidates[i]->failure = verifications[i].failure;
    entered.candidates[i]->worstError = verifications[i].worstError;
  }

  const Field right(row, plans);
  std::optional<Track> track;
  if (method.timed && !right.plans.empty()) {
    announce(strFormat("timing {} candidates", right.plans.size()));
    PTXKIT_TRY_ASSIGN(track, Track::create(bench, row.problem, inputs));
    PTXKIT_TRY_ASSIGN(const std::vector<double> times,
                      track->screen(right.plans, finalSchedule(method).restSeconds));
    for (std::size_t i = 0; i < times.size(); ++i) right.candidates[i]->microseconds = times[i];
  }

  std::vector<Finalist> finalists = chooseFinalists(teams, row, method.tuned());
  if (!track) {
    listMeasurements(finalists, row);
    return {};
  }
  announce("timing the finalists");
  row.sets = static_cast<std::int64_t>(track->sets());
  if ((row.sets - 1) * row.bytes < 2 * static_cast<std::int64_t>(bench.device().l2CacheBytes())) {
    row.notes.emplace_back("the operands are too small to rotate over twice the size of L2");
  }
  PTXKIT_TRY(runFinal(*this, *track, plans, finalists, row));

  const auto first = row.standing(report::kFirstChoice);
  if (!first || first->speedup.low <= 1 || first->speedup.median < kWorthRacingAgain) return {};
  announce("timing again, against cuBLASLt's first choice");
  promoteFirstChoice(finalists);
  return runFinal(*this, *track, plans, finalists, row);
}

}  // namespace ptxkit::gemm::harness
