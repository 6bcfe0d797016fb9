// Finds the version of an installation or a component, from whichever source exists.
#pragma once

#include <optional>
#include <string>

#include "discovery/elf.h"
#include "discovery/installation.h"
#include "discovery/search.h"

namespace ptxkit::discovery {

using detail::SourcedVersion;

enum class Subprocess { Allowed, Forbidden };

std::optional<SourcedVersion> installationVersion(Search& search, const Installation& installation,
                                                  Subprocess subprocess);

/// `owner` is null for a file that belongs to no installation.
std::optional<SourcedVersion> componentVersion(Search& search, const ComponentSpec& spec,
                                               const std::string& path, const ElfLibrary& elf,
                                               const Installation* owner);

/// The CUDA major that an add-on library was built for, if anything tells.
std::optional<int> builtForCudaMajor(const ComponentSpec& spec, const std::string& path,
                                     const ElfLibrary& elf, const Installation* owner);

}  // namespace ptxkit::discovery
