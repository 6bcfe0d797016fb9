// Decides whether plans compute their problem.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "gemm/plan.h"
#include "gemm/tune/harness/operands.h"
#include "runtime/graph.h"

namespace ptxkit::gemm::harness {

struct Verification {
  /// Where and how the plan is wrong. Empty if it is right.
  std::string failure;
  /// The largest error on random data, as a fraction of what is allowed.
  double worstError = 0;
  /// Why the plan does not take the problem, if that is the failure.
  std::string declined;
};

/// How far summing k terms in f32 may stray, as a fraction of their norm plus the sum's magnitude.
double accumulationError(DataType input, std::int64_t k);

/// OutOfMemory if the GPU cannot hold the reference and the operands.
Result<void> checkFits(const Device& device, const Problem& problem, bool timed);

/// Runs each plan into poisoned memory between guard bands: once on inputs of 1 and -1, whose sums
/// are exact, and once as a graph's second replay on normal random inputs. A wrong plan is a
/// result. An error means that checking could not go on, as after a kernel's illegal access.
Result<std::vector<Verification>> verify(const Context& context, const Checker& checker,
                                         const Problem& problem, const Inputs& inputs,
                                         std::span<const Plan> plans,
                                         const std::function<void(const Plan&)>& beforeRun = {});

/// Launches once more the graphs that were timed, each of which runs its plan on every set of
/// `operands`, and checks every set's D. Gives each graph's failure, which is empty if it is right.
Result<std::vector<std::string>> verifyTimed(const Context& context, const Checker& checker,
                                             const Problem& problem, const Operands& operands,
                                             std::span<const Plan> plans,
                                             std::span<const runtime::Graph> graphs);

}  // namespace ptxkit::gemm::harness
