#pragma once

#include <string>
#include <string_view>

#include "ptxkit/result.h"

namespace ptxkit::compile {

/// Writes the code after each stage to numbered files, such as "02-optimize.ll".
class StageDumps {
 public:
  /// With an empty `folder` it writes nothing.
  explicit StageDumps(std::string folder) : folder_(std::move(folder)) {}

  bool enabled() const { return !folder_.empty(); }
  void write(std::string_view stage, std::string_view extension, std::string_view code);
  /// The first failure to write, if any.
  const Result<void>& status() const { return status_; }

 private:
  std::string folder_;
  int count_ = 0;
  Result<void> status_;
};

}  // namespace ptxkit::compile
