// The Compiler as a whole, over a folder of .ll files: cubins, cache hits, threads and memory.
#include <benchmark/benchmark.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <filesystem>

#include "ptxkit/compiler.h"
#include "support/files.h"
#include "support/subprocess.h"
#include "support/text.h"

namespace ptxkit {
namespace {

namespace fs = std::filesystem;
using benchmark::State;

constexpr Target kTarget(90, Target::Variant::Specific);

struct Setup {
  std::vector<Source> modules;
  fs::path scratch;

  /// The module whose size is nearest to 10 KB.
  const Source& typical() const {
    return *std::ranges::min_element(
        modules, {}, [](const Source& one) { return std::abs(std::ssize(one.bytes()) - 10'000); });
  }
  CompilerOptions cached() const { return CompilerOptions().cacheFolder(scratch / "cache"); }
};

template <class Work>
double secondsFor(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

void runProgram(const std::vector<std::string>& arguments) {
  const CommandOutcome outcome = runCommand({.arguments = arguments}).value();
  if (outcome.exitStatus != 0) throw std::runtime_error(arguments[0] + ": " + outcome.errors);
}

/// ptxas alone writes no line info, even where ptxkit keeps it. The two take turns on each module.
/// The counters are geometric means of the modules' medians.
void irToCubin(State& state, const Setup& setup) {
  constexpr int kRounds = 3;
  const Compiler compiler = Compiler::create(CompilerOptions().cache(false)).value();
  const std::string ptxas = compiler.toolkit().require("ptxas").value().path();
  const std::string ptx = setup.scratch / "module.ptx";
  double logOurs = 0;
  double logAlone = 0;
  for ([[maybe_unused]] const auto iteration : state) {
    for (const Source& module : setup.modules) {
      const auto compile = [&] {
        return compiler.compile(module, CompileOptions(kTarget)).value();
      };
      writeFileAtomically(
          ptx, compiler.compile(module, CompileOptions(kTarget).emit(Emit::Ptx)).value().ptx())
          .value();
      std::vector<double> ours(kRounds);
      std::vector<double> alone(kRounds);
      for (int round = 0; round < kRounds; ++round) {
        ours[round] = secondsFor(compile);
        alone[round] =
            secondsFor([&] { runProgram({ptxas, "-arch=sm_90a", ptx, "-o", ptx + ".cubin"}); });
      }
      logOurs += std::log(median(ours)) / std::ssize(setup.modules);
      logAlone += std::log(median(alone)) / std::ssize(setup.modules);
    }
  }
  state.counters["ptxkit_ms"] = 1e3 * std::exp(logOurs);
  state.counters["ptxas_alone_ms"] = 1e3 * std::exp(logAlone);
  state.counters["ratio"] = std::exp(logOurs - logAlone);
}

/// Making the Source and the options is part of the time, as it is for a user.
void cacheHit(State& state, const Setup& setup, bool inMemory) {
  const Compiler compiler =
      Compiler::create(inMemory ? setup.cached() : setup.cached().memoryCacheBytes(0)).value();
  const std::string& text = setup.typical().bytes();
  compiler.compile(Source::llvmIr(text), CompileOptions(kTarget)).value();
  for ([[maybe_unused]] const auto iteration : state) {
    if (!compiler.compile(Source::llvmIr(text), CompileOptions(kTarget)).value().fromCache()) {
      throw std::runtime_error("a repeated compile missed the cache");
    }
  }
  state.counters["source_bytes"] = static_cast<double>(text.size());
}

void processHit(State& state, const Setup& setup) {
  const std::vector<std::string> command{
      fs::canonical("/proc/self/exe").parent_path() / "ptx-compile",
      setup.typical().name(),
      "--arch=sm_90a",
      "--cache-dir",
      setup.scratch / "cache",
      "-o",
      setup.scratch / "hit.cubin"};
  runProgram(command);
  for ([[maybe_unused]] const auto iteration : state) runProgram(command);
}

/// Each module is compiled eight times, so that the longest does not decide the time of the batch.
void eightThreads(State& state, const Setup& setup, Emit emit) {
  constexpr int kThreads = 8;
  constexpr std::size_t kLargestModule = 100'000;
  std::vector<CompileJob> jobs;
  for (const Source& module : setup.modules) {
    if (module.bytes().size() > kLargestModule) continue;
    jobs.insert(jobs.end(), kThreads, CompileJob(module, CompileOptions(kTarget).emit(emit)));
  }
  const auto secondsOn = [&](int threads) {
    const Compiler compiler =
        Compiler::create(CompilerOptions().cache(false).threads(threads)).value();
    const auto compileAll = [&](const std::vector<CompileJob>& batch) {
      for (const Result<Artifact>& result : compiler.compileBatch(batch)) result.value();
    };
    // Otherwise the side that runs first would prepare libdevice's functions for both.
    compileAll(threads > 1 ? jobs : std::vector{jobs.front()});
    return secondsFor([&] { compileAll(jobs); });
  };
  for ([[maybe_unused]] const auto iteration : state) {
    const double eight = secondsOn(kThreads);
    state.counters["speedup"] = secondsOn(1) / eight;
  }
  state.counters["compiles"] = static_cast<double>(jobs.size());
}

double residentMebibytes() {
  const std::string pages = readFile("/proc/self/statm").value();
  return static_cast<double>(*parseInteger(split(pages, ' ')[1]) * sysconf(_SC_PAGESIZE)) /
         (1 << 20);
}

/// Every module is different, and calls libdevice.
void residentMemory(State& state, const Setup& setup) {
  const Compiler compiler =
      Compiler::create(setup.cached().memoryCacheBytes(1 << 20).diskCacheBytes(4 << 20)).value();
  int count = 0;
  for ([[maybe_unused]] const auto iteration : state) {
    const std::string text = strFormat(R"(declare float @__nv_tanhf(float)
        define ptx_kernel void @k{0}(ptr %p, float %x) {{
          %y = fadd float %x, {0}.0
          %z = call float @__nv_tanhf(float %y)
          store float %z, ptr %p
          ret void
        }})",
                                       ++count);
    compiler.compile(Source::llvmIr(text), CompileOptions(kTarget).emit(Emit::Ptx)).value();
    if (count == 1000 || count % 5000 == 0)
      state.counters[strFormat("MiB_at_{}", count)] = residentMebibytes();
  }
}

template <class... Arguments>
auto* add(const char* name, benchmark::TimeUnit unit, const Arguments&... arguments) {
  return benchmark::RegisterBenchmark(name, arguments...)->Unit(unit)->UseRealTime();
}

void run(const fs::path& folder) {
  Setup setup{.scratch = fs::temp_directory_path() / strFormat("bench-compile-{}", getpid())};
  for (const fs::path& file : fs::directory_iterator(folder)) {
    if (file.extension() == ".ll") setup.modules.push_back(Source::fromFile(file).value());
  }
  if (setup.modules.empty()) throw std::runtime_error("the folder has no .ll file");
  std::ranges::sort(setup.modules, {}, &Source::name);
  fs::create_directories(setup.scratch);
  add("resident_memory", benchmark::kMillisecond, residentMemory, setup)->Iterations(10'000);
  add("ir_to_cubin", benchmark::kSecond, irToCubin, setup)->Iterations(1);
  add("hit/memory", benchmark::kMicrosecond, cacheHit, setup, true);
  add("hit/disk", benchmark::kMicrosecond, cacheHit, setup, false);
  add("hit/process", benchmark::kMillisecond, processHit, setup);
  add("threads/ptx", benchmark::kSecond, eightThreads, setup, Emit::Ptx)->Iterations(1);
  add("threads/cubin", benchmark::kSecond, eightThreads, setup, Emit::Cubin)->Iterations(1);
  benchmark::RunSpecifiedBenchmarks();
  fs::remove_all(setup.scratch);
}

}  // namespace
}  // namespace ptxkit

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  if (argc != 2) {
    std::fputs("usage: bench-compile FOLDER_OF_LL_FILES [--benchmark_filter=REGEX]\n", stderr);
    return 2;
  }
  ptxkit::run(argv[1]);
} catch (const std::exception& failure) {
  std::fprintf(stderr, "bench-compile: %s\n", failure.what());
  return 1;
}
