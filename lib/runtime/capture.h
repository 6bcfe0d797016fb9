// What work that is being captured into a graph needs to know and to keep.
#pragma once

#include <cstdint>
#include <memory>

#include "vendor/driver.h"

namespace ptxkit::runtime {

/// Quicker than Capture::of(). If the driver fails here, so does the work that is about to be
/// queued, and that gives the better message.
inline bool isCapturing(const vendor::Driver& driver, vendor::CUstream stream) {
  int status = vendor::CU_STREAM_CAPTURE_STATUS_NONE;
  if (stream != nullptr) driver.streamIsCapturing(stream, &status);
  return status == vendor::CU_STREAM_CAPTURE_STATUS_ACTIVE;
}

struct Capture {
  /// The capture that `stream` is in, if any. The stream's context must be current.
  static Capture of(const vendor::Driver& driver, vendor::CUstream stream);

  explicit operator bool() const { return graph != nullptr; }

  /// Unique in the process, and never 0 for a real capture.
  std::uint64_t id = 0;
  vendor::CUgraph graph = nullptr;
};

/// Holds `resource` until the captured graph, and each executable made from it, is destroyed and
/// has finished running. It is let go by the next releaseFinishedGraphs() after that.
Result<void> holdForGraph(const vendor::Driver& driver, const Capture& capture,
                          std::shared_ptr<const void> resource);

void releaseFinishedGraphs();

}  // namespace ptxkit::runtime
