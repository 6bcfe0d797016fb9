#pragma once

#include <cstdint>
#include <ostream>

#include "ptxkit/result.h"

namespace ptxkit::gemm::cost_model {

enum class Kind {
  Mixed,
  /// A language model's layers in bf16, on a batch or a prompt.
  Layers,
  /// A deep k with few tiles, which must be split.
  Deep,
};

/// Verifies and times sm90 kernels on `problems` random problems, and writes each as it ends.
Result<void> gather(std::int64_t problems, std::int64_t seed, Kind kind, std::ostream& out);

}  // namespace ptxkit::gemm::cost_model
