#pragma once

#include <sys/stat.h>

#include <array>
#include <cstdint>
#include <ctime>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

namespace ptxkit::compile {

/// Remembers what was worked out from each file for as long as the file stays the same.
template <class T>
class FileMemo {
 public:
  /// `study(path, status)` gives a T. The result is null if `path` is not a regular file.
  template <class Study>
  std::shared_ptr<const T> get(const std::string& path, Study study) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return nullptr;
    const Stamp stamp{static_cast<std::int64_t>(status.st_dev),
                      static_cast<std::int64_t>(status.st_ino),
                      status.st_size,
                      status.st_mtim.tv_sec,
                      status.st_mtim.tv_nsec,
                      status.st_ctim.tv_sec,
                      status.st_ctim.tv_nsec};
    {
      const std::scoped_lock lock(mutex_);
      const auto known = entries_.find(path);
      if (known != entries_.end() && known->second.stamp == stamp) return known->second.value;
    }
    // Timestamps are coarse, so a file written just now could change again and keep its own.
    const bool settled = std::time(nullptr) - status.st_ctim.tv_sec > kSettleSeconds;
    auto value = std::make_shared<const T>(study(path, status));
    if (settled) {
      const std::scoped_lock lock(mutex_);
      if (entries_.size() >= kMostEntries) entries_.clear();
      entries_[path] = {stamp, value};
    }
    return value;
  }

 private:
  static constexpr std::time_t kSettleSeconds = 2;
  static constexpr std::size_t kMostEntries = 8192;

  using Stamp = std::array<std::int64_t, 7>;
  struct Entry {
    Stamp stamp;
    std::shared_ptr<const T> value;
  };

  std::mutex mutex_;
  std::unordered_map<std::string, Entry> entries_;
};

}  // namespace ptxkit::compile
