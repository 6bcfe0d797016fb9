#pragma once

#include "gemm/jit/recipe.h"

namespace ptxkit::gemm {

/// The mma.sync kernels for the problem, the likeliest winner first. There are none below sm_80, or
/// below sm_89 for FP8.
Recipes portableRecipes(const Problem& problem, const Machine& machine);

}  // namespace ptxkit::gemm
