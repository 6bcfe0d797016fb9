// What Device::state() holds.
#pragma once

#include <cstddef>
#include <string>

#include "runtime/context.h"

namespace ptxkit {
namespace runtime {

struct DeviceProperties {
  /// Of the GPU that holds `context`.
  static Result<DeviceProperties> query(const Context& context);

  int ordinal = 0;
  std::string name;
  /// The compute capability times ten.
  int sm = 0;
  int multiprocessors = 0;
  int l2CacheBytes = 0;
  int maxSharedBytesPerBlock = 0;
  std::size_t memoryBytes = 0;
  /// Peak rates, not the present ones.
  int clockKilohertz = 0;
  int memoryClockKilohertz = 0;
  int memoryBusBits = 0;
};

}  // namespace runtime

struct detail::DeviceState {
  runtime::Context context;
  runtime::DeviceProperties properties;
  Toolkit toolkit;
};

}  // namespace ptxkit
