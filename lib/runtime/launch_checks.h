// What is checked before a launch reaches the driver, which would say only "invalid argument" and
// would invalidate a capture in doing so. No check allocates unless it fails.
#pragma once

#include <span>

#include "runtime/kernel_state.h"

namespace ptxkit::runtime {

Result<void> checkArguments(const detail::KernelState& kernel,
                            std::span<const KernelArgument> arguments);
Result<void> checkSharedBytes(const detail::KernelState& kernel, std::size_t bytes);
/// Grid, block, cluster, shared memory, and the features that the GPU and the driver must have.
Result<void> checkConfig(const detail::KernelState& kernel,
                         const detail::LaunchConfigState& config);

}  // namespace ptxkit::runtime
