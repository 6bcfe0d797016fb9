#include "runtime/event.h"

#include "runtime/capture.h"
#include "runtime/device_state.h"
#include "support/try.h"

namespace ptxkit::runtime {

Result<Event> Event::create(const Device& device) {
  const Context& context = device.state().context;
  const vendor::Driver& driver = *context.driver;
  const ResourceScope scope(context);
  vendor::CUevent event = nullptr;
  PTXKIT_TRY(driver.check(driver.eventCreate(&event, 0), "create an event"));
  return Event(context, own(context, event, driver.eventDestroy));
}

Result<void> Event::record(const Stream& stream) const {
  const vendor::Driver& driver = *context_.driver;
  const ContextScope scope(context_);
  const unsigned flags =
      isCapturing(driver, stream.handle()) ? vendor::CU_EVENT_RECORD_EXTERNAL : 0;
  return driver.check(driver.eventRecordWithFlags(handle_.get(), stream.handle(), flags),
                      "record an event");
}

Result<double> Event::secondsSince(const Event& start) const {
  const vendor::Driver& driver = *context_.driver;
  const ContextScope scope(context_);
  PTXKIT_TRY(driver.check(driver.eventSynchronize(handle_.get()), "wait for an event"));
  float milliseconds = 0;
  PTXKIT_TRY(
      driver.check(driver.eventElapsedTime(&milliseconds, start.handle_.get(), handle_.get()),
                   "read the time between two events"));
  return milliseconds * 1e-3;
}

}  // namespace ptxkit::runtime
