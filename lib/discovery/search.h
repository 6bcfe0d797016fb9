// What the steps of one discovery share.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "discovery/folders.h"
#include "discovery/state.h"

namespace ptxkit::discovery {

struct Search {
  const detail::DiscoveryOptionsState& options;
  detail::ToolkitState& result;
  Folders folders;
  /// What each program answered to --version, so that none runs twice.
  std::map<std::string, std::optional<Version>> programVersions;

  /// The folder that built-in locations are relative to.
  std::string sysroot() const;
  void note(std::string_view subject, std::string place, std::string outcome);
  void warn(std::string warning);
  /// `fault` is what is wrong with the variable's folder, if that exists.
  void warnOfStaleVariable(const std::string& name, std::string_view fault);
};

/// Empty if the variable is unset, and in a set-user-ID program.
std::string variable(std::string_view name);

/// The absolute form of each entry of a list such as PATH. Empty entries are left out.
std::vector<std::string> splitFolderList(std::string_view list);

}  // namespace ptxkit::discovery
