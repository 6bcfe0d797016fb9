#include "compile/stage_dumps.h"

#include <filesystem>

#include "support/files.h"
#include "support/text.h"

namespace ptxkit::compile {

void StageDumps::write(std::string_view stage, std::string_view extension, std::string_view code) {
  if (!enabled() || !status_) return;
  std::error_code failure;
  std::filesystem::create_directories(folder_, failure);
  const std::string path = strFormat("{}/{:02}-{}.{}", folder_, ++count_, stage, extension);
  status_ = failure ? fileError("make", folder_, failure.value()) : writeFileAtomically(path, code);
}

}  // namespace ptxkit::compile
