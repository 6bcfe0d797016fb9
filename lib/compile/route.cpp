#include "compile/route.h"

#include <algorithm>

#include "compile/cuda/front_end.h"
#include "compile/targets.h"
#include "ptxkit/library.h"
#include "support/text.h"
#include "support/try.h"

namespace ptxkit::compile {
namespace {

/// NVRTC's assembler is ptxas in whole-program mode, so its code is better than nvJitLink's, and it
/// always takes NVRTC's PTX, which a ptxas of another release may not.
bool nvrtcShouldAssemble(const Route& route, const Job& job, const ProbedAssembler* other) {
  constexpr Version kFirstWithPtxasOptions(11, 6);
  if (route.nvrtc == nullptr || route.nvrtc->version < kFirstWithPtxasOptions ||
      job.sources.size() > 1 || job.options.assembler != Assembler::Auto) {
    return false;
  }
  return other == nullptr || other->kind != Assembler::Ptxas ||
         !nearestTarget(route.target, other->capabilities.targets, "") ||
         other->capabilities.maxPtx < ptxVersionOf(route.nvrtc->version);
}

Result<void> fitTarget(Route& route, const Capabilities& capabilities, const std::string& tool,
                       bool assembles) {
  route.maxPtx = capabilities.maxPtx;
  const Target wanted = route.target;
  const Result<Target> nearest = nearestTarget(wanted, capabilities.targets, tool);
  // PTX for an architecture that the toolkit has dropped is still good for that GPU's driver.
  if (!nearest && !assembles && nearest.error().code() == ErrorCode::Unsupported) return {};
  PTXKIT_TRY_ASSIGN(route.target, nearest);
  if (route.target == wanted) return {};

  std::string note = strFormat("{} is newer than {}, so the code is for the nearest target, {}",
                               wanted.toString(), tool, route.target.toString());
  if (assembles && !cubinRunsOn(route.target, wanted)) {
    route.assembler = nullptr;
    route.nvrtcAssembles = false;
    note += ", and stays PTX for the driver to assemble when it is loaded";
  }
  route.warnings.push_back(note);
  route.notes.push_back(std::move(note));
  return {};
}

/// The CUDA release that the driver supports. Asking does not initialise it.
std::optional<Version> driverRelease(const Toolkit& toolkit) {
  const Result<Library> driver = Library::load(toolkit, "driver");
  return driver ? driver->version() : std::nullopt;
}

std::optional<Version> ptxLimitOf(std::optional<Version> release) {
  return release ? std::optional(ptxVersionOf(*release)) : std::nullopt;
}

}  // namespace

Result<Route> chooseRoute(Toolchain& toolchain, const Job& job, Target wanted) {
  const Toolkit& toolkit = toolchain.toolkit();
  const Options& options = job.options;
  const bool assembles = options.emit == Emit::Cubin || options.emit == Emit::Fatbin;
  Route route{.target = wanted};
  if (job.has(Source::Language::Cuda)) {
    PTXKIT_TRY_ASSIGN(route.nvrtc, vendor::loadNvrtc(toolkit));
  }

  const Result<const ProbedAssembler*> found = toolchain.assembler(options.assembler);
  if (!found && options.assembler != Assembler::Auto) return found.error();
  const ProbedAssembler* assembler = found.value_or(nullptr);

  if (nvrtcShouldAssemble(route, job, assembler)) {
    route.nvrtcAssembles = assembles;
    const std::string name = "NVRTC " + route.nvrtc->version.toString();
    PTXKIT_TRY(fitTarget(route, nvrtcCapabilities(*route.nvrtc), name, assembles));
    if (route.nvrtcAssembles) route.notes.push_back("assembled by " + name);
  } else if (assembler != nullptr) {
    if (assembles) route.assembler = assembler->backend.get();
    const std::string name = assembler->backend->name();
    PTXKIT_TRY(fitTarget(route, assembler->capabilities, name, assembles));
    if (std::ranges::count(assembler->capabilities.targets, route.target) == 0) {
      route.maxPtx = ptxLimitOf(toolkit.version());
    }
    if (route.assembler != nullptr) route.notes.push_back("assembled by " + name);
  } else {
    const bool missing = found.error().code() == ErrorCode::ComponentMissing;
    if (assembles && (!missing || !toolkit.require("driver"))) return found.error();
    // The PTX is for the driver, or failing that for this release's tools.
    const std::optional<Version> driver = driverRelease(toolkit);
    route.maxPtx = ptxLimitOf(driver ? driver : toolkit.version());
    if (assembles) {
      route.warnings.emplace_back(
          "the toolkit has neither ptxas nor nvJitLink, so the code stays PTX for the driver to "
          "assemble when it is loaded");
    }
  }
  return route;
}

}  // namespace ptxkit::compile
