#pragma once

#include <optional>

namespace ptxkit::passes {

/// An empty field leaves the module's own flags in force, and is strict where it has none.
struct FloatPolicy {
  std::optional<bool> flushDenormals;
  std::optional<bool> preciseDivision;
  std::optional<bool> preciseSqrt;
  std::optional<bool> contraction;
  /// Turns the empty fields to their fast setting, and uses libdevice's `fast_` functions.
  bool fastMath = false;
};

struct Settings {
  /// The compute capability times ten.
  int sm = 0;
  FloatPolicy floats;
};

}  // namespace ptxkit::passes
