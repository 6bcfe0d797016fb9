// ptx-gemm's comparison under Google Benchmark, on shapes.csv. The time is the JIT kernel's.
#include <benchmark/benchmark.h>

#include "ptx-gemm/problem_options.h"
#include "ptxkit/gemm_comparison.h"
#include "support/embedded_file.h"
#include "support/text.h"
#include "support/try.h"

namespace ptxkit {

std::span<const EmbeddedFile> benchShapeFiles();

namespace {

Result<std::vector<GemmMeasurement>> compare(const tool::Shape& shape, const std::string& type) {
  static const Result<Device> device = Device::open();
  static const Result<Compiler> compiler = Compiler::create();
  PTXKIT_TRY(device);
  PTXKIT_TRY(compiler);
  PTXKIT_TRY_ASSIGN(const GemmProblem problem, tool::makeProblem(shape, {.inputType = type}));
  PTXKIT_TRY_ASSIGN(const GemmReport report, GemmComparison().add(problem).run(*device, *compiler));
  if (report.failures().empty()) return report.measurements();
  return Error(ErrorCode::VerificationFailed, report.failures().front(),
               "run ptx-gemm on this shape");
}

// One iteration is one whole comparison, because only interleaved samples can be held against each
// other. --benchmark_repetitions repeats it.
void jitAgainstCublasLt(benchmark::State& state, const tool::Shape& shape,
                        const std::string& type) {
  while (state.KeepRunning()) {
    const auto measurements = compare(shape, type);
    if (!measurements) return state.SkipWithError(measurements.error().message().c_str());
    for (const GemmMeasurement& measurement : *measurements) {
      const double microseconds = measurement.microseconds().value();
      state.counters[measurement.contender() + "_us"] = microseconds;
      if (measurement.contender() != "jit") continue;
      state.SetIterationTime(microseconds / 1e6);
      state.SetLabel(measurement.description());
      state.counters["tflops"] =
          2e-6 * static_cast<double>(shape.m * shape.n * shape.k) / microseconds;
      if (const auto speedup = measurement.speedup()) state.counters["speedup"] = *speedup;
    }
  }
}

void registerAll() {
  const auto list = tool::parseShapes(embeddedBytes(benchShapeFiles(), "shapes.csv"), "shapes.csv");
  for (const std::string type : {"bf16", "f16", "e4m3"}) {
    for (const tool::Shape& shape : list.value().shapes) {
      const std::string name = strFormat("gemm/{}/{}/{}", type, shape.group, shape.name);
      benchmark::RegisterBenchmark(name.c_str(), jitAgainstCublasLt, shape, type)
          ->Iterations(1)
          ->UseManualTime()
          ->Unit(benchmark::kMicrosecond);
    }
  }
}

}  // namespace
}  // namespace ptxkit

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  ptxkit::registerAll();
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
