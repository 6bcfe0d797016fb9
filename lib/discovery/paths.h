// Paths and single files. Nothing here throws or waits on a pipe that poses as a file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "support/files.h"

namespace ptxkit::discovery {

/// Device and inode, which are equal for every path to one file or folder.
using FileId = std::pair<std::uint64_t, std::uint64_t>;

std::string joinPath(std::string_view folder, std::string_view name);
std::string parentOf(std::string_view path);
std::string_view fileNameOf(std::string_view path);
/// Keeps symbolic links, unless ".." makes that impossible.
std::string absolutePath(const std::string& path);
/// With every link resolved; `path` itself if it leads nowhere.
std::string realPath(const std::string& path);

std::optional<FileId> folderId(const std::string& path);
/// True for a dangling link too.
bool entryExists(const std::string& path);

struct OpenFile {
  FileDescriptor descriptor;
  std::uint64_t size = 0;

  /// Fewer than `count` bytes if the file ends first.
  std::string read(std::uint64_t offset, std::size_t count) const;
};

/// Opens a regular file that is not empty. The error's message is a phrase: "is empty".
Result<OpenFile> openRegularFile(const std::string& path);
/// Up to `limit` bytes; none if the file cannot be read.
std::string readStart(const std::string& path, std::size_t limit);

/// Why a file is of no use, as a phrase that follows its path.
Error unusable(std::string phrase);

}  // namespace ptxkit::discovery
