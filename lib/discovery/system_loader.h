// What the system's dynamic loader has loaded, and where it would look.
#pragma once

#include <string>
#include <vector>

#include "discovery/installations.h"

namespace ptxkit::discovery {

struct SystemLoader {
  /// The libraries that the host has loaded.
  std::vector<std::string> loaded;
  /// From LD_LIBRARY_PATH.
  std::vector<Place> environment;
  /// From ld.so.conf, then the folders in which systems and containers keep libraries.
  std::vector<Place> system;
};

SystemLoader surveySystemLoader(Search& search);

/// The path of each library in this process.
std::vector<std::string> loadedLibraries();

/// Says that ptxkit, not the host, is loading `path`. Otherwise what one Toolkit loaded would
/// decide what the next one finds.
void markAsOwnLoad(const std::string& path);

/// The release of the running kernel module.
std::optional<Version> kernelDriverVersion(const Search& search);

}  // namespace ptxkit::discovery
