// Reads versions out of text. Each function gives nothing for text that it does not understand.
#pragma once

#include <optional>
#include <string_view>

#include "ptxkit/version.h"

namespace ptxkit::discovery {

/// The 1.12.0 of "1.12.0.post1".
std::optional<Version> leadingVersion(std::string_view text);

/// version.txt: "CUDA Version 10.2.89".
std::optional<Version> parseVersionTxt(std::string_view text);

/// What `ptxas --version` and `nvcc --version` print: "..., release 12.4, V12.4.131".
std::optional<Version> parseToolBanner(std::string_view text);

/// CUDA_VERSION in cuda.h.
std::optional<Version> parseCudaHeader(std::string_view text);

/// <prefix>_MAJOR, _MINOR and _PATCH, or the variants that NVIDIA's libraries use.
std::optional<Version> parseVersionMacros(std::string_view text, std::string_view prefix);

/// The 12.4 of 12040.
Version unpackCudaVersion(int number);

struct LibraryName {
  std::string_view stem;
  /// Empty for libX.so.
  std::optional<Version> version;

  /// In any letter case. A `pattern` that ends in '*' is a prefix.
  bool hasStem(std::string_view pattern) const;
};

/// Reads lib<stem>.so and lib<stem>.so.<version>.
std::optional<LibraryName> parseLibraryName(std::string_view fileName);

}  // namespace ptxkit::discovery
