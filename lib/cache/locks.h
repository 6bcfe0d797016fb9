// These locks only save repeated work. No result depends on one, so each may be gone without.
#pragma once

#include <chrono>
#include <string>

#include "support/files.h"

namespace ptxkit::cache {

/// Keeps out the threads of this process that give the same name.
class ThreadLock {
 public:
  explicit ThreadLock(std::string name);
  ~ThreadLock();
  ThreadLock(const ThreadLock&) = delete;
  ThreadLock& operator=(const ThreadLock&) = delete;

 private:
  std::string name_;
};

/// Keeps out other processes, on other hosts too. Take a ThreadLock first.
///
/// It is a POSIX record lock: NFS supports those, the kernel drops one when its holder dies, and,
/// unlike flock(), a forked child does not inherit it and keep it past that death.
class FileLock {
 public:
  FileLock() = default;
  /// Makes the file, which goes with the lock. It gives up, holding nothing, after `patience` or
  /// where files cannot be made or locked.
  FileLock(std::string path, unsigned mode, std::chrono::milliseconds patience);
  ~FileLock();
  FileLock(FileLock&&) = default;

 private:
  std::string path_;
  FileDescriptor file_;
};

}  // namespace ptxkit::cache
