// NVRTC sees none of the host's headers, so ptxkit supplies the C ones that kernels often include.
#pragma once

#include <map>
#include <string>

#include "compile/job.h"

namespace ptxkit::compile {

/// The options' in-memory headers, and the standard ones that they and their folders lack.
std::map<std::string, std::string> memoryHeaders(const Options& options);

}  // namespace ptxkit::compile
