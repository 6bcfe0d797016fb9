// What the public classes of toolkit.h hold.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "discovery/catalog.h"
#include "ptxkit/toolkit.h"

namespace ptxkit::detail {

struct LibraryDescriptionState {
  discovery::ComponentSpec spec;
};

struct DiscoveryOptionsState {
  std::string cudaHome;
  std::map<std::string, std::string> components;
  std::string sysroot;
  std::vector<std::string> sitePackages;
  std::vector<discovery::ComponentSpec> libraries;
};

struct SourcedVersion {
  Version number;
  /// The file or command that gave it.
  std::string source;
};

struct ComponentState {
  std::string name;
  std::string path;
  /// The setting, variable or kind of place that led to it.
  std::string origin;
  std::optional<SourcedVersion> version;
  std::optional<int> cudaMajor;
  /// The user asked for this very file, so it is not held against the toolkit.
  bool namedBySetting = false;
};

struct SearchStepState {
  std::string subject;
  std::string place;
  std::string outcome;
};

struct ToolkitState {
  struct Entry {
    discovery::ComponentSpec spec;
    Result<ComponentState> found;
  };

  /// The installation itself, under the name "cuda". Its path is empty if there is none.
  ComponentState cuda;
  std::vector<Entry> entries;
  std::vector<std::string> includeFolders;
  /// Where the loader looks for what a library needs, best first.
  std::vector<std::string> libraryFolders;
  std::vector<std::string> warnings;
  std::vector<SearchStepState> steps;

  const Entry* find(std::string_view name) const;
  /// Null unless that component was found.
  const ComponentState* chosen(std::string_view name) const;
};

}  // namespace ptxkit::detail
