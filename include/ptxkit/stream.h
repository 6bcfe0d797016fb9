#pragma once

#include <memory>

#include "ptxkit/device.h"

namespace ptxkit {

/// A CUDA stream, owned or borrowed. Copies are cheap.
class PTXKIT_API Stream {
 public:
  /// The default stream.
  Stream() = default;
  /// A stream that does not wait for the default one.
  static Result<Stream> create(const Device& device);
  /// The host's own CUstream or cudaStream_t, which must outlive its use here.
  static Stream borrow(void* handle);

  void* handle() const { return handle_; }
  /// For the default stream, this waits for that of the current context.
  Result<void> synchronize() const;

 private:
  struct Owner;
  void* handle_ = nullptr;
  std::shared_ptr<const Owner> owner_;
};

}  // namespace ptxkit
