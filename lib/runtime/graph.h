#pragma once

#include <cstddef>
#include <functional>

#include "ptxkit/stream.h"
#include "runtime/context.h"

namespace ptxkit::runtime {

/// Work captured from a stream, ready to launch. Copies share one graph.
class Graph {
 public:
  /// Captures what `queue` puts on `stream`, which cannot be the default one. If `queue` fails, the
  /// capture is ended and its error returned.
  static Result<Graph> capture(const Device& device, const Stream& stream,
                               const std::function<Result<void>()>& queue);

  Result<void> launch(const Stream& stream) const;
  std::size_t nodeCount() const { return nodeCount_; }

 private:
  Graph(Context context, Handle executable, std::size_t nodeCount)
      : context_(context), executable_(std::move(executable)), nodeCount_(nodeCount) {}

  Context context_;
  Handle executable_;
  std::size_t nodeCount_;
};

}  // namespace ptxkit::runtime
