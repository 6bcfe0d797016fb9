#pragma once

#include <vector>

#include "gemm/plan.h"
#include "gemm_bench/comparison.h"

namespace ptxkit::gemm {

/// A user's contender as a list of one plan. What its callbacks throw becomes an error.
Result<std::vector<Plan>> userKernelPlans(const Comparison::UserKernel& kernel,
                                          const Problem& problem);

}  // namespace ptxkit::gemm
