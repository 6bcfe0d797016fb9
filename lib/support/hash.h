#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace ptxkit {

/// A 128-bit XXH3 hash. It guards against accident, not against a forger.
struct Digest {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  std::string toHex() const;
  friend auto operator<=>(const Digest&, const Digest&) = default;
};

Digest hashBytes(std::string_view bytes);

/// Hashes a sequence of fields. Where one ends counts: "ab", "c" differs from "a", "bc".
class Hasher {
 public:
  Hasher& add(std::string_view field);
  Hasher& add(std::int64_t number);
  Hasher& add(const Digest& digest);
  Digest finish() const { return hashBytes(fields_); }

 private:
  std::string fields_;
};

}  // namespace ptxkit
