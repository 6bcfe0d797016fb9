// What an Artifact holds: filled in by `compile`, read by `runtime`.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ptxkit/artifact.h"

namespace ptxkit::detail {

struct ParameterData {
  /// As far as the compile could tell: PTX often gives only a width, which is `Bytes`.
  enum class Kind : int { Bytes = 0, Integer = 1, Float = 2, Pointer = 3 };

  std::size_t offset = 0;
  std::size_t size = 0;
  Kind kind = Kind::Bytes;
};

struct KernelData {
  std::string name;
  std::string symbol;
  std::vector<ParameterData> parameters;
  /// From .reqntid and .maxntid; empty if the kernel has none.
  std::vector<int> requiredBlock;
  std::vector<int> maxBlock;
  std::optional<int> registers;
  std::optional<int> spillStoreBytes;
  std::optional<int> spillLoadBytes;
  std::optional<int> stackBytes;
  std::optional<int> staticSharedBytes;
};

struct StageTime {
  std::string stage;
  double seconds = 0;
};

struct ArtifactData {
  Target target{0};
  std::string ptx;
  std::string cubin;
  std::string fatbin;
  std::string llvm;
  std::vector<KernelData> kernels;
  /// Name in the source to symbol, for the globals whose two names differ.
  std::map<std::string, std::string> globalSymbols;
  std::vector<StageTime> stageTimes;
  std::vector<std::string> warnings;
  std::vector<std::string> notes;
  std::string log;
};

}  // namespace ptxkit::detail
