// One problem's part of a comparison: verify all plans, choose among them, then time the chosen.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "gemm/plan.h"
#include "gemm/tune/harness/operands.h"
#include "gemm_bench/report/report.h"

namespace ptxkit::gemm {

/// A contender and its candidates, its own first choice first.
struct Contender {
  std::string name;
  std::vector<Plan> plans;
  /// Why it has no plans.
  std::string failure;
};

struct RowComparison {
  const harness::Context& context;
  const harness::Checker& checker;
  const harness::Inputs& inputs;
  const report::Method& method;
  std::function<void(std::string_view step)> announce;

  /// Fills in the row's candidates and measurements. The row has its problem.
  Result<void> run(std::vector<Contender> contenders, report::Row& row) const;
};

}  // namespace ptxkit::gemm
