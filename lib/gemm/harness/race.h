// Times plans of one problem against each other.
#pragma once

#include <span>
#include <vector>

#include "gemm/harness/operands.h"
#include "gemm/plan.h"
#include "measure/timing.h"

namespace ptxkit::gemm::harness {

/// Rotating operands with normal random values, on which any number of races can be run.
class Track {
 public:
  static Result<Track> create(const Bench& bench, const Problem& problem, const Inputs& inputs);

  const Operands& operands() const { return operands_; }
  std::size_t sets() const { return operands_.sets(); }

  /// The schedule's `sets` is not used.
  Result<measure::Timings> race(std::span<const Plan> plans, measure::Schedule schedule) const;
  /// A short race and a run-off, to choose by: each plan's time in microseconds. The best is biased
  /// low, so a time that is reported must come from another race.
  Result<std::vector<double>> screen(std::span<const Plan> plans, double restSeconds) const;

 private:
  Track(const Bench& bench, Operands operands) : bench_(&bench), operands_(std::move(operands)) {}

  Result<std::vector<double>> medians(std::span<const Plan> plans, measure::Schedule schedule,
                                      double restSeconds) const;

  const Bench* bench_;
  Operands operands_;
};

}  // namespace ptxkit::gemm::harness
