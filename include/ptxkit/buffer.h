#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "ptxkit/stream.h"

namespace ptxkit {
namespace detail {
struct BufferState;
}

/// GPU memory, freed with the last copy of its Buffer.
class PTXKIT_API Buffer {
 public:
  static Result<Buffer> allocate(const Device& device, std::size_t bytes);

  /// The address on the GPU, which allocate() aligns to 256 bytes.
  void* data() const;
  std::size_t size() const;

  /// Both copies follow the work already in `stream`, and are complete when they return.
  Result<void> upload(const void* host, std::size_t bytes, std::size_t offset = 0,
                      const Stream& stream = {}) const;
  Result<void> download(void* host, std::size_t bytes, std::size_t offset = 0,
                        const Stream& stream = {}) const;
  /// Queues setting every byte.
  Result<void> fill(std::uint8_t byte, const Stream& stream = {}) const;

  explicit Buffer(std::shared_ptr<const detail::BufferState> state) : state_(std::move(state)) {}

 private:
  std::shared_ptr<const detail::BufferState> state_;
};

}  // namespace ptxkit
