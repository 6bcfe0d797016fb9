// Times a full discovery of this machine, and counts what it starts and loads.
#include <benchmark/benchmark.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>

#include "discovery/system_loader.h"
#include "ptxkit/toolkit.h"

namespace {
int subprocesses = 0;
}

extern "C" decltype(posix_spawn) __real_posix_spawn;
extern "C" int __wrap_posix_spawn(pid_t* child, const char* path,
                                  const posix_spawn_file_actions_t* actions,
                                  const posix_spawnattr_t* attributes, char* const* arguments,
                                  char* const* variables) {
  ++subprocesses;
  return __real_posix_spawn(child, path, actions, attributes, arguments, variables);
}

namespace ptxkit {
namespace {

/// Each run is the first in its process, as it is for a tool: no page of the code is mapped yet.
void firstInProcess(benchmark::State& state) {
  auto* seconds = static_cast<double*>(
      mmap(nullptr, sizeof(double), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  for ([[maybe_unused]] auto iteration : state) {
    const pid_t child = fork();
    if (child == 0) {
      const auto start = std::chrono::steady_clock::now();
      const bool found = Toolkit::discover().has_value();
      *seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
      _exit(found ? 0 : 1);
    }
    int status = 1;
    waitpid(child, &status, 0);
    if (status != 0) return state.SkipWithError("discovery failed");
    state.SetIterationTime(*seconds);
  }
}

void repeated(benchmark::State& state) {
  const std::size_t librariesBefore = discovery::loadedLibraries().size();
  subprocesses = 0;
  for ([[maybe_unused]] auto iteration : state) {
    Result<Toolkit> toolkit = Toolkit::discover();
    benchmark::DoNotOptimize(toolkit);
  }
  state.counters["subprocesses"] = {static_cast<double>(subprocesses),
                                    benchmark::Counter::kAvgIterations};
  state.counters["libraries_loaded"] = discovery::loadedLibraries().size() - librariesBefore;
  const Result<Toolkit> toolkit = Toolkit::discover();
  state.SetLabel(toolkit ? toolkit->root() : toolkit.error().message());
}

BENCHMARK(firstInProcess)->UseManualTime()->Unit(benchmark::kMillisecond);
BENCHMARK(repeated)->UseRealTime()->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace ptxkit

BENCHMARK_MAIN();
