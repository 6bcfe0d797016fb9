#include "compile/temporary_folder.h"

#include <cstdlib>
#include <filesystem>

namespace ptxkit::compile {

TemporaryFolder::TemporaryFolder() {
  const char* chosen = std::getenv("TMPDIR");
  for (const char* parent : {chosen, "/tmp", "/dev/shm"}) {
    if (parent == nullptr || parent[0] != '/') continue;
    path_ = std::string(parent) + "/ptxkit-XXXXXX";
    if (mkdtemp(path_.data()) != nullptr) return;
  }
  path_.clear();
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  if (!path_.empty()) std::filesystem::remove_all(path_, ignored);
}

std::string TemporaryFolder::subfolder(const std::string& name) const {
  if (path_.empty()) return {};
  const std::string folder = path_ + "/" + name;
  std::error_code failure;
  std::filesystem::create_directory(folder, failure);
  return failure ? "" : folder;
}

}  // namespace ptxkit::compile
