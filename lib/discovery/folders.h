#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "discovery/layouts.h"
#include "discovery/paths.h"

namespace ptxkit::discovery {

/// Asks the file system about each folder once, since the searches for all components cross the
/// same ones.
class Folders {
 public:
  /// Empty if `path` is not a folder.
  std::optional<FileId> id(const std::string& path);
  /// In no order; empty if `folder` cannot be read.
  const std::vector<std::string>& names(const std::string& folder);

  /// The names in `folder` that match `pattern`, which holds one '*' (any text) or one '#' (a
  /// version). The highest version comes first, then the alphabet decides.
  std::vector<std::string> matching(const std::string& folder, std::string_view pattern);

  /// The folders below `root` that `pattern` names. Its pieces are names, patterns as above, ".."
  /// and "{root}", the name of the root once links are resolved.
  std::vector<std::string> expand(const std::string& root, std::string_view pattern);
  /// The same for several patterns, giving each folder once.
  std::vector<std::string> expandAll(const std::string& root, Patterns patterns);

 private:
  const std::string& resolved(const std::string& path);

  std::unordered_map<std::string, std::optional<FileId>> ids_;
  std::map<FileId, std::vector<std::string>> listings_;
  std::map<std::string, std::string> resolved_;
};

}  // namespace ptxkit::discovery
