#pragma once

#include <vector>

#include "gemm/plan.h"

namespace ptxkit::gemm {

/// One plan for each algorithm that cuBLASLt's heuristic offers, its first choice first. Where
/// cuBLASLt cannot fuse the epilogue, a kernel follows it and the description says so. Unsupported
/// if it has no algorithm.
Result<std::vector<Plan>> cublasLtPlans(const Device& device, const Compiler& compiler,
                                        const Problem& problem);

/// Whether a plan of cublasLtPlans() runs its epilogue as a kernel of its own.
bool hasSeparateEpilogue(const Plan& plan);

}  // namespace ptxkit::gemm
