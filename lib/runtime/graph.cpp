#include "runtime/graph.h"

#include "runtime/device_state.h"
#include "support/try.h"

namespace ptxkit::runtime {

using namespace vendor;

Result<Graph> Graph::capture(const Device& device, const Stream& stream,
                             const std::function<Result<void>()>& queue) {
  constexpr std::string_view kAction = "capture a graph";
  const Context& context = device.state().context;
  const Driver& driver = *context.driver;
  const ContextScope scope(context);

  PTXKIT_TRY(driver.check(
      driver.streamBeginCapture(stream.handle(), CU_STREAM_CAPTURE_MODE_THREAD_LOCAL), kAction));
  const Result<void> queued = queue();
  CUgraph graph = nullptr;
  const CUresult ended = driver.streamEndCapture(stream.handle(), &graph);
  const Handle owner = graph != nullptr ? own(context, graph, driver.graphDestroy) : nullptr;
  PTXKIT_TRY(queued);
  PTXKIT_TRY(driver.check(ended, kAction));

  std::size_t nodeCount = 0;
  PTXKIT_TRY(driver.check(driver.graphGetNodes(graph, nullptr, &nodeCount), kAction));
  CUgraphExec executable = nullptr;
  PTXKIT_TRY(driver.check(driver.graphInstantiateWithFlags(&executable, graph, 0), kAction));
  return Graph(context, own(context, executable, driver.graphExecDestroy), nodeCount);
}

Result<void> Graph::launch(const Stream& stream) const {
  const Driver& driver = *context_.driver;
  const ContextScope scope(context_);
  return driver.check(driver.graphLaunch(executable_.get(), stream.handle()), "launch a graph");
}

}  // namespace ptxkit::runtime
