// The file that holds one entry. Numbers are little-endian, and a digest has its high half first.
//
//   0  "PTXKITCE"      16  the key, 16 bytes            48  the payload's size, 8 bytes
//   8  the version, 8  32  the payload's XXH3, 16       56  the payload
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "support/hash.h"

namespace ptxkit::cache {

std::string packEntry(const Digest& key, std::string_view payload);

/// The payload, unless the file is damaged, is for another key or has another version.
std::optional<std::string> unpackEntry(const Digest& key, std::string file);

}  // namespace ptxkit::cache
