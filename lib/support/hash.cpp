#include "support/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "support/text.h"

namespace ptxkit {

std::string Digest::toHex() const { return strFormat("{:016x}{:016x}", high, low); }

Digest hashBytes(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.high64, hash.low64};
}

Hasher& Hasher::add(std::string_view field) {
  constexpr std::size_t kLongestCopied = 64;
  add(static_cast<std::int64_t>(field.size()));
  if (field.size() > kLongestCopied) return add(hashBytes(field));
  fields_ += field;
  return *this;
}

Hasher& Hasher::add(std::int64_t number) {
  fields_.append(reinterpret_cast<const char*>(&number), sizeof number);
  return *this;
}

Hasher& Hasher::add(const Digest& digest) {
  return add(static_cast<std::int64_t>(digest.high)).add(static_cast<std::int64_t>(digest.low));
}

}  // namespace ptxkit
