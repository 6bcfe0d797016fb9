// Which architecture and PTX version to generate for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ptxkit/result.h"
#include "ptxkit/target.h"
#include "ptxkit/version.h"

namespace ptxkit::codegen {

struct Architecture {
  Target target{0};
  /// Ten times the version: 87 for PTX 8.7.
  int ptx = 0;
};

/// The highest PTX version within `maxPtx`, and `wanted` or, if that is too new, the nearest
/// architecture whose PTX it can run. Adds the choice and its reason to `notes`.
Result<Architecture> chooseArchitecture(Target wanted, std::optional<Version> maxPtx,
                                        std::vector<std::string>& notes);

/// "8.7" for 87.
std::string ptxName(int ptx);

}  // namespace ptxkit::codegen
