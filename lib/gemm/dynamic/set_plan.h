// Runs a problem with a dynamic m by the kernel of its set that suits each m.
#pragma once

#include <cstdint>
#include <vector>

#include "gemm/dynamic/kernel_set.h"
#include "gemm/scratch.h"

namespace ptxkit::gemm {

class SetPlan final : public detail::GemmPlan {
 public:
  /// The same kernels, picked otherwise.
  Plan withPicks(std::vector<std::uint8_t> picks) const {
    return std::make_shared<SetPlan>(problem(), plans_, std::move(picks), scratch_);
  }

  SetPlan(const Problem& problem, std::vector<Plan> plans, std::vector<std::uint8_t> picks,
          Scratch scratch);

  Result<void> run(const Arguments& arguments, const Stream& stream) const override;
  std::size_t workspaceBytes() const override { return scratch_.bytes(); }
  std::size_t workspaceBytesFor(std::int64_t m) const override {
    return planFor(m)->workspaceBytes();
  }

  /// In the order of the set's configs.
  const std::vector<Plan>& plans() const { return plans_; }
  const std::vector<std::uint8_t>& picks() const { return picks_; }
  const Plan& planFor(std::int64_t m) const;

 private:
  std::vector<Plan> plans_;
  std::vector<std::uint8_t> picks_;
  Scratch scratch_;
};

/// Chooses the set by the cost model, and compiles its kernels in parallel.
Result<std::shared_ptr<const SetPlan>> buildSetPlan(const Device& device, const Compiler& compiler,
                                                    const Problem& problem);

/// Kernels of one set may differ only in their largest m.
ConfigId idInSet(const detail::GemmPlan& plan);

/// A plan with a dynamic m as one for exactly `m` rows, so that it can be verified and timed. It
/// has the name of the kernel that will run.
Plan fixRows(Plan plan, std::int64_t m);

}  // namespace ptxkit::gemm
