#include <iostream>
#include <random>

#include "codegen/codegen.h"
#include "experiments.h"
#include "measure/statistics.h"
#include "measure/timing.h"
#include "ptxkit/compiler.h"
#include "support/files.h"
#include "support/text.h"
#include "support/try.h"

namespace ptxkit::bench {
namespace {

constexpr std::size_t kBufferBytes = std::size_t{64} << 20;
// Enough runs in a graph to hide its launch, even for a kernel of two microseconds.
constexpr std::size_t kRunsInPass = 32;
constexpr std::size_t kPatternBytes = std::size_t{1} << 20;

// Stock LLVM refuses some modules as they are. It then gets them as ptxkit legalised them.
Result<std::string> compileBaseline(const IrFile& file, const Setup& setup, bool& legalized) {
  Result<std::string> direct = compileLazily(file, setup);
  legalized = !direct;
  if (direct) return direct;
  IrFile rewritten{file.name};
  PTXKIT_TRY(codegen::generate({.modules = {{file.name, file.text}},
                                .libdevice = setup.libdevice,
                                .target = setup.target,
                                .dump = [&](std::string_view stage, std::string_view ir) {
                                  if (stage == "legalize") rewritten.text = ir;
                                }}));
  return compileLazily(rewritten, setup);
}

/// A row "file,grid,block,shared bytes,arguments". The grid is X or XxY. Arguments are separated by
/// spaces: `p` for a buffer, a number with a point for a float, any other for an i32.
struct Launch {
  Dim3 grid{0};
  std::int64_t block = 0;
  std::int64_t sharedBytes = 0;
  std::vector<std::string_view> arguments;
};

std::optional<Launch> findLaunch(std::string_view table, std::string_view file) {
  const auto number = [](std::string_view text) { return parseInteger(trim(text)).value_or(0); };
  for (const std::string_view line : split(table, '\n')) {
    const std::vector<std::string_view> cells = split(line, ',');
    if (cells.size() != 5 || cells[0] != file) continue;
    const std::vector<std::string_view> grid = split(cells[1], 'x');
    return Launch{{number(grid[0]), grid.size() > 1 ? number(grid[1]) : 1},
                  number(cells[2]),
                  number(cells[3]),
                  split(trim(cells[4]), ' ')};
  }
  return std::nullopt;
}

measure::Region regionOf(const Buffer& buffer) {
  return {static_cast<char*>(buffer.data()), buffer.size()};
}

// Numbers between 0.25 and 1, whether they are read as bfloat or as float.
Result<void> fill(const measure::Probes& probes, const Buffer& buffer, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<std::uint16_t> pattern(kPatternBytes / 2);
  for (std::uint16_t& half : pattern) half = 0x3E80 + random() % 0x100;
  PTXKIT_TRY(buffer.upload(pattern.data(), kPatternBytes, 0, probes.stream()));
  return probes.replicate(regionOf(buffer), kPatternBytes);
}

Result<std::string> race(const measure::Probes& probes, std::span<const Artifact> artifacts,
                         const Launch& launch) {
  std::vector<Buffer> buffers;
  std::vector<KernelArgument> arguments;
  for (const std::string_view word : launch.arguments) {
    if (word == "p") {
      PTXKIT_TRY_ASSIGN(const Buffer buffer, Buffer::allocate(probes.device(), kBufferBytes));
      arguments.emplace_back(buffers.emplace_back(buffer));
    } else if (contains(word, ".")) {
      arguments.emplace_back(std::stof(std::string(word)));
    } else {
      arguments.emplace_back(std::stoi(std::string(word)));
    }
  }
  std::vector<measure::Work> contenders;
  std::vector<std::vector<std::uint64_t>> checksums;
  for (const Artifact& artifact : artifacts) {
    PTXKIT_TRY_ASSIGN(const Program program, Program::load(artifact, probes.device()));
    PTXKIT_TRY_ASSIGN(const Kernel kernel, program.kernel(artifact.kernels().front().name()));
    contenders.emplace_back([&, kernel](std::size_t /*set*/, const Stream& stream) {
      return kernel.launchWith(
          LaunchConfig(launch.grid, launch.block).sharedBytes(launch.sharedBytes).stream(stream),
          arguments);
    });
    for (unsigned i = 0; i < buffers.size(); ++i) PTXKIT_TRY(fill(probes, buffers[i], i));
    PTXKIT_TRY(contenders.back()(0, probes.stream()));
    checksums.emplace_back();
    for (const Buffer& buffer : buffers) {
      PTXKIT_TRY_ASSIGN(const std::uint64_t sum, probes.checksum(regionOf(buffer)));
      checksums.back().push_back(sum);
    }
  }
  // The lazy recipe also runs first, as a control: that ratio shows what the method cannot resolve.
  contenders.insert(contenders.begin(), measure::Work(contenders.back()));
  PTXKIT_TRY_ASSIGN(
      const measure::Timings timings,
      measure::timeInterleaved(
          probes, contenders,
          {.sets = kRunsInPass, .samples = 21, .sampleSeconds = 2e-3, .warmUpSeconds = 0.03}));
  const std::vector<double>& ours = timings.microseconds[1];
  const std::vector<double>& theirs = timings.microseconds[2];
  return strFormat("{:9.2f}{:9.2f}{:8.3f}{:8.3f}  {}", measure::estimateMedian(ours).median,
                   measure::estimateMedian(theirs).median,
                   measure::estimateSpeedup(ours, theirs).median,
                   measure::estimateSpeedup(timings.microseconds[0], theirs).median,
                   checksums[0] == checksums[1] ? "same" : "DIFFERENT");
}

std::string resources(const Artifact& artifact) {
  int registers = 0, spilled = 0;
  for (const KernelInfo& kernel : artifact.kernels()) {
    registers = std::max(registers, kernel.registers().value_or(0));
    spilled += kernel.spillStoreBytes().value_or(0);
  }
  return strFormat("{:7}/{:<4}", registers, spilled);
}

}  // namespace

Result<void> compareCode(std::span<const IrFile> files, const Setup& setup,
                         const std::string& launches) {
  PTXKIT_TRY_ASSIGN(const Compiler compiler, Compiler::create());
  std::string table;
  std::optional<measure::Probes> probes;
  if (!launches.empty()) {
    PTXKIT_TRY_ASSIGN(table, readFile(launches));
    PTXKIT_TRY_ASSIGN(const Device device, Device::open());
    PTXKIT_TRY_ASSIGN(const Artifact compiled,
                      compiler.compile(Source::cuda(std::string(measure::probesSource())),
                                       CompileOptions(device.target())));
    PTXKIT_TRY_ASSIGN(probes, measure::Probes::load(device, compiled));
    std::cout << device.name() << "\n";
  }
  std::cout
      << "* marks a module that the lazy recipe compiles only after ptxkit has legalised it.\n"
      << strFormat("{:32}{:>24}{:>18}\n", "", "registers/spilled bytes", "microseconds")
      << strFormat("{:32}{:>10}{:>12}{:>11}{:>9}{:>8} control  results\n", "", "ptxkit", "lazy",
                   "ptxkit", "lazy", "ratio");
  for (const IrFile& file : files) {
    bool legalized = false;
    std::vector<Artifact> artifacts;
    for (const Result<std::string>& ptx :
         {compileWithPtxkit(file, setup), compileBaseline(file, setup, legalized)}) {
      PTXKIT_TRY(ptx);
      PTXKIT_TRY_ASSIGN(Artifact artifact, compiler.compile(Source::ptx(*ptx, file.name),
                                                            CompileOptions(setup.target)));
      artifacts.push_back(std::move(artifact));
    }
    std::string times;
    if (const std::optional<Launch> launch = findLaunch(table, file.name)) {
      PTXKIT_TRY_ASSIGN(times, race(*probes, artifacts, *launch));
    }
    std::cout << strFormat("{:32}{}{}{}\n", file.name + (legalized ? "*" : ""),
                           resources(artifacts[0]), resources(artifacts[1]), times)
              << std::flush;
  }
  return {};
}

}  // namespace ptxkit::bench
