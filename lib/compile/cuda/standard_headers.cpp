#include "compile/cuda/standard_headers.h"

#include <unistd.h>

#include "support/embedded_file.h"
#include "support/files.h"
#include "support/text.h"

namespace ptxkit {
std::span<const EmbeddedFile> standardHeaderFiles();
}

namespace ptxkit::compile {

void writeStandardHeaders(const std::string& folder) {
  // Those with no embedded file are empty: NVRTC has their functions built in.
  for (const char* stem :
       {"stdint", "stddef", "limits", "float", "math", "assert", "stdio", "stdlib", "string"}) {
    const std::string_view text = embeddedBytes(standardHeaderFiles(), strFormat("{}.h", stem));
    for (const std::string& path :
         {strFormat("{}/{}.h", folder, stem), strFormat("{}/c{}", folder, stem)}) {
      if (access(path.c_str(), F_OK) != 0 && !writeFileAtomically(path, text)) return;
    }
  }
}

}  // namespace ptxkit::compile
