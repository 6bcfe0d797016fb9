#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "gemm/families/family.h"
#include "gemm/jit/inputs.h"

namespace ptxkit::gemm {

struct ProductCall {
  const Device& device;
  const Stream& stream;
  const Params& params;
  /// The product may start while the previous kernel ends, if it can wait for it.
  bool mayOverlap;
};

/// What the families with kernels of our own have in common. Each gives the product's kernel, and
/// build() puts the repack before it and the split-K reduction after it.
class JitConfig : public KernelConfig, public std::enable_shared_from_this<JitConfig> {
 public:
  JitConfig(const Request& request, const Inputs& inputs, double cost)
      : problem_(request.problem), machine_(request.machine), inputs_(inputs), cost_(cost) {}

  const Problem& problem() const { return problem_; }
  const Machine& machine() const { return machine_; }
  const Inputs& inputs() const { return inputs_; }
  double cost() const final { return cost_; }
  Result<Plan> build(const Device& device, const Compiler& compiler) const final;

  /// How many partials of each element the product leaves for the reduction; 0 if it writes D.
  virtual int partials() const = 0;
  /// What the product needs at Params::partials if it leaves none for the reduction.
  virtual std::size_t ownScratchBytes() const { return 0; }
  virtual KernelCode code() const = 0;
  virtual Result<void> launch(const Kernel& kernel, const ProductCall& call) const = 0;

  // For a dynamic m, in a family whose cost is a time that can be compared from one m to another.

  /// The same kind of kernel for as many rows as it can take, up to `m`. Null in other families.
  virtual std::shared_ptr<const JitConfig> widened(std::int64_t /*m*/) const { return nullptr; }
  /// Of a run with fewer rows than the problem's.
  virtual double costAt(std::int64_t /*m*/) const { return cost_; }

 private:
  Problem problem_;
  Machine machine_;
  Inputs inputs_;
  double cost_;
};

/// For a config of GemmBackend::Jit.
inline const JitConfig& asJit(const KernelConfig& config) {
  return dynamic_cast<const JitConfig&>(config);
}

/// f16, bf16 or FP8.
inline bool hasNarrowInputs(const Problem& problem) { return elementBytes(problem.input) <= 2; }

}  // namespace ptxkit::gemm
