// How fast each assembler's code runs, from the same PTX. Needs a GPU.
#include <benchmark/benchmark.h>

#include <chrono>
#include <cstdio>

#include "ptxkit/compiler.h"
#include "ptxkit/program.h"
#include "support/embedded_file.h"

namespace ptxkit {

std::span<const EmbeddedFile> assemblerKernels();

namespace {

constexpr int kBlocks = 16384;
constexpr int kThreads = 256;

void timeKernel(benchmark::State& state, const Device& device, const Kernel& kernel) {
  constexpr int kLaunches = 10;
  const Buffer values = Buffer::allocate(device, sizeof(float) * kBlocks * kThreads).value();
  values.fill(0).value();
  for ([[maybe_unused]] const auto iteration : state) {
    const auto start = std::chrono::steady_clock::now();
    for (int launch = 0; launch < kLaunches; ++launch) {
      kernel.launch(LaunchConfig(kBlocks, kThreads), values).value();
    }
    device.synchronize().value();
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    state.SetIterationTime(elapsed.count() / kLaunches);
  }
  state.counters["registers"] = kernel.info().registers().value_or(0);
}

void registerKernels() {
  const Device device = Device::open(0).value();
  const Compiler compiler = Compiler::create(CompilerOptions().cache(false)).value();
  const Source source = Source::cuda(std::string(assemblerKernels().front().bytes));
  for (const auto& [assembler, label] : {std::pair{Assembler::Ptxas, "/ptxas"},
                                         {Assembler::NvJitLink, "/nvjitlink"},
                                         {Assembler::Driver, "/driver"}}) {
    const Artifact artifact =
        compiler.compile(source, CompileOptions(device.target()).assembler(assembler)).value();
    const Program program = Program::load(artifact, device).value();
    for (const KernelInfo& info : artifact.kernels()) {
      benchmark::RegisterBenchmark((info.name() + label).c_str(), timeKernel, device,
                                   program.kernel(info.name()).value())
          ->UseManualTime()
          ->Iterations(10)
          ->Unit(benchmark::kMicrosecond);
    }
  }
}

}  // namespace
}  // namespace ptxkit

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  ptxkit::registerKernels();
  benchmark::RunSpecifiedBenchmarks();
  benchmark::ClearRegisteredBenchmarks();
} catch (const ptxkit::BadResultAccess& failure) {
  std::fprintf(stderr, "bench-assemblers: %s\n", failure.what());
  return 1;
}
