// Products made on many threads at once, on the fake driver, so that the host's sanitizers see it.
#include <gtest/gtest.h>

#include "ptxkit/gemm.h"
#include "random_problem.h"
#include "runtime/fake_gpu.h"
#include "support/parallel.h"

namespace ptxkit {
namespace {

using GemmThreads = test::FakeGpuTest;

TEST_F(GemmThreads, ChooseTheKernelsThatOneThreadWould) {
  constexpr std::size_t kThreads = 16;
  const Compiler compiler = Compiler::create().value();
  const auto kernelFor = [&](const GemmProblem& problem) {
    const Gemm gemm =
        Gemm::create(device, compiler, problem, GemmOptions().backend(GemmBackend::Jit)).value();
    return std::string(gemm.description());
  };
  std::mt19937 random = test::problemGenerator();
  std::vector<GemmProblem> problems;
  while (problems.size() < 2 * kThreads) problems.push_back(test::randomProblem(random, 400));

  std::vector<std::string> kernels(problems.size());
  parallelFor(
      problems.size(), [&](std::size_t i) { kernels[i] = kernelFor(problems[i]); }, kThreads);
  for (std::size_t i = 0; i < problems.size(); ++i) EXPECT_EQ(kernels[i], kernelFor(problems[i]));
}

}  // namespace
}  // namespace ptxkit
