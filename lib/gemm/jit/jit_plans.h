// The JIT kernels as the rest of the room sees them.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "gemm/jit/recipe.h"
#include "gemm/plan.h"

namespace ptxkit::gemm {

/// Every kernel that could compute the problem, the cost model's pick first.
Result<Recipes> rankRecipes(const Problem& problem, const Machine& machine);

/// Up to `count` kernels for the problem, compiled in parallel, the cost model's pick first.
/// Unsupported if no JIT kernel covers the problem on this GPU.
Result<std::vector<Plan>> jitPlans(const Device& device, const Compiler& compiler,
                                   const Problem& problem, std::size_t count);

/// The kernel that has this description. NotFound if the problem has none such.
Result<Plan> jitPlan(const Device& device, const Compiler& compiler, const Problem& problem,
                     const std::string& description);

}  // namespace ptxkit::gemm
