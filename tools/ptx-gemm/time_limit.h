// A limit on the first run of a user's kernel, which may never end.
#pragma once

#include <functional>
#include <string>

#include "ptxkit/gemm_comparison.h"

namespace ptxkit::tool {

/// `run`, but its first call, which a comparison makes outside any capture, waits for the kernel.
/// If that takes too long, `giveUp` must end the process: nothing else stops a running kernel.
GemmRun withTimeLimit(GemmRun run, const std::string& name, const GemmProblem& problem,
                      std::function<void(const Error&)> giveUp);

}  // namespace ptxkit::tool
