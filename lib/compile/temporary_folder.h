#pragma once

#include <string>

namespace ptxkit::compile {

/// A private folder under TMPDIR, removed with its contents.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  /// Makes a folder inside it. Empty if this machine has no place for temporary files.
  std::string subfolder(const std::string& name) const;

 private:
  std::string path_;
};

}  // namespace ptxkit::compile
