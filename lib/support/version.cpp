#include "ptxkit/version.h"

#include <limits>

#include "support/text.h"

namespace ptxkit {

std::optional<Version> Version::parse(std::string_view text) {
  Version version;
  const std::vector<std::string_view> pieces = split(text, '.');
  if (pieces.size() > version.parts_.size()) return std::nullopt;
  version.count_ = 0;
  for (const std::string_view piece : pieces) {
    const std::optional<std::int64_t> number = parseInteger(piece);
    if (!number || piece.front() == '-' || *number > std::numeric_limits<int>::max()) {
      return std::nullopt;
    }
    version.parts_[version.count_++] = static_cast<int>(*number);
  }
  return version;
}

std::string Version::toString() const {
  std::string text = std::to_string(parts_[0]);
  for (int index = 1; index < count_; ++index) text += "." + std::to_string(parts_[index]);
  return text;
}

Version libraryVersion() { return *Version::parse(PTXKIT_VERSION); }

}  // namespace ptxkit
