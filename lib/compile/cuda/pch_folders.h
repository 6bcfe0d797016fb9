#pragma once

#include <mutex>
#include <string>

#include "support/hash.h"

namespace ptxkit::compile {

/// Temporary folders for NVRTC's precompiled headers, which serve only the process that made them.
class PchFolders {
 public:
  PchFolders() = default;
  ~PchFolders();

  /// One for each state of the headers, as NVRTC does not notice every edit. Empty if none can be
  /// made, which only costs time.
  std::string folderFor(const Digest& headers);

 private:
  std::mutex mutex_;
  std::string root_;
};

}  // namespace ptxkit::compile
