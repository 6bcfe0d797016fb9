#include <algorithm>
#include <array>
#include <utility>

#include "ptx-doctor/report.h"
#include "ptxkit/compiler.h"
#include "ptxkit/device.h"
#include "support/text.h"

namespace ptxkit::doctor {
namespace {

constexpr int kCapabilityMajor = 75;
constexpr int kCapabilityMinor = 76;

template <class... Arguments>
bool callDriver(const Library& driver, const char* name, Arguments... arguments) {
  const auto function = reinterpret_cast<int (*)(Arguments...)>(driver.symbol(name));
  return function != nullptr && function(arguments...) == 0;
}

/// Not through Device, which would make a context on every GPU and needs a recent driver.
std::optional<std::vector<Gpu>> listGpus(const Library& driver) {
  int count = 0;
  if (!callDriver(driver, "cuInit", 0U) || !callDriver(driver, "cuDeviceGetCount", &count))
    return {};
  std::vector<Gpu> gpus;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    int device = 0;
    int smMajor = 0;
    int smMinor = 0;
    std::array<char, 256> name{};
    if (callDriver(driver, "cuDeviceGet", &device, ordinal) &&
        callDriver(driver, "cuDeviceGetAttribute", &smMajor, kCapabilityMajor, device) &&
        callDriver(driver, "cuDeviceGetAttribute", &smMinor, kCapabilityMinor, device)) {
      callDriver(driver, "cuDeviceGetName", name.data(), static_cast<int>(name.size() - 1), device);
      gpus.push_back({name.data(), Target(smMajor * 10 + smMinor)});
    }
  }
  return gpus;
}

/// For a driver that cannot be asked, its release gives an upper bound.
std::optional<int> highestCudaMajor(const Component& driver) {
  constexpr std::pair<int, int> kFirstReleaseOfMajor[] = {{450, 11}, {525, 12}, {580, 13}};
  for (const auto& [release, cudaMajor] : kFirstReleaseOfMajor) {
    if (driver.version() && *driver.version() < Version(release)) return cudaMajor - 1;
  }
  return std::nullopt;
}

void checkDriverAge(Report& report, const Component& driver) {
  const std::optional<Version> full = report.toolkit.version();
  const std::optional<int> bound = highestCudaMajor(driver);
  if (!full || (!report.driverSupports && !bound)) return;
  const Version toolkit(full->majorNumber(), full->minorNumber());
  const Version supported = report.driverSupports.value_or(Version(bound.value_or(0)));
  const bool sameMajor = supported.majorNumber() == toolkit.majorNumber();
  if (supported >= toolkit || (sameMajor && !report.driverSupports)) return;

  // Since CUDA 11, machine code runs on every driver of its major.
  const bool cubinsRun = sameMajor && toolkit >= Version(11);
  report.warn(Error(
      ErrorCode::Incompatible,
      strFormat(
          "the driver '{}' supports CUDA {} and is older than the CUDA {} toolkit at '{}', so {}",
          driver.path(), supported.toString(), toolkit.toString(), report.toolkit.root(),
          cubinsRun ? "cubins will load but the toolkit's PTX may not" : "kernels will not load"),
      strFormat("{}update the driver, or use a CUDA {} toolkit",
                cubinsRun ? "compile to cubins, " : "", supported.toString())));
}

void examineDriver(Report& report, const Request& request) {
  const Result<Component> driver = report.toolkit.require("driver");
  if (!driver) return;
  const Result<Library> library = Library::load(report.toolkit, "driver");
  if (!library && !request.load) report.warn(library.error());
  if (library && library->symbol("cuDriverGetVersion") != nullptr) {
    report.driverSupports = library->version();
  }
  checkDriverAge(report, *driver);
  if (!library) return;

  if (std::optional<std::vector<Gpu>> gpus = listGpus(*library)) {
    report.gpus = *std::move(gpus);
    return;
  }
  const Result<int> count = Device::count(report.toolkit);
  if (count) return;
  const std::string subject =
      strFormat("driver '{}' ({}) does not work", driver->path(), driver->origin());
  if (contains(driver->path(), "/compat")) {
    report.warn(Error(ErrorCode::Incompatible,
                      "the compat " + subject + " with this GPU or kernel module",
                      "take its folder off the search path, and update the machine's own driver"));
  } else {
    report.warn(Error(count.error().code(), "the " + subject + ": " + count.error().message(),
                      count.error().remedy()));
  }
}

/// No table says what a toolkit supports, so this compiles an empty kernel.
void checkTarget(Report& report, Target target, const std::string& subject) {
  const Result<Compiler> compiler =
      Compiler::create(CompilerOptions().toolkit(report.toolkit).cache(false));
  if (!compiler) return report.warn(compiler.error());
  const Result<Artifact> artifact = compiler->compile(
      Source::llvmIr("define ptx_kernel void @empty() { ret void }"), CompileOptions(target));
  if (!artifact) {
    return report.warn(
        Error(artifact.error().code(),
              strFormat("cannot compile for {}: {}", subject, artifact.error().message()),
              artifact.error().remedy()));
  }
  for (const std::string& warning : artifact->warnings()) {
    report.warn(Error(ErrorCode::Unsupported,
                      strFormat("the toolkit does not fully support {}: {}", subject, warning),
                      "install a newer or more complete toolkit"));
  }
}

}  // namespace

void examineGpus(Report& report, const Request& request) {
  examineDriver(report, request);
  if (report.toolkit.root().empty()) return;
  if (request.arch) checkTarget(report, *request.arch, request.arch->toString());
  std::vector<Target> checked;
  for (const Gpu& gpu : report.gpus) {
    if (std::ranges::count(checked, gpu.target) > 0) continue;
    checked.push_back(gpu.target);
    checkTarget(report, gpu.target, strFormat("the GPU {} ({})", gpu.name, gpu.target.toString()));
  }
}

}  // namespace ptxkit::doctor
