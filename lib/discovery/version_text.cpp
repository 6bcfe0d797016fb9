#include "discovery/version_text.h"

#include <string>

#include "support/text.h"

namespace ptxkit::discovery {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;
constexpr int kMostParts = 4;

std::optional<Version> versionAfter(std::string_view text, std::string_view marker) {
  for (std::size_t at = text.find(marker); at != kNowhere; at = text.find(marker, at + 1)) {
    const std::optional<Version> version = leadingVersion(text.substr(at + marker.size()));
    if (version && version->partCount() > 1) return version;
  }
  return std::nullopt;
}

/// The number in the first line of the form `#define name number`.
std::optional<int> definedNumber(std::string_view text, std::string_view name) {
  for (std::size_t at = text.find(name); at != kNowhere; at = text.find(name, at + 1)) {
    const std::size_t lineStart = text.rfind('\n', at) + 1;
    const std::string_view before = trim(text.substr(lineStart, at - lineStart));
    if (!before.starts_with('#') || trim(before.substr(1)) != "define") continue;
    const std::string_view after = text.substr(at + name.size());
    const std::size_t value = after.find_first_not_of(" \t(");
    if (value == 0 || value == kNowhere) continue;
    if (const std::optional<Version> number = leadingVersion(after.substr(value))) {
      return number->majorNumber();
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Version> leadingVersion(std::string_view text) {
  const auto digitAt = [text](std::size_t at) {
    return at < text.size() && text[at] >= '0' && text[at] <= '9';
  };
  std::size_t end = 0;
  for (int part = 0; part < kMostParts; ++part) {
    if (part > 0 && !(digitAt(end + 1) && text[end] == '.')) break;
    if (part > 0) ++end;
    while (digitAt(end)) ++end;
    if (end == 0) return std::nullopt;
  }
  return Version::parse(text.substr(0, end));
}

std::optional<Version> parseVersionTxt(std::string_view text) {
  return versionAfter(decodeText(text), "CUDA Version ");
}

std::optional<Version> parseToolBanner(std::string_view text) {
  const std::optional<Version> full = versionAfter(text, ", V");
  return full ? full : versionAfter(text, "release ");
}

std::optional<Version> parseCudaHeader(std::string_view text) {
  const std::optional<int> number = definedNumber(text, "CUDA_VERSION");
  if (!number || *number < 1000) return std::nullopt;
  return unpackCudaVersion(*number);
}

std::optional<Version> parseVersionMacros(std::string_view text, std::string_view prefix) {
  for (const char* infix : {"_", "_VER_"}) {
    const std::string start = std::string(prefix) + infix;
    const std::optional<int> first = definedNumber(text, start + "MAJOR");
    const std::optional<int> second = definedNumber(text, start + "MINOR");
    if (!first || !second) continue;
    std::optional<int> third = definedNumber(text, start + "PATCH");
    if (!third) third = definedNumber(text, start + "PATCHLEVEL");
    return third ? Version(*first, *second, *third) : Version(*first, *second);
  }
  return std::nullopt;
}

Version unpackCudaVersion(int number) { return {number / 1000, number % 1000 / 10}; }

bool LibraryName::hasStem(std::string_view pattern) const {
  if (pattern.ends_with('*')) {
    pattern.remove_suffix(1);
    return toLower(stem).starts_with(toLower(pattern));
  }
  return stem.size() == pattern.size() && toLower(stem) == toLower(pattern);
}

std::optional<LibraryName> parseLibraryName(std::string_view fileName) {
  constexpr std::size_t kPrefix = 3;
  const std::size_t suffix = fileName.rfind(".so");
  if (suffix == kNowhere || suffix <= kPrefix || toLower(fileName.substr(0, kPrefix)) != "lib") {
    return std::nullopt;
  }
  LibraryName name{fileName.substr(kPrefix, suffix - kPrefix), std::nullopt};
  const std::string_view rest = fileName.substr(suffix + 3);
  if (rest.empty()) return name;
  if (rest.front() == '.') name.version = Version::parse(rest.substr(1));
  return name.version ? std::optional(name) : std::nullopt;
}

}  // namespace ptxkit::discovery
