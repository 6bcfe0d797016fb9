#include "capi/boundary.h"

using namespace ptxkit;
using namespace ptxkit::capi;

ptxkit_error* ptxkit_device_count(const ptxkit_toolkit* toolkit, int* count) {
  return give(__func__, {}, count,
              [&] { return toolkit ? Device::count(toolkit->value) : Device::count(); });
}

ptxkit_error* ptxkit_device_open(const ptxkit_toolkit* toolkit, int ordinal,
                                 ptxkit_device** device) {
  return give(__func__, {}, device, [&] {
    return toolkit ? Device::open(ordinal, toolkit->value) : Device::open(ordinal);
  });
}

ptxkit_error* ptxkit_device_borrow(const ptxkit_toolkit* toolkit, void* context,
                                   ptxkit_device** device) {
  return give(__func__, {}, device, [&] {
    return toolkit ? Device::borrow(context, toolkit->value) : Device::borrow(context);
  });
}

const char* ptxkit_device_name(const ptxkit_device* device) {
  return device ? device->value.name().c_str() : nullptr;
}

const char* ptxkit_device_target(const ptxkit_device* device) {
  return device ? device->target.c_str() : nullptr;
}

int64_t ptxkit_device_property(const ptxkit_device* device, int property) {
  if (device == nullptr) return 0;
  switch (property) {
    case PTXKIT_DEVICE_ORDINAL:
      return device->value.ordinal();
    case PTXKIT_DEVICE_MULTIPROCESSOR_COUNT:
      return device->value.multiprocessorCount();
    case PTXKIT_DEVICE_L2_CACHE_BYTES:
      return device->value.l2CacheBytes();
    case PTXKIT_DEVICE_MAX_SHARED_BYTES_PER_BLOCK:
      return device->value.maxSharedBytesPerBlock();
    case PTXKIT_DEVICE_MEMORY_BYTES:
      return device->value.memoryBytes();
    default:
      return 0;
  }
}

ptxkit_error* ptxkit_device_synchronize(const ptxkit_device* device) {
  return call(__func__, {device}, [&] { return device->value.synchronize(); });
}

void ptxkit_device_destroy(ptxkit_device* device) { delete device; }

ptxkit_error* ptxkit_stream_create(const ptxkit_device* device, ptxkit_stream** stream) {
  return give(__func__, {device}, stream, [&] { return Stream::create(device->value); });
}

void* ptxkit_stream_handle(const ptxkit_stream* stream) {
  return stream ? stream->value.handle() : nullptr;
}

void ptxkit_stream_destroy(ptxkit_stream* stream) { delete stream; }

ptxkit_error* ptxkit_synchronize(void* stream) {
  return call(__func__, {}, [&] { return Stream::borrow(stream).synchronize(); });
}

ptxkit_error* ptxkit_buffer_allocate(const ptxkit_device* device, size_t size,
                                     ptxkit_buffer** buffer) {
  return give(__func__, {device}, buffer, [&] { return Buffer::allocate(device->value, size); });
}

void* ptxkit_buffer_data(const ptxkit_buffer* buffer) {
  return buffer ? buffer->value.data() : nullptr;
}

size_t ptxkit_buffer_size(const ptxkit_buffer* buffer) { return buffer ? buffer->value.size() : 0; }

ptxkit_error* ptxkit_buffer_upload(const ptxkit_buffer* buffer, const void* host, size_t size,
                                   size_t offset, void* stream) {
  return call(__func__, {buffer},
              [&] { return buffer->value.upload(host, size, offset, Stream::borrow(stream)); });
}

ptxkit_error* ptxkit_buffer_download(const ptxkit_buffer* buffer, void* host, size_t size,
                                     size_t offset, void* stream) {
  return call(__func__, {buffer},
              [&] { return buffer->value.download(host, size, offset, Stream::borrow(stream)); });
}

ptxkit_error* ptxkit_buffer_fill(const ptxkit_buffer* buffer, uint8_t byte, void* stream) {
  return call(__func__, {buffer}, [&] { return buffer->value.fill(byte, Stream::borrow(stream)); });
}

void ptxkit_buffer_destroy(ptxkit_buffer* buffer) { delete buffer; }
