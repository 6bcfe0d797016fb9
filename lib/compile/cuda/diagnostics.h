// Turns NVRTC's log into errors and warnings.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "vendor/nvrtc.h"

namespace ptxkit::compile {

Error nvrtcError(const vendor::Nvrtc& nvrtc, vendor::Nvrtc::Status status, std::string log,
                 const Toolkit& toolkit);

std::vector<std::string> nvrtcWarnings(std::string_view log);

/// Whether the log says that a name expression names nothing in the program.
bool blamesExpression(std::string_view log, std::string_view expression);

}  // namespace ptxkit::compile
