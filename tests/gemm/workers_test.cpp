// Kernels that compile at once go to worker processes. Only the shared library can start those.
#include <gtest/gtest.h>

#include <algorithm>
#include <future>

#include "ptxkit/gemm.h"
#include "support/thread_pool.h"
#include "testing/children.h"
#include "testing/places.h"

namespace ptxkit {
namespace {

bool hasWorker() {
  return std::ranges::any_of(test::children(), [](pid_t child) {
    return readFile(strFormat("/proc/{}/comm", child)).value_or("") == "ptxkit-worker\n";
  });
}

TEST(GemmWorkers, FillTheCacheAndEndWithTheLastCompile) {
  if (!test::kernelListsChildren()) GTEST_SKIP() << "the kernel lists no children";
  constexpr std::size_t kThreads = 6;
  const Toolkit toolkit =
      Toolkit::discover(
          DiscoveryOptions().component("driver", test::buildPath("lib/libfake-driver-13000.so")))
          .value();
  const Device device = Device::open(0, toolkit).value();
  const test::ScratchFolder folder;
  const Compiler compiler =
      Compiler::create(CompilerOptions().cacheFolder(folder.path("cache")).threads(kThreads))
          .value();
  const auto create = [&](std::size_t i) {
    const GemmProblem problem(512, 512 + 64 * static_cast<int>(i), 512, DataType::Bf16);
    Gemm::create(device, compiler, problem, GemmOptions().backend(GemmBackend::Jit)).value();
  };
  auto creating = std::async(std::launch::async, [&] { parallelFor(kThreads, create, kThreads); });
  bool sawWorker = false;
  while (creating.wait_for(std::chrono::milliseconds(5)) != std::future_status::ready)
    sawWorker |= hasWorker();
  creating.get();
  EXPECT_TRUE(sawWorker);
  EXPECT_FALSE(hasWorker());

  const std::uint64_t misses = compiler.cacheStatistics().value().misses();
  for (std::size_t i = 0; i < kThreads; ++i) create(i);
  EXPECT_EQ(compiler.cacheStatistics().value().misses(), misses);
}

}  // namespace
}  // namespace ptxkit
