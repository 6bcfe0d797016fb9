#include "discovery/paths.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <system_error>

#include "support/text.h"

namespace ptxkit::discovery {

std::string joinPath(std::string_view folder, std::string_view name) {
  std::string path(folder);
  if (!path.ends_with('/')) path += '/';
  return path.append(name);
}

std::string parentOf(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  return slash == 0 || slash == std::string_view::npos ? "/" : std::string(path.substr(0, slash));
}

std::string_view fileNameOf(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string absolutePath(const std::string& path) {
  std::string result = path.starts_with('/') ? "/" : realPath(".");
  for (const std::string_view name : split(path, '/')) {
    if (name == "..") {
      result = parentOf(realPath(result));
    } else if (!name.empty() && name != ".") {
      result = joinPath(result, name);
    }
  }
  return result;
}

std::string realPath(const std::string& path) {
  std::array<char, PATH_MAX> resolved;
  return realpath(path.c_str(), resolved.data()) != nullptr ? resolved.data() : path;
}

std::optional<FileId> folderId(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISDIR(status.st_mode)) return std::nullopt;
  return FileId(status.st_dev, status.st_ino);
}

bool entryExists(const std::string& path) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0;
}

std::string OpenFile::read(std::uint64_t offset, std::size_t count) const {
  if (offset >= size) return {};
  std::string bytes(std::min<std::uint64_t>(count, size - offset), '\0');
  const ssize_t got = TEMP_FAILURE_RETRY(
      pread(descriptor.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset)));
  bytes.resize(std::max<ssize_t>(got, 0));
  return bytes;
}

Result<OpenFile> openRegularFile(const std::string& path) {
  FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0) {
    if (errno != ENOENT)
      return unusable("cannot be read: " + std::generic_category().message(errno));
    return unusable(entryExists(path) ? "is a dangling link" : "does not exist");
  }
  if (!S_ISREG(status.st_mode)) return unusable("is not a file");
  if (status.st_size == 0) return unusable("is empty");
  return OpenFile{std::move(file), static_cast<std::uint64_t>(status.st_size)};
}

std::string readStart(const std::string& path, std::size_t limit) {
  const Result<OpenFile> file = openRegularFile(path);
  return file ? file->read(0, limit) : std::string();
}

Error unusable(std::string phrase) {
  return {ErrorCode::ComponentUnusable, std::move(phrase), "install it again"};
}

}  // namespace ptxkit::discovery
