#pragma once

#include <cstddef>

#include "ptxkit/buffer.h"
#include "runtime/context.h"

namespace ptxkit {

struct detail::BufferState {
  runtime::Context context;
  vendor::CUdeviceptr address = 0;
  std::size_t size = 0;
  /// The allocation, or the module that holds a global.
  runtime::Handle owner;
};

namespace runtime {

/// Queues a copy from GPU memory to GPU memory.
Result<void> copyOnDevice(const Device& device, void* destination, const void* source,
                          std::size_t bytes, const Stream& stream);

struct PitchedRows {
  const void* first;
  std::size_t pitchBytes;
};

/// As copyOnDevice(), for `rows` rows of `bytes` each.
Result<void> copyRowsOnDevice(const Device& device, PitchedRows destination, PitchedRows source,
                              std::size_t bytes, std::size_t rows, const Stream& stream);

}  // namespace runtime
}  // namespace ptxkit
