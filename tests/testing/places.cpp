#include "testing/places.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <stdexcept>

#include "support/files.h"

namespace ptxkit::test {
namespace fs = std::filesystem;

namespace {
void assignVariable(const std::string& name, const std::optional<std::string>& value) {
  if (value) {
    setenv(name.c_str(), value->c_str(), 1);
  } else {
    unsetenv(name.c_str());
  }
}
}  // namespace

std::string sourcePath(std::string_view relative) {
  const char* moved = std::getenv("PTXKIT_SOURCE_DIR");
  return fs::path(moved != nullptr ? moved : PTXKIT_SOURCE_DIR) / relative;
}

std::string buildPath(std::string_view relative) {
  return fs::read_symlink("/proc/self/exe").parent_path().parent_path() / relative;
}

ScratchFolder::ScratchFolder()
    : path_(fs::temp_directory_path() / "ptxkit-test-XXXXXX"), owner_(getpid()) {
  if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make " + path_);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  if (getpid() == owner_) fs::remove_all(path_, ignored);
}

std::string ScratchFolder::path(std::string_view relative) const {
  return fs::path(path_) / relative;
}

std::string ScratchFolder::write(std::string_view relative, std::string_view bytes) const {
  std::string file = path(relative);
  fs::create_directories(fs::path(file).parent_path());
  writeFileAtomically(file, bytes).value();
  return file;
}

ScopedVariable::ScopedVariable(std::string name, const std::optional<std::string>& value)
    : name_(std::move(name)) {
  if (const char* before = std::getenv(name_.c_str())) before_ = before;
  assignVariable(name_, value);
}

ScopedVariable::~ScopedVariable() { assignVariable(name_, before_); }

}  // namespace ptxkit::test
