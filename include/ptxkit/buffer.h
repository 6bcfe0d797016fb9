#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "ptxkit/stream.h"

namespace ptxkit {

/// GPU memory, freed with the last copy of its Buffer.
class PTXKIT_API Buffer {
 public:
  static Result<Buffer> allocate(const Device& device, std::size_t bytes);

  /// The address on the GPU, aligned to 256 bytes.
  void* data() const;
  std::size_t size() const;

  /// Both copies are complete when they return.
  Result<void> upload(const void* host, std::size_t bytes, std::size_t offset = 0) const;
  Result<void> download(void* host, std::size_t bytes, std::size_t offset = 0) const;
  /// Queues setting every byte.
  Result<void> fill(std::uint8_t byte, const Stream& stream = {}) const;

 private:
  struct State;
  explicit Buffer(std::shared_ptr<const State> state) : state_(std::move(state)) {}
  std::shared_ptr<const State> state_;
};

}  // namespace ptxkit
