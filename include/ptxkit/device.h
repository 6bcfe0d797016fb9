#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "ptxkit/toolkit.h"

namespace ptxkit {
namespace detail {
struct DeviceState;
}

/// A GPU and a context on it. Copies are cheap.
class PTXKIT_API Device {
 public:
  /// Uses the GPU's primary context, which the CUDA runtime and PyTorch share. It becomes the
  /// thread's current context only if the thread has none.
  static Result<Device> open(int ordinal = 0);
  static Result<Device> open(int ordinal, const Toolkit& toolkit);
  /// The host's own CUcontext, which must outlive its use here. Null means the current one.
  static Result<Device> borrow(void* context = nullptr);
  static Result<Device> borrow(void* context, const Toolkit& toolkit);
  /// How many GPUs the driver sees.
  static Result<int> count();
  static Result<int> count(const Toolkit& toolkit);

  int ordinal() const;
  /// The CUcontext.
  void* context() const;
  /// The target with all of this GPU's instructions: sm_90a on Hopper.
  Target target() const;
  const std::string& name() const;
  int multiprocessorCount() const;
  std::size_t l2CacheBytes() const;
  /// The most shared memory that one block can ask for.
  std::size_t maxSharedBytesPerBlock() const;
  std::size_t memoryBytes() const;
  /// The newest CUDA release that the driver supports.
  Version driverVersion() const;
  const Toolkit& toolkit() const;

  Result<void> synchronize() const;

  const detail::DeviceState& state() const { return *state_; }

 private:
  explicit Device(std::shared_ptr<const detail::DeviceState> state) : state_(std::move(state)) {}
  std::shared_ptr<const detail::DeviceState> state_;
};

}  // namespace ptxkit
