// The host's time for a checked launch, against a bare cuLaunchKernel of the same kernel.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

#include "ptxkit/compiler.h"
#include "ptxkit/library.h"
#include "ptxkit/program.h"
#include "ptxkit/tensor_map.h"

namespace {

using namespace ptxkit;
using BareLaunch = int (*)(void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                           unsigned, void*, void**, void**);

/// Few enough that the stream's queue never fills, so the GPU's own time is not measured.
constexpr int kBatch = 100;

Kernel loadEmptyKernel(const Device& device) {
  const Source source = Source::llvmIr(
      "define ptx_kernel void @empty(ptr %x, ptr %y, float %a, i32 %n) { ret void }");
  const Artifact artifact =
      Compiler::create().value().compile(source, CompileOptions(device.target())).value();
  return Program::load(artifact, device).value().kernel("empty").value();
}

template <class Launch>
double nanosecondsPerLaunch(const Stream& stream, Launch launch) {
  stream.synchronize().value();
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < kBatch; ++i) launch();
  const std::chrono::duration<double, std::nano> spent = std::chrono::steady_clock::now() - start;
  return spent.count() / kBatch;
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

/// The two take turns, and turns at going first, so that drift meets both alike.
void launch(benchmark::State& state, const Device& device, const Stream& stream) {
  const Kernel kernel = loadEmptyKernel(device);
  const Buffer buffer = Buffer::allocate(device, 256).value();
  const auto cuLaunchKernel = reinterpret_cast<BareLaunch>(
      Library::load(device.toolkit(), "driver").value().symbol("cuLaunchKernel"));
  void* const function = kernel.handle();
  void* address = buffer.data();
  float scale = 2;
  int count = 64;

  const auto bare = [&] {
    void* values[] = {static_cast<void*>(&address), static_cast<void*>(&address), &scale, &count};
    if (cuLaunchKernel(function, 1, 1, 1, 64, 1, 1, 0, stream.handle(), values, nullptr) != 0) {
      state.SkipWithError("cuLaunchKernel failed");
    }
  };
  const auto checked = [&] {
    kernel.launch(LaunchConfig(1, 64).stream(stream), buffer, buffer, scale, count).value();
  };

  std::vector<double> bareTimes, checkedTimes;
  while (state.KeepRunning()) {
    const bool bareFirst = bareTimes.size() % 2 == 0;
    if (bareFirst) bareTimes.push_back(nanosecondsPerLaunch(stream, bare));
    checkedTimes.push_back(nanosecondsPerLaunch(stream, checked));
    if (!bareFirst) bareTimes.push_back(nanosecondsPerLaunch(stream, bare));
    state.SetIterationTime(checkedTimes.back() * 1e-9);
  }
  state.counters["bare_ns"] = median(bareTimes);
  state.counters["checked_ns"] = median(checkedTimes);
  state.counters["ratio"] = median(checkedTimes) / median(bareTimes);
}

void encodeTensorMap(benchmark::State& state, const Device& device) {
  const Buffer buffer = Buffer::allocate(device, 1 << 21).value();
  while (state.KeepRunning()) {
    const Result<TensorMap> map =
        TensorMap::tiled(device, TensorMapOptions(TensorElement::Bf16, buffer.data())
                                     .dimension(1024, 64)
                                     .dimension(1024, 128)
                                     .swizzleBytes(128));
    if (!map) state.SkipWithError(map.error().message().c_str());
  }
}

}  // namespace

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  const Device device = Device::open(0).value();
  benchmark::AddCustomContext("gpu", device.name());
  const std::pair<const char*, Stream> streams[] = {
      {"launch/default_stream", {}}, {"launch/own_stream", Stream::create(device).value()}};
  for (const auto& [name, stream] : streams) {
    benchmark::RegisterBenchmark(name, launch, device, stream)->UseManualTime()->Iterations(1000);
  }
  benchmark::RegisterBenchmark("encode_tensor_map", encodeTensorMap, device);
  benchmark::RunSpecifiedBenchmarks();
  benchmark::ClearRegisteredBenchmarks();
  return 0;
} catch (const BadResultAccess& failure) {
  std::fprintf(stderr, "bench-launch: %s\n", failure.what());
  return 1;
}
