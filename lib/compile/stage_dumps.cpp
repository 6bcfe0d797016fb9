#include "compile/stage_dumps.h"

#include "support/files.h"
#include "support/text.h"

namespace ptxkit::compile {

void StageDumps::write(std::string_view stage, std::string_view extension, std::string_view code) {
  if (!enabled() || !status_) return;
  status_ = makeFolder(folder_);
  const std::string path = strFormat("{}/{:02}-{}.{}", folder_, ++count_, stage, extension);
  if (status_) status_ = writeFileAtomically(path, code);
}

}  // namespace ptxkit::compile
