#include <array>

#include "runtime/capture.h"
#include "runtime/kernel_state.h"
#include "runtime/launch_checks.h"
#include "support/text.h"
#include "support/try.h"

namespace ptxkit {

using detail::KernelState;
using detail::LaunchConfigState;
using runtime::ContextScope;
using namespace vendor;

namespace {

/// A checked LaunchConfig in the driver's form.
class DriverConfig : public CUlaunchConfig {
 public:
  explicit DriverConfig(const LaunchConfigState& config) {
    gridDimX = config.grid.x, gridDimY = config.grid.y, gridDimZ = config.grid.z;
    blockDimX = config.block.x, blockDimY = config.block.y, blockDimZ = config.block.z;
    sharedMemBytes = config.sharedBytes;
    hStream = config.stream.handle();
    attrs = attributes_.data();
    numAttrs = 0;
    if (config.cluster) add(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, *config.cluster);
    if (config.cooperative) add(CU_LAUNCH_ATTRIBUTE_COOPERATIVE, {1, 0, 0});
    if (config.programmaticDependency) {
      add(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, {1, 0, 0});
    }
  }
  DriverConfig(const DriverConfig&) = delete;
  DriverConfig& operator=(const DriverConfig&) = delete;

 private:
  void add(int id, Dim3 value) {
    attributes_[numAttrs++] = {id,
                               {static_cast<unsigned>(value.x), static_cast<unsigned>(value.y),
                                static_cast<unsigned>(value.z)}};
  }

  std::array<CUlaunchAttribute, 3> attributes_;
};

/// The newest entry point is also the quickest. Without it, the checks allow only what the older
/// ones can do.
CUresult submit(const Driver& driver, CUfunction function, const LaunchConfigState& config,
                void** values) {
  const DriverConfig c(config);
  if (driver.launchKernelEx != nullptr) return driver.launchKernelEx(&c, function, values, nullptr);
  if (config.cooperative) {
    return driver.launchCooperativeKernel(function, c.gridDimX, c.gridDimY, c.gridDimZ, c.blockDimX,
                                          c.blockDimY, c.blockDimZ, c.sharedMemBytes, c.hStream,
                                          values);
  }
  return driver.launchKernel(function, c.gridDimX, c.gridDimY, c.gridDimZ, c.blockDimX, c.blockDimY,
                             c.blockDimZ, c.sharedMemBytes, c.hStream, values, nullptr);
}

/// A graph may be launched long after the host has dropped the Kernel.
[[gnu::cold]] Result<void> keepLoadedForGraph(const KernelState& kernel, const Stream& stream) {
  const Driver& driver = *kernel.program->context.driver;
  const runtime::Capture capture = runtime::Capture::of(driver, stream.handle());
  if (!capture || kernel.heldByCapture == capture.id) return {};
  runtime::releaseFinishedGraphs();
  PTXKIT_TRY(runtime::holdForGraph(driver, capture, kernel.program->module));
  kernel.heldByCapture = capture.id;
  return {};
}

/// Calls `query(driver, &answer)` in the kernel's context.
template <class Query>
Result<int> askOccupancy(const KernelState& kernel, Query query) {
  const Driver& driver = *kernel.program->context.driver;
  const ContextScope scope(kernel.program->context);
  int answer = 0;
  if (const CUresult status = query(driver, &answer)) {
    return driver.error(status, strFormat("find the occupancy of '{}'", kernel.data.name));
  }
  return answer;
}

}  // namespace

Result<void> Kernel::launchWith(const LaunchConfig& config, const KernelArgument* arguments,
                                std::size_t count) const {
  const KernelState& kernel = *state_;
  const LaunchConfigState& launch = config.state();
  PTXKIT_TRY(runtime::checkArguments(kernel, {arguments, count}));
  PTXKIT_TRY(runtime::checkConfig(kernel, launch));
  if (launch.grid.x == 0 || launch.grid.y == 0 || launch.grid.z == 0) return {};

  std::array<void*, 64> few;
  std::vector<void*> many(count > few.size() ? count : 0);
  void** values = many.empty() ? few.data() : many.data();
  for (std::size_t i = 0; i < count; ++i) values[i] = const_cast<void*>(arguments[i].data());

  const Driver& driver = *kernel.program->context.driver;
  const ContextScope scope(kernel.program->context);
  if (runtime::isCapturing(driver, launch.stream.handle())) {
    PTXKIT_TRY(keepLoadedForGraph(kernel, launch.stream));
  }
  if (const CUresult status = submit(driver, kernel.function, launch, values)) {
    return driver.error(status, strFormat("launch '{}'", kernel.data.name));
  }
  return {};
}

Result<int> Kernel::maxBlocksPerMultiprocessor(int blockThreads, std::size_t sharedBytes) const {
  return askOccupancy(*state_, [&](const Driver& driver, int* blocks) {
    return driver.occupancyMaxActiveBlocks(blocks, handle(), blockThreads, sharedBytes);
  });
}

Result<int> Kernel::maxActiveClusters(const LaunchConfig& config) const {
  LaunchConfigState one(1, config.state().block);
  one.cluster = config.state().cluster.value_or(state_->requiredCluster.value_or(1));
  one.sharedBytes = config.state().sharedBytes;
  if (one.cluster->x > 0 && one.cluster->y > 0 && one.cluster->z > 0) one.grid = *one.cluster;
  PTXKIT_TRY(runtime::checkConfig(*state_, one));
  return askOccupancy(*state_, [&](const Driver& driver, int* clusters) {
    const DriverConfig converted(one);
    return driver.occupancyMaxActiveClusters(clusters, handle(), &converted);
  });
}

Result<int> Kernel::suggestedBlockThreads(std::size_t sharedBytes) const {
  PTXKIT_TRY(runtime::checkSharedBytes(*state_, sharedBytes));
  if (const std::vector<int>& sides = state_->data.requiredBlock; !sides.empty()) {
    int threads = 1;
    for (const int side : sides) threads *= side;
    return threads;
  }
  return askOccupancy(*state_, [&](const Driver& driver, int* threads) {
    int blocks = 0;
    return driver.occupancyMaxPotentialBlockSize(&blocks, threads, handle(), nullptr, sharedBytes,
                                                 0);
  });
}

int Kernel::maxBlockThreads() const { return state_->maxBlockThreads; }
const KernelInfo& Kernel::info() const { return state_->info; }
void* Kernel::handle() const { return state_->function; }

}  // namespace ptxkit
