#include <array>
#include <utility>

#include "runtime/device_state.h"
#include "support/text.h"
#include "support/try.h"

namespace ptxkit {

using runtime::Context;
using runtime::ContextScope;
using runtime::DeviceProperties;
using namespace vendor;

namespace {

Result<int> countDevices(const Driver& driver) {
  int count = 0;
  PTXKIT_TRY(driver.check(driver.deviceGetCount(&count), "count the GPUs"));
  return count;
}

Result<std::shared_ptr<const detail::DeviceState>> describe(const Context& context,
                                                            const Toolkit& toolkit) {
  PTXKIT_TRY_ASSIGN(DeviceProperties properties, DeviceProperties::query(context));
  return std::make_shared<detail::DeviceState>(
      detail::DeviceState{context, std::move(properties), toolkit});
}

}  // namespace

Result<DeviceProperties> DeviceProperties::query(const Context& context) {
  constexpr std::string_view kAction = "read the GPU's properties";
  const Driver& driver = *context.driver;
  const ContextScope scope(context);
  CUcontext current = nullptr;
  driver.ctxGetCurrent(&current);
  if (current != context.handle) return driver.error(CUDA_ERROR_INVALID_CONTEXT, kAction);

  DeviceProperties found;
  PTXKIT_TRY(driver.check(driver.ctxGetDevice(&found.ordinal), kAction));
  std::array<char, 256> name{};
  PTXKIT_TRY(
      driver.check(driver.deviceGetName(name.data(), name.size() - 1, found.ordinal), kAction));
  found.name = name.data();
  PTXKIT_TRY(driver.check(driver.deviceTotalMem(&found.memoryBytes, found.ordinal), kAction));

  int smMajor = 0;
  int smMinor = 0;
  const std::pair<int, int*> attributes[] = {
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &smMajor},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &smMinor},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &found.multiprocessors},
      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, &found.l2CacheBytes},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, &found.maxSharedBytesPerBlock},
      {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, &found.clockKilohertz},
      {CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, &found.memoryClockKilohertz},
      {CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, &found.memoryBusBits}};
  for (const auto& [attribute, value] : attributes) {
    PTXKIT_TRY(driver.check(driver.deviceGetAttribute(value, attribute, found.ordinal), kAction));
  }
  found.sm = smMajor * 10 + smMinor;
  return found;
}

Result<Device> Device::open(int ordinal) {
  PTXKIT_TRY_ASSIGN(const Toolkit toolkit, Toolkit::discover());
  return open(ordinal, toolkit);
}

Result<Device> Device::open(int ordinal, const Toolkit& toolkit) {
  PTXKIT_TRY_ASSIGN(const Driver* driver, Driver::load(toolkit));
  PTXKIT_TRY_ASSIGN(const int count, countDevices(*driver));
  if (ordinal < 0 || ordinal >= count) {
    return Error(ErrorCode::NoDevice,
                 strFormat("there is no GPU {}: the driver sees {}", ordinal, count),
                 "count GPUs from 0, and check CUDA_VISIBLE_DEVICES");
  }
  const std::string action = strFormat("open GPU {}", ordinal);
  CUdevice device = 0;
  PTXKIT_TRY(driver->check(driver->deviceGet(&device, ordinal), action));
  // Never released: threads may still have it current, and making it again takes a long time.
  Context context{driver};
  PTXKIT_TRY(driver->check(driver->devicePrimaryCtxRetain(&context.handle, device), action));
  PTXKIT_TRY_ASSIGN(auto state, describe(context, toolkit));
  return Device(std::move(state));
}

Result<Device> Device::borrow(void* context) {
  PTXKIT_TRY_ASSIGN(const Toolkit toolkit, Toolkit::discover());
  return borrow(context, toolkit);
}

Result<Device> Device::borrow(void* context, const Toolkit& toolkit) {
  PTXKIT_TRY_ASSIGN(const Driver* driver, Driver::load(toolkit));
  Context borrowed{driver, context};
  if (context == nullptr) {
    PTXKIT_TRY_ASSIGN(borrowed, Context::current(*driver));
  }
  PTXKIT_TRY_ASSIGN(auto state, describe(borrowed, toolkit));
  return Device(std::move(state));
}

Result<int> Device::count() {
  PTXKIT_TRY_ASSIGN(const Toolkit toolkit, Toolkit::discover());
  return count(toolkit);
}

Result<int> Device::count(const Toolkit& toolkit) {
  const Result<const Driver*> driver = Driver::load(toolkit);
  if (driver) return countDevices(**driver);
  if (driver.error().code() == ErrorCode::NoDevice) return 0;
  return driver.error();
}

Target Device::target() const {
  const int sm = state_->properties.sm;
  return Target(sm, sm >= 90 ? Target::Variant::Specific : Target::Variant::Portable);
}

int Device::ordinal() const { return state_->properties.ordinal; }
void* Device::context() const { return state_->context.handle; }
const std::string& Device::name() const { return state_->properties.name; }
int Device::multiprocessorCount() const { return state_->properties.multiprocessors; }
std::size_t Device::l2CacheBytes() const { return state_->properties.l2CacheBytes; }
std::size_t Device::maxSharedBytesPerBlock() const {
  return state_->properties.maxSharedBytesPerBlock;
}
std::size_t Device::memoryBytes() const { return state_->properties.memoryBytes; }
Version Device::driverVersion() const { return state_->context.driver->version; }
const Toolkit& Device::toolkit() const { return state_->toolkit; }

Result<void> Device::synchronize() const {
  const Driver& driver = *state_->context.driver;
  const ContextScope scope(*this);
  return driver.check(driver.ctxSynchronize(), "wait for the GPU");
}

}  // namespace ptxkit
