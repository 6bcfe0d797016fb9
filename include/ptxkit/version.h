#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "ptxkit/export.h"

namespace ptxkit {

/// Up to four numbers, ordered as numbers. A missing one counts as zero: 12.4 equals 12.4.0.
class PTXKIT_API Version {
 public:
  constexpr Version() = default;
  constexpr explicit Version(int first) : parts_{first}, count_(1) {}
  constexpr Version(int first, int second) : parts_{first, second}, count_(2) {}
  constexpr Version(int first, int second, int third) : parts_{first, second, third}, count_(3) {}

  /// Reads "12", "12.4", "12.4.131" or "12.4.5.8", and nothing else.
  static std::optional<Version> parse(std::string_view text);

  // Not major() and minor(), which <sys/sysmacros.h> defines as macros.
  constexpr int majorNumber() const { return parts_[0]; }
  constexpr int minorNumber() const { return parts_[1]; }
  constexpr int patchNumber() const { return parts_[2]; }
  /// How many numbers were given.
  constexpr int partCount() const { return count_; }
  std::string toString() const;

  friend bool operator==(const Version& a, const Version& b) { return a.parts_ == b.parts_; }
  friend bool operator!=(const Version& a, const Version& b) { return a.parts_ != b.parts_; }
  friend bool operator<(const Version& a, const Version& b) { return a.parts_ < b.parts_; }
  friend bool operator>(const Version& a, const Version& b) { return a.parts_ > b.parts_; }
  friend bool operator<=(const Version& a, const Version& b) { return a.parts_ <= b.parts_; }
  friend bool operator>=(const Version& a, const Version& b) { return a.parts_ >= b.parts_; }

 private:
  std::array<int, 4> parts_{};
  int count_ = 1;
};

/// The version of ptxkit itself.
PTXKIT_API Version libraryVersion();

}  // namespace ptxkit
