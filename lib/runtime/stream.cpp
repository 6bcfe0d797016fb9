#include "ptxkit/stream.h"

#include "runtime/device_state.h"
#include "support/try.h"

namespace ptxkit {

using runtime::Context;

struct Stream::Owner {
  Context context;
  runtime::Handle handle;
};

namespace {

Result<Context> contextOfBorrowed(void* handle) {
  PTXKIT_TRY_ASSIGN(const vendor::Driver* driver, vendor::Driver::inUse());
  if (handle == nullptr) return Context::current(*driver);
  Context context{driver};
  PTXKIT_TRY(
      driver->check(driver->streamGetCtx(handle, &context.handle), "find the stream's context"));
  return context;
}

}  // namespace

Result<Stream> Stream::create(const Device& device) {
  const Context& context = device.state().context;
  const vendor::Driver& driver = *context.driver;
  const runtime::ResourceScope scope(context);
  Stream stream;
  PTXKIT_TRY(driver.check(driver.streamCreate(&stream.handle_, vendor::CU_STREAM_NON_BLOCKING),
                          "create a stream"));
  stream.owner_ = std::make_shared<Owner>(
      Owner{context, runtime::own(context, stream.handle_, driver.streamDestroy)});
  return stream;
}

Stream Stream::borrow(void* handle) {
  Stream stream;
  stream.handle_ = handle;
  return stream;
}

Result<void> Stream::synchronize() const {
  PTXKIT_TRY_ASSIGN(const Context context,
                    owner_ ? Result<Context>(owner_->context) : contextOfBorrowed(handle_));
  const runtime::ContextScope scope(context);
  return context.driver->check(context.driver->streamSynchronize(handle_), "wait for the stream");
}

}  // namespace ptxkit
