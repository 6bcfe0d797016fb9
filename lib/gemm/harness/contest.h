// One problem's part of a comparison: verify all plans, choose among them, then time the chosen.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "gemm/harness/operands.h"
#include "gemm/plan.h"
#include "gemm/report/report.h"

namespace ptxkit::gemm::harness {

/// A contender and its candidates, its own first choice first.
struct Team {
  std::string contender;
  std::vector<Plan> plans;
  /// Why it has no plans.
  std::string failure;
};

struct Contest {
  const Bench& bench;
  const Checker& checker;
  const Inputs& inputs;
  const report::Method& method;
  std::function<void(std::string_view step)> announce;

  /// Fills in the row's candidates and measurements. The row has its problem.
  Result<void> run(const std::vector<Team>& teams, report::Row& row) const;
};

}  // namespace ptxkit::gemm::harness
