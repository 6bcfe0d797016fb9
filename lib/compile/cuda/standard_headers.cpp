#include "compile/cuda/standard_headers.h"

#include <unistd.h>

#include <algorithm>

#include "support/embedded_file.h"
#include "support/text.h"

namespace ptxkit {
std::span<const EmbeddedFile> standardHeaderFiles();
}

namespace ptxkit::compile {

std::map<std::string, std::string> memoryHeaders(const Options& options) {
  std::map<std::string, std::string> headers = options.headers;
  const auto supply = [&](const std::string& name, std::string_view text) {
    const bool onDisk = std::ranges::any_of(options.includeFolders, [&](const std::string& folder) {
      return access(strFormat("{}/{}", folder, name).c_str(), F_OK) == 0;
    });
    if (!onDisk) headers.emplace(name, text);
  };
  // Those with no file are empty: NVRTC has their functions built in.
  for (const char* stem :
       {"stdint", "stddef", "limits", "float", "math", "assert", "stdio", "stdlib", "string"}) {
    const std::string name = strFormat("{}.h", stem);
    supply(name, embeddedBytes(standardHeaderFiles(), name));
    supply(strFormat("c{}", stem), strFormat("#include <{}>\n", name));
  }
  return headers;
}

}  // namespace ptxkit::compile
