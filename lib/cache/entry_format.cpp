#include "cache/entry_format.h"

#include <cstdint>

#include "support/archive.h"

namespace ptxkit::cache {
namespace {

constexpr std::uint64_t kFormatVersion = 1;
constexpr std::size_t kHeaderBytes = 56;

std::string headerFor(const Digest& key, std::string_view payload) {
  const Digest checksum = hashBytes(payload);
  ArchiveWriter numbers;
  numbers(kFormatVersion, key.high, key.low, checksum.high, checksum.low, payload.size());
  return "PTXKITCE" + numbers.bytes;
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
