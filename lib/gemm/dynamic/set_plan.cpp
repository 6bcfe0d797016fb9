#include "gemm/dynamic/set_plan.h"

#include <algorithm>
#include <string>
#include <utility>

#include "gemm/dynamic/row_buckets.h"
#include "gemm/families/table.h"
#include "support/text.h"
#include "support/thread_pool.h"

namespace ptxkit::gemm {
namespace {

std::string describeAll(const std::vector<Plan>& plans) {
  std::vector<std::string> names;
  names.reserve(plans.size());
  for (const Plan& plan : plans) names.push_back(plan->description());
  return join(names, "; ");
}

class FixedRowsPlan final : public detail::GemmPlan {
 public:
  FixedRowsPlan(Plan plan, std::int64_t m, const GemmPlan& named)
      : GemmPlan(withFixedRows(plan->problem(), m), named.backend(), named.description(),
                 idInSet(named)),
        plan_(std::move(plan)) {}

  Result<void> run(const Arguments& arguments, const Stream& stream) const override {
    Arguments withM = arguments;
    withM.m = problem().m;
    return plan_->run(withM, stream);
  }
  std::size_t workspaceBytes() const override { return plan_->workspaceBytes(); }

 private:
  Plan plan_;
};

}  // namespace

Result<std::shared_ptr<const SetPlan>> buildSetPlan(const Device& device, const Compiler& compiler,
                                                    const Problem& problem) {
  PTXKIT_TRY_ASSIGN(const Machine machine, describeMachine(device, compiler));
  PTXKIT_TRY_ASSIGN(const KernelSet set, chooseKernelSet(problem, machine));
  std::vector<Result<Plan>> built(set.configs.size(), Plan());
  // The kernels for many rows come last and compile longest, so they start first.
  parallelFor(built.size(), [&](std::size_t turn) {
    const std::size_t i = built.size() - 1 - turn;
    built[i] = set.configs[i]->build(device, compiler);
  });
  std::vector<Plan> plans;
  std::size_t bytes = 0;
  for (const Result<Plan>& plan : built) {
    if (!plan) return plan.error();
    plans.push_back(*plan);
    bytes = std::max(bytes, plans.back()->workspaceBytes());
  }
  PTXKIT_TRY_ASSIGN(Scratch scratch, Scratch::create(device, bytes));
  return std::make_shared<const SetPlan>(problem, std::move(plans), set.picks, std::move(scratch));
}

SetPlan::SetPlan(const Problem& problem, std::vector<Plan> plans, std::vector<std::uint8_t> picks,
                 Scratch scratch)
    : GemmPlan(problem, GemmBackend::Jit, describeAll(plans)),
      plans_(std::move(plans)),
      picks_(std::move(picks)),
      scratch_(std::move(scratch)) {}

const Plan& SetPlan::planFor(std::int64_t m) const { return plans_[picks_[bucketOf(m)]]; }

/// Unless it is lent its own, a run takes what the neediest kernel does, so that no later m has to
/// allocate.
Result<void> SetPlan::run(const Arguments& arguments, const Stream& stream) const {
  PTXKIT_TRY_ASSIGN(const runtime::Workspace workspace, scratch_.get(arguments, stream));
  Arguments lending = arguments;
  lending.workspace = workspace.data;
  return planFor(rowsOf(problem(), arguments))->run(lending, stream);
}

ConfigId idInSet(const detail::GemmPlan& plan) {
  ConfigId id = plan.id();
  id.fields["largest_m"] = plan.problem().m;
  return id;
}

Plan fixRows(Plan plan, std::int64_t m) {
  const auto* set = dynamic_cast<const SetPlan*>(plan.get());
  const detail::GemmPlan& named = set != nullptr ? *set->planFor(m) : *plan;
  return std::make_shared<FixedRowsPlan>(std::move(plan), m, named);
}

}  // namespace ptxkit::gemm
