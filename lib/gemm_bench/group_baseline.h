// cuBLASLt has no grouped product. Its users call it for each group, with counts on the host.
#pragma once

#include <vector>

#include "gemm/plan.h"

namespace ptxkit::gemm {

/// One plan, which holds the problem's routing. Unsupported with scales for rows or blocks, and
/// with a custom epilogue.
Result<std::vector<Plan>> groupBaseline(const Device& device, const Compiler& compiler,
                                        const Problem& problem);

}  // namespace ptxkit::gemm
