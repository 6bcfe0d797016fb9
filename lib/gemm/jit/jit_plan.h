// A JIT run is up to three kernels: repack, the product, and finish.
#pragma once

#include <memory>

#include "gemm/jit/recipe.h"
#include "gemm/plan.h"

namespace ptxkit::gemm {

/// Adds what the kernels that write or read partial sums must agree on.
void addPartialLayout(Constants& constants, const Problem& problem, int splits);

KernelCode finishCode(const Problem& problem, int splits, Target target);

Result<Plan> buildPlan(const Device& device, const Compiler& compiler, const Problem& problem,
                       std::shared_ptr<const Recipe> recipe);

}  // namespace ptxkit::gemm
