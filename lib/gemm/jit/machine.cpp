#include "gemm/jit/machine.h"

#include "gemm/jit/device_code.h"
#include "runtime/device_state.h"
#include "support/try.h"

namespace ptxkit::gemm {

Result<Machine> describeMachine(const Device& device, const Compiler& compiler) {
  const runtime::DeviceProperties& properties = device.state().properties;
  Machine machine{.target = device.target(),
                  .multiprocessors = device.multiprocessorCount(),
                  .sharedBytes = static_cast<std::int64_t>(device.maxSharedBytesPerBlock()),
                  .bytesPerMicrosecond =
                      properties.memoryClockKilohertz / 1e3 * 2 * properties.memoryBusBits / 8};
  machine.residentClusters[1] = machine.multiprocessors;
  if (machine.bytesPerMicrosecond <= 0) machine.bytesPerMicrosecond = kH100.bytesPerMicrosecond;
  if (!isHopper(machine.target)) return machine;

  const KernelCode code{Source::cuda(std::string(deviceFile("probe.cu")), "probe.cu"),
                        CompileOptions(machine.target)};
  PTXKIT_TRY_ASSIGN(const Kernel probe, loadKernel(device, compiler, code));
  for (int size = 2; size <= kLargestCluster; ++size) {
    const auto config = LaunchConfig(size, 128).cluster(size).sharedBytes(machine.sharedBytes);
    // A partitioned GPU may refuse a size, which then is simply not used.
    machine.residentClusters[size] = probe.maxActiveClusters(config).value_or(0);
  }
  return machine;
}

}  // namespace ptxkit::gemm
