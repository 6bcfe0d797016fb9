#include <algorithm>

#include "runtime/device_state.h"
#include "runtime/memory.h"
#include "support/text.h"
#include "support/try.h"

namespace ptxkit {

using runtime::ContextScope;
using vendor::CUdeviceptr;
using vendor::Driver;

namespace {

/// Checks the range, calls `queueCopy(driver, address)` and waits for the copy.
template <class QueueCopy>
Result<void> copyAndWait(const detail::BufferState& buffer, const void* host, std::size_t bytes,
                         std::size_t offset, const Stream& stream, std::string_view action,
                         QueueCopy queueCopy) {
  if (offset > buffer.size || bytes > buffer.size - offset) {
    return Error(ErrorCode::InvalidArgument,
                 strFormat("cannot {}: {} bytes at offset {} do not fit a buffer of {} bytes",
                           action, bytes, offset, buffer.size),
                 "give the size and the offset in bytes, within the buffer");
  }
  if (bytes == 0) return {};
  if (host == nullptr) {
    return Error(ErrorCode::InvalidArgument,
                 strFormat("cannot {}: the host pointer is null", action),
                 "pass the address of host memory");
  }
  const Driver& driver = *buffer.context.driver;
  const ContextScope scope(buffer.context);
  PTXKIT_TRY(driver.check(queueCopy(driver, buffer.address + offset), action));
  return driver.check(driver.streamSynchronize(stream.handle()), action);
}

}  // namespace

Result<Buffer> Buffer::allocate(const Device& device, std::size_t bytes) {
  const runtime::Context& context = device.state().context;
  const runtime::ResourceScope scope(context);
  CUdeviceptr address = 0;
  // The driver refuses 0 bytes, but an empty array is a fair thing to have.
  if (const int status = context.driver->memAlloc(&address, std::max<std::size_t>(bytes, 1))) {
    return context.driver->error(status,
                                 strFormat("allocate {} bytes on GPU {}", bytes, device.ordinal()));
  }
  runtime::Handle owner(reinterpret_cast<void*>(address), [context](void* owned) {
    const runtime::ResourceScope freeing(context);
    context.driver->memFree(reinterpret_cast<CUdeviceptr>(owned));
  });
  return Buffer(std::make_shared<detail::BufferState>(
      detail::BufferState{context, address, bytes, std::move(owner)}));
}

void* Buffer::data() const { return reinterpret_cast<void*>(state_->address); }
std::size_t Buffer::size() const { return state_->size; }

Result<void> Buffer::upload(const void* host, std::size_t bytes, std::size_t offset,
                            const Stream& stream) const {
  return copyAndWait(*state_, host, bytes, offset, stream, "copy to the GPU",
                     [&](const Driver& driver, CUdeviceptr address) {
                       return driver.memcpyHtoDAsync(address, host, bytes, stream.handle());
                     });
}

Result<void> Buffer::download(void* host, std::size_t bytes, std::size_t offset,
                              const Stream& stream) const {
  return copyAndWait(*state_, host, bytes, offset, stream, "copy from the GPU",
                     [&](const Driver& driver, CUdeviceptr address) {
                       return driver.memcpyDtoHAsync(host, address, bytes, stream.handle());
                     });
}

Result<void> Buffer::fill(std::uint8_t byte, const Stream& stream) const {
  if (size() == 0) return {};
  const Driver& driver = *state_->context.driver;
  const ContextScope scope(state_->context);
  return driver.check(driver.memsetD8Async(state_->address, byte, size(), stream.handle()),
                      "fill GPU memory");
}

Result<void> runtime::copyOnDevice(const Device& device, void* destination, const void* source,
                                   std::size_t bytes, const Stream& stream) {
  const Driver& driver = *device.state().context.driver;
  const ContextScope scope(device);
  return driver.check(
      driver.memcpyDtoDAsync(reinterpret_cast<CUdeviceptr>(destination),
                             reinterpret_cast<CUdeviceptr>(source), bytes, stream.handle()),
      "copy GPU memory");
}

Result<void> runtime::copyRowsOnDevice(const Device& device, PitchedRows destination,
                                       PitchedRows source, std::size_t bytes, std::size_t rows,
                                       const Stream& stream) {
  const Driver& driver = *device.state().context.driver;
  const ContextScope scope(device);
  const vendor::CUDA_MEMCPY2D copy{.srcMemoryType = vendor::CU_MEMORYTYPE_DEVICE,
                                   .srcDevice = reinterpret_cast<CUdeviceptr>(source.first),
                                   .srcPitch = source.pitchBytes,
                                   .dstMemoryType = vendor::CU_MEMORYTYPE_DEVICE,
                                   .dstDevice = reinterpret_cast<CUdeviceptr>(destination.first),
                                   .dstPitch = destination.pitchBytes,
                                   .WidthInBytes = bytes,
                                   .Height = rows};
  return driver.check(driver.memcpy2DAsync(&copy, stream.handle()), "copy GPU memory");
}

}  // namespace ptxkit
