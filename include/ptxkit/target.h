#pragma once

#include <string>
#include <string_view>

#include "ptxkit/result.h"

namespace ptxkit {

/// A GPU architecture, such as sm_80, sm_90a or sm_100f. There is no list of known ones here: the
/// compiler decides what it can generate.
class PTXKIT_API Target {
 public:
  /// Which GPUs the code may run on.
  enum class Variant : char {
    Portable = '\0',  ///< This architecture and, as PTX, every later one.
    Family = 'f',     ///< Later members of this architecture's family.
    Specific = 'a',   ///< This architecture alone, with all of its instructions.
  };

  constexpr explicit Target(int sm, Variant variant = Variant::Portable)
      : sm_(sm), variant_(variant) {}

  /// Reads "sm_90a", "compute_90a", "sm90a", "90a" or "9.0a", in either letter case.
  static Result<Target> parse(std::string_view text);

  /// The compute capability times ten: 90 for sm_90a.
  constexpr int sm() const { return sm_; }
  constexpr Variant variant() const { return variant_; }
  std::string toString() const;

  friend constexpr bool operator==(Target a, Target b) {
    return a.sm_ == b.sm_ && a.variant_ == b.variant_;
  }
  friend constexpr bool operator!=(Target a, Target b) { return !(a == b); }

 private:
  int sm_;
  Variant variant_;
};

}  // namespace ptxkit
