#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace ptxkit::cache {

/// PTXKIT_CACHE_DIR, else XDG_CACHE_HOME/ptxkit, else ~/.cache/ptxkit. Empty if none is set.
std::string defaultFolder();

struct Settings {
  /// Made when first written to. Empty means that nothing is kept on disk.
  std::string folder = defaultFolder();
  std::uint64_t maxDiskBytes = std::uint64_t{2} << 30;
  /// A value counts as its encoded size. 0 keeps nothing in memory.
  std::uint64_t maxMemoryBytes = std::uint64_t{128} << 20;
  /// Files are made as the umask allows, and other users' entries are trusted. Otherwise files are
  /// private, and only the user's own entries and root's are read.
  bool sharedBetweenUsers = false;
  /// How long to wait for a live process that is making the same value, before making it too.
  std::chrono::milliseconds patience = std::chrono::minutes(5);
};

}  // namespace ptxkit::cache
