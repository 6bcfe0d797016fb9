// Where tests find their inputs and put their files.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ptxkit::test {

/// A path in the checkout. The variable PTXKIT_SOURCE_DIR moves it, for tests run elsewhere.
std::string sourcePath(std::string_view relative);

/// A path in the build folder that holds this test, such as "bin/ptx-compile".
std::string buildPath(std::string_view relative);

/// An empty folder that is removed with its contents.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  const std::string& path() const { return path_; }
  std::string path(std::string_view relative) const;
  /// Makes the file and its folders, and returns its path.
  std::string write(std::string_view relative, std::string_view bytes) const;

 private:
  std::string path_;
  int owner_;
};

/// Sets, or with no value removes, an environment variable until the end of the scope.
class ScopedVariable {
 public:
  ScopedVariable(std::string name, const std::optional<std::string>& value);
  ~ScopedVariable();
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;

 private:
  std::string name_;
  std::optional<std::string> before_;
};

}  // namespace ptxkit::test
