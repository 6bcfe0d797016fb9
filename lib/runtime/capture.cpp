#include "runtime/capture.h"

#include <atomic>
#include <utility>

namespace ptxkit::runtime {

using namespace vendor;

namespace {

struct Holding {
  std::shared_ptr<const void> resource;
  Holding* next = nullptr;
};

/// The driver reports a graph's end on a thread of its own, where no driver call is allowed, so the
/// resources wait in this list for one of the host's threads.
std::atomic<Holding*> finished{nullptr};

void onGraphDestroyed(void* data) {
  auto* holding = static_cast<Holding*>(data);
  holding->next = finished.load();
  while (!finished.compare_exchange_weak(holding->next, holding)) {
  }
}

}  // namespace

Capture Capture::of(const Driver& driver, CUstream stream) {
  if (!isCapturing(driver, stream)) return {};
  int status = CU_STREAM_CAPTURE_STATUS_NONE;
  Capture capture;
  driver.streamGetCaptureInfo(stream, &status, &capture.id, &capture.graph, nullptr, nullptr);
  if (status != CU_STREAM_CAPTURE_STATUS_ACTIVE) return {};
  ++capture.id;
  return capture;
}

Result<void> holdForGraph(const Driver& driver, const Capture& capture,
                          std::shared_ptr<const void> resource) {
  auto* holding = new Holding{std::move(resource)};
  CUuserObject object = nullptr;
  CUresult status = driver.userObjectCreate(&object, holding, onGraphDestroyed, 1,
                                            CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
  if (status == CUDA_SUCCESS) {
    status = driver.graphRetainUserObject(capture.graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE);
    if (status != CUDA_SUCCESS) driver.userObjectRelease(object, 1);
  } else {
    delete holding;
  }
  return driver.check(status, "attach a resource to the captured graph");
}

void releaseFinishedGraphs() {
  for (Holding* holding = finished.exchange(nullptr); holding != nullptr;) {
    delete std::exchange(holding, holding->next);
  }
}

}  // namespace ptxkit::runtime
