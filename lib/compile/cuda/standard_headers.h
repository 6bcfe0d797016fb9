// NVRTC sees none of the host's headers, so ptxkit supplies the C ones that kernels often include.
//
// They are files in the last include folder. As in-memory headers they would come first, and hide a
// project's own "math.h" and the "cstdint" inside older releases of <cuda/std>.
#pragma once

#include <string>

namespace ptxkit::compile {

/// Leaves alone those that are there. NVRTC will name any that could not be written.
void writeStandardHeaders(const std::string& folder);

}  // namespace ptxkit::compile
