#include "cache/entry_format.h"

#include <cstdint>

namespace ptxkit::cache {
namespace {

constexpr std::uint64_t kFormatVersion = 1;
constexpr std::size_t kHeaderBytes = 56;

std::string headerFor(const Digest& key, std::string_view payload) {
  const Digest checksum = hashBytes(payload);
  std::string header = "PTXKITCE";
  for (const std::uint64_t number : {kFormatVersion, key.high, key.low, checksum.high, checksum.low,
                                     std::uint64_t{payload.size()}}) {
    for (int shift = 0; shift < 64; shift += 8) header += static_cast<char>(number >> shift);
  }
  return header;
}

}  // namespace

std::string packEntry(const Digest& key, std::string_view payload) {
  return headerFor(key, payload).append(payload);
}

std::optional<std::string> unpackEntry(const Digest& key, std::string file) {
  if (file.size() < kHeaderBytes) return std::nullopt;
  if (!file.starts_with(headerFor(key, std::string_view(file).substr(kHeaderBytes)))) {
    return std::nullopt;
  }
  file.erase(0, kHeaderBytes);
  return file;
}

}  // namespace ptxkit::cache
