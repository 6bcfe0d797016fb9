// ptx-gemm's command line.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ptx-gemm/problem_options.h"

namespace ptxkit::tool {

inline constexpr const char* kProgram = "ptx-gemm";

struct GemmToolOptions {
  std::string shapesFile, groupsFile;
  std::vector<std::string> shapes, groups, names;
  ProblemOptions problem;
  std::string customEpilogueFile;

  std::vector<std::string> kernels;
  /// For each launch setting: no value, one for all kernels, or one for each.
  std::map<std::string, std::vector<std::string>> launchSettings;

  bool noJit = false, noCublasLt = false, tune = false, remember = false;
  bool verifyOnly = false, burst = false, sustained = false, list = false;
  std::optional<int> candidates, samples;
  std::optional<double> sampleMilliseconds;
  std::int64_t maxM = 0;
  std::uint64_t seed = 1;
  int device = 0;
  std::string cudaHome;

  std::string jsonFile, htmlFile, fromJsonFile;
  int verbosity = 0;
  bool quiet = false;
};

/// Gives the exit status if the program is finished.
std::optional<int> parseOptions(std::vector<std::string> arguments, GemmToolOptions& options);

}  // namespace ptxkit::tool
