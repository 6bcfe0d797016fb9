// The winners of tuning, one small file each, so that processes never write over each other.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "ptxkit/gemm.h"

namespace ptxkit::gemm {

/// All that a winner depends on: the GPU, the libraries' versions, the problem and who competed.
using TuningKey = std::map<std::string, std::string>;

struct Winner {
  GemmBackend backend = GemmBackend::Jit;
  std::string description;
  double microseconds = 0;
};

/// A folder inside the compiler's cache folder; empty if it has none.
std::string defaultRecordFolder(const Compiler& compiler);

class TuningRecords {
 public:
  /// With an empty folder, nothing is found and storing is an error.
  explicit TuningRecords(std::string folder) : folder_(std::move(folder)) {}

  /// Empty also if the record is damaged or comes from a later release.
  std::optional<Winner> find(const TuningKey& key) const;
  Result<void> store(const TuningKey& key, const Winner& winner) const;

  std::string pathOf(const TuningKey& key) const;

 private:
  std::string folder_;
};

}  // namespace ptxkit::gemm
