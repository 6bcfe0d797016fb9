#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "ptxkit/result.h"

namespace ptxkit {

/// Closes its descriptor when it goes.
class FileDescriptor {
 public:
  explicit FileDescriptor(int descriptor = -1) : descriptor_(descriptor) {}
  FileDescriptor(FileDescriptor&& other) noexcept
      : descriptor_(std::exchange(other.descriptor_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~FileDescriptor() { close(); }

  int get() const { return descriptor_; }
  explicit operator bool() const { return descriptor_ >= 0; }
  /// False, with errno set, if data written earlier was lost.
  bool close();
  void keepOpen() { descriptor_ = -1; }

 private:
  int descriptor_;
};

/// "cannot `action` '`path`': ...", with the remedy that fits `errorNumber`.
Error fileError(std::string_view action, std::string_view path, int errorNumber);

inline constexpr std::size_t kDefaultReadLimit = std::size_t{1} << 30;

Result<std::string> readFile(const std::string& path, std::size_t limit = kDefaultReadLimit);
/// Reads to the end of an open file or pipe, which messages call `name`.
Result<std::string> readAll(int descriptor, std::string_view name,
                            std::size_t limit = kDefaultReadLimit);
Result<void> writeAll(int descriptor, std::string_view name, std::string_view bytes);

/// Makes its parents too. One that exists is no error.
Result<void> makeFolder(const std::string& folder);

/// Readers see the old file or the whole new one. A device or pipe is written in place, and a
/// link to an existing file is followed. `mode` is for a new file, before the umask.
Result<void> writeFileAtomically(const std::string& path, std::string_view bytes,
                                 unsigned mode = 0666);

}  // namespace ptxkit
