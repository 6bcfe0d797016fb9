#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <optional>
#include <string>

#include "ptxkit/device.h"
#include "ptxkit/library.h"

namespace ptxkit::test {

/// Skips, with the reason, where there is no GPU; fails instead under PTXKIT_REQUIRE_GPU=1.
class GpuTest : public testing::Test {
 protected:
  void SetUp() override {
    Result<Device> opened = Device::open(0);
    if (opened) {
      device_ = *opened;
      return;
    }
    const char* required = std::getenv("PTXKIT_REQUIRE_GPU");
    if (required != nullptr && std::string(required) == "1") {
      FAIL() << "PTXKIT_REQUIRE_GPU=1, but " << opened.error().message();
    }
    GTEST_SKIP() << "needs a GPU: " << opened.error().message();
  }

  const Device& device() const { return *device_; }

  template <class... Arguments>
  void callDriver(const char* name, Arguments... arguments) const {
    void* function = Library::load(device().toolkit(), "driver").value().symbol(name);
    ASSERT_EQ(reinterpret_cast<int (*)(Arguments...)>(function)(arguments...), 0) << name;
  }

 private:
  std::optional<Device> device_;
};

}  // namespace ptxkit::test
