#include "measure/probes.h"

#include "support/embedded_file.h"
#include "support/try.h"

namespace ptxkit {

std::span<const EmbeddedFile> measureDeviceFiles();

namespace measure {
namespace {

constexpr std::uint64_t kWordBytes = 16;
constexpr int kThreads = 256;
constexpr int kBlocksPerMultiprocessor = 8;

}  // namespace

std::string_view probesSource() { return embeddedBytes(measureDeviceFiles(), "probes.cu"); }

Result<Probes> Probes::load(const Device& device, const Artifact& compiled) {
  PTXKIT_TRY_ASSIGN(Stream stream, Stream::create(device));
  PTXKIT_TRY_ASSIGN(Program program, Program::load(compiled, device));
  PTXKIT_TRY_ASSIGN(Buffer results, Buffer::allocate(device, sizeof(Results)));
  return Probes(device, std::move(stream), std::move(program), std::move(results));
}

LaunchConfig Probes::everywhere() const {
  return LaunchConfig(device_.multiprocessorCount() * kBlocksPerMultiprocessor, kThreads)
      .stream(stream_);
}

template <class... Arguments>
Result<Probes::Results> Probes::ask(std::string_view kernel, const LaunchConfig& config,
                                    const Arguments&... arguments) const {
  PTXKIT_TRY_ASSIGN(const Kernel probe, program_.kernel(kernel));
  PTXKIT_TRY(results_.fill(0, stream_));
  PTXKIT_TRY(probe.launch(config, arguments..., results_));
  PTXKIT_TRY(stream_.synchronize());
  Results results{};
  PTXKIT_TRY(results_.download(results.data(), sizeof results));
  return results;
}

Result<std::uint64_t> Probes::checksum(Region region) const {
  PTXKIT_TRY_ASSIGN(const Results results,
                    ask("checksum", everywhere(), region.start, region.bytes / kWordBytes));
  return results[0];
}

Result<Disturbance> Probes::findDisturbed(Region region) const {
  PTXKIT_TRY_ASSIGN(const Results results,
                    ask("findDisturbed", everywhere(), region.start, region.bytes / kWordBytes));
  return Disturbance{results[0], ~results[1]};
}

Result<void> Probes::replicate(Region region, std::size_t periodBytes) const {
  PTXKIT_TRY_ASSIGN(const Kernel kernel, program_.kernel("replicate"));
  return kernel.launch(everywhere(), region.start, periodBytes / kWordBytes,
                       region.bytes / kWordBytes);
}

Result<void> Probes::markClock() const {
  PTXKIT_TRY_ASSIGN(const Kernel kernel, program_.kernel("markClock"));
  return kernel.launch(everywhere());
}

Result<double> Probes::clockMegahertz() const {
  PTXKIT_TRY_ASSIGN(const Results results, ask("countCycles", everywhere()));
  if (results[1] == 0) return 0.0;
  return 1e3 * static_cast<double>(results[0]) / static_cast<double>(results[1]);
}

}  // namespace measure
}  // namespace ptxkit
