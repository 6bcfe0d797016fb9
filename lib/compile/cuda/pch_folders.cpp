#include "compile/cuda/pch_folders.h"

#include <cstdlib>
#include <filesystem>

namespace ptxkit::compile {

PchFolders::~PchFolders() {
  std::error_code ignored;
  if (!root_.empty()) std::filesystem::remove_all(root_, ignored);
}

std::string PchFolders::folderFor(const Digest& headers) {
  const std::scoped_lock lock(mutex_);
  std::error_code failure;
  if (root_.empty()) {
    std::string pattern = std::filesystem::temp_directory_path(failure) / "ptxkit-pch-XXXXXX";
    if (failure || mkdtemp(pattern.data()) == nullptr) return {};
    root_ = pattern;
  }
  const std::string folder = root_ + "/" + headers.toHex();
  std::filesystem::create_directory(folder, failure);
  return failure ? "" : folder;
}

}  // namespace ptxkit::compile
