#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "discovery/catalog.h"
#include "discovery/folders.h"
#include "discovery/packages.h"

namespace ptxkit::discovery {

/// A root and those folders of its layout that exist. It need not hold any part of CUDA.
class Installation {
 public:
  Installation(Folders& folders, std::string root, const Layout& layout, std::string origin);

  const std::string& root() const { return root_; }
  /// The setting, variable or kind of place that led here.
  const std::string& origin() const { return origin_; }
  const std::vector<std::string>& foldersFor(FileKind kind) const;
  /// What the installers recorded here: the version files, then conda's and pip's records, the
  /// newest first. Read when first asked for.
  const std::vector<Package>& packages() const;

  /// Adds a folder that the layout does not name.
  void addFolder(FileKind kind, std::string folder);

 private:
  std::vector<Package> readPackages() const;

  Folders* folders_;
  std::string root_;
  const Layout* layout_;
  std::string origin_;
  std::map<FileKind, std::vector<std::string>> foldersByKind_;
  mutable std::optional<std::vector<Package>> packages_;
};

}  // namespace ptxkit::discovery
