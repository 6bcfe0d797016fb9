// Whether two things that were found can work together.
#pragma once

#include <string>

#include "discovery/state.h"

namespace ptxkit::discovery {

/// Compares as many numbers as both have, up to three.
bool sameRelease(const Version& a, const Version& b);

/// "the CUDA 12.4 toolkit at '/usr/local/cuda'"
std::string describeToolkit(const detail::ComponentState& cuda);

/// Refuses the file at `path`, which is for `cudaMajor` and not for the major of `cuda`.
Error otherMajorError(const ComponentSpec& spec, const std::string& path, int cudaMajor,
                      const detail::ComponentState& cuda);

}  // namespace ptxkit::discovery
