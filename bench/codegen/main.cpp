#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <iostream>

#include "experiments.h"
#include "ptxkit/toolkit.h"
#include "support/files.h"
#include "support/text.h"
#include "support/try.h"

namespace ptxkit::bench {
namespace {

constexpr const char* kUsage =
    R"(usage: bench-codegen FILE_OR_FOLDER... [--benchmark_...]     compile times
       bench-codegen FILE_OR_FOLDER... --code                registers and spills
       bench-codegen FILE_OR_FOLDER... --launches=FILE.csv   those, and run times on a GPU
       bench-codegen --scaling[=COMPILES]                    threads, kernels and memory
--arch=sm_XX replaces sm_90a.
)";

Result<std::vector<IrFile>> readModules(const std::vector<std::filesystem::path>& places) {
  std::vector<std::filesystem::path> paths;
  for (const std::filesystem::path& place : places) {
    if (!is_directory(place)) {
      paths.push_back(place);
      continue;
    }
    for (const auto& entry : std::filesystem::directory_iterator(place)) {
      if (entry.path().extension() == ".ll") paths.push_back(entry.path());
    }
  }
  std::ranges::sort(paths);
  std::vector<IrFile> files;
  for (const std::filesystem::path& path : paths) {
    PTXKIT_TRY_ASSIGN(std::string text, readFile(path));
    files.push_back({path.filename(), std::move(text)});
  }
  return files;
}

Result<void> run(std::span<char*> arguments) {
  const Error wrongCall(ErrorCode::InvalidArgument, "wrong call", "see the usage below", kUsage);
  std::string architecture = "sm_90a";
  std::optional<std::string> launches;
  std::optional<int> compiles;
  std::vector<std::filesystem::path> places;
  for (const std::string_view argument : arguments) {
    const std::string_view name = argument.substr(0, argument.find('='));
    const std::string value(argument.substr(std::min(name.size() + 1, argument.size())));
    if (name == "--arch") {
      architecture = value;
    } else if (name == "--code" || name == "--launches") {
      launches = value;
    } else if (name == "--scaling") {
      compiles = parseInteger(value).value_or(10000);
    } else if (name.starts_with('-')) {
      return wrongCall;
    } else {
      places.emplace_back(argument);
    }
  }
  PTXKIT_TRY_ASSIGN(const Target target, Target::parse(architecture));
  PTXKIT_TRY_ASSIGN(const Toolkit toolkit, Toolkit::discover());
  PTXKIT_TRY_ASSIGN(const Component libdevice, toolkit.libdevice(target));
  const Setup setup{target, libdevice.path()};
  if (compiles) return measureScaling(setup, *compiles);
  PTXKIT_TRY_ASSIGN(const std::vector<IrFile> files, readModules(places));
  if (files.empty()) return wrongCall;
  return launches ? compareCode(files, setup, *launches) : compareCompileTimes(files, setup);
}

}  // namespace
}  // namespace ptxkit::bench

int main(int argc, char** argv) {
  setenv("CUDA_CACHE_DISABLE", "1", 1);
  // Defaults, which the caller's own flags replace.
  std::string defaults[] = {"--benchmark_repetitions=5", "--benchmark_min_time=0.01",
                            "--benchmark_enable_random_interleaving=true"};
  std::vector<char*> arguments = {argv[0]};
  for (std::string& flag : defaults) arguments.push_back(flag.data());
  arguments.insert(arguments.end(), argv + 1, argv + argc);
  int count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data(), [] { std::cout << ptxkit::bench::kUsage; });
  const ptxkit::Result<void> result =
      ptxkit::bench::run(std::span(arguments).subspan(1, count - 1));
  if (!result) std::cerr << "bench-codegen: " << result.error().toString() << "\n";
  return result ? 0 : 1;
}
