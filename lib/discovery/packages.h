// What installers record about their packages: version.json, conda-meta and dist-info.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ptxkit/version.h"

namespace ptxkit::discovery {

struct Package {
  std::string name;
  Version version;
  /// From a wheel's name, as in nvidia-cudnn-cu12.
  std::optional<int> cudaMajor;
  /// The file or folder that records it.
  std::string record;
};

/// One name for every installer's: "cublas" for libcublas and for nvidia-cublas-cu12.
std::string normalPackageName(std::string_view name);

/// Reads the name of a record: <name>-<version>.dist-info or <name>-<version>-<build>.json.
std::optional<Package> parsePackageRecordName(std::string_view fileName);

/// The entries of version.json that are whole. The toolkit's own is called "cuda".
std::vector<Package> parseVersionJson(std::string_view text);

/// The one CUDA major that the dependencies in a conda-meta record allow.
std::optional<int> parseCondaCudaMajor(std::string_view text);

}  // namespace ptxkit::discovery
