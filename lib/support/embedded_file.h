#pragma once

#include <span>
#include <string_view>

namespace ptxkit {

/// A file that the build put into the library with ptxkit_embed_files().
struct EmbeddedFile {
  std::string_view name;
  std::string_view bytes;
};

/// The bytes of the file called `name`; empty if there is none.
inline std::string_view embeddedBytes(std::span<const EmbeddedFile> files, std::string_view name) {
  for (const EmbeddedFile& file : files) {
    if (file.name == name) return file.bytes;
  }
  return {};
}

}  // namespace ptxkit
