// Fits the architecture that was asked for to those that a tool accepts.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "ptxkit/target.h"
#include "ptxkit/version.h"

namespace ptxkit::compile {

/// `wanted` if `tool` accepts it; for a newer GPU, the nearest target whose PTX that GPU runs.
/// Unsupported if the tool has dropped `wanted`, UnknownTarget if no such GPU can exist.
Result<Target> nearestTarget(Target wanted, std::span<const Target> accepted,
                             std::string_view tool);

/// Whether machine code made for `target` runs on the GPU that `gpu` names.
bool cubinRunsOn(Target target, Target gpu);

/// Adds `sm`, and the suffixed forms of it that exist in PTX up to version `ptx`.
void addVariants(int sm, Version ptx, std::vector<Target>& targets);

/// The PTX version of a CUDA release, for the tools that cannot be asked.
Version ptxVersionOf(Version cuda);

}  // namespace ptxkit::compile
