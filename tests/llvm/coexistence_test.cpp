// libptxkit.so and a host's libLLVM in one process. This program links neither.
#include <dlfcn.h>
#include <gtest/gtest.h>

#include <iostream>

#include "support/text.h"
#include "testing/places.h"

namespace ptxkit::test {
namespace {

struct Plugin {
  std::string name;
  /// The host's option makes its own division approximate, and must not reach ptxkit's.
  const char* instruction;
};

[[noreturn]] void loadAndUse(const std::vector<Plugin>& plugins) {
  for (int round = 0; round < 2; ++round) {
    for (const Plugin& plugin : plugins) {
      void* library =
          dlopen(buildPath("lib/lib" + plugin.name + ".so").c_str(), RTLD_NOW | RTLD_GLOBAL);
      std::string output = library == nullptr ? dlerror() : "";
      if (library != nullptr)
        reinterpret_cast<void (*)(std::string&)>(dlsym(library, "divisionPtx"))(output);
      if (!contains(output, plugin.instruction)) {
        std::cerr << plugin.name << ": " << output;
        std::exit(1);
      }
    }
  }
  std::exit(0);
}

TEST(Coexistence, EachLlvmWorksWhicheverLoadsFirst) {
  const Plugin ours{"ptxkit-plugin", "div.rn.f32"};
  for (const std::string_view version : split(PTXKIT_HOST_LLVM_VERSIONS, ',')) {
    const Plugin host{strFormat("host-llvm-{}-plugin", version), "div.approx.f32"};
    EXPECT_EXIT(loadAndUse({ours, host}), testing::ExitedWithCode(0), "") << version;
    EXPECT_EXIT(loadAndUse({host, ours}), testing::ExitedWithCode(0), "") << version;
  }
}

}  // namespace
}  // namespace ptxkit::test
