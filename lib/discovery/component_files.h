// Which files in a folder could be a component, and whether each is fit to use.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "discovery/catalog.h"
#include "discovery/elf.h"
#include "discovery/folders.h"
#include "ptxkit/target.h"

namespace ptxkit::discovery {

/// Paths, best first. For headers, `folder` itself if it holds them.
std::vector<std::string> filesOf(const ComponentSpec& spec, const std::string& folder,
                                 Folders& folders);

/// SONAMEs, the newest first, then longer names, which an upgrade may have left behind, then
/// libX.so.
std::vector<std::string> librariesNamed(std::string_view stem, const std::string& folder,
                                        Folders& folders);

/// Fails with a phrase, such as "is empty". The value is empty except for a library.
Result<ElfLibrary> inspect(FileKind kind, const std::string& path);

/// Whether `path` is, or leads to, one of the empty libraries that NVIDIA ships for linking.
bool isStub(const std::string& path);

/// `libdevice`, or the file beside it for `target` if it is one of CUDA 8's four.
std::string libdeviceFor(const std::string& libdevice, Target target);

}  // namespace ptxkit::discovery
