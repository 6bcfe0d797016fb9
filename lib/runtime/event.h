#pragma once

#include "ptxkit/stream.h"
#include "runtime/context.h"

namespace ptxkit::runtime {

/// A timed point in a stream. Copies share one event.
class Event {
 public:
  static Result<Event> create(const Device& device);

  /// In a capture this adds a node, so that each launch of the graph records the event.
  Result<void> record(const Stream& stream) const;
  /// Waits for this event, and gives the GPU's time from `start` to it.
  Result<double> secondsSince(const Event& start) const;

 private:
  Event(Context context, Handle handle) : context_(context), handle_(std::move(handle)) {}

  Context context_;
  Handle handle_;
};

}  // namespace ptxkit::runtime
