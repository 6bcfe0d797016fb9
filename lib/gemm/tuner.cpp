#include "gemm/tuner.h"

#include "gemm/comparison.h"
#include "gemm/embedded.h"
#include "support/text.h"
#include "support/try.h"
#include "vendor/cublaslt.h"

namespace ptxkit::gemm {
namespace {

constexpr report::Method kTuningMethod{.samples = 9, .sampleMilliseconds = 2};

/// As discovery found it: loading cuBLASLt only to ask would cost more than a cached compile.
std::string versionOf(const Toolkit& toolkit, std::string_view component) {
  const Result<Component> found = toolkit.require(component);
  if (!found) return "none";
  return found->version() ? found->version()->toString() : found->path();
}

const char* nameOf(GemmBackend among) {
  if (among == GemmBackend::Automatic) return "jit and cublaslt";
  return among == GemmBackend::Jit ? "jit" : "cublaslt";
}

std::optional<Winner> winnerOf(const report::Row& row, GemmBackend among) {
  std::optional<Winner> winner;
  for (const GemmBackend backend : {GemmBackend::CublasLt, GemmBackend::Jit}) {
    if (among != GemmBackend::Automatic && among != backend) continue;
    const auto* measured = row.find(backend == GemmBackend::Jit ? report::kJit : report::kBaseline);
    if (measured == nullptr || !measured->timed()) continue;
    const double time = measured->time().median;
    if (!winner || time < winner->microseconds) winner = {backend, measured->description, time};
  }
  return winner;
}

}  // namespace

TuningKey tuningKey(const Device& device, const Compiler& compiler, const Problem& problem,
                    GemmBackend among) {
  return {{"gpu", strFormat("{}, {}, {} SMs", device.name(), device.target().toString(),
                            device.multiprocessorCount())},
          {"ptxkit", libraryVersion().toString()},
          {"cublaslt", versionOf(device.toolkit(), "cublaslt")},
          {"nvrtc", versionOf(compiler.toolkit(), "nvrtc")},
          {"problem", describe(problem)},
          {"among", nameOf(among)}};
}

Result<void> rememberWinners(const TuningRecords& records, const Device& device,
                             const Compiler& compiler, const report::Row& row, GemmBackend among) {
  for (const GemmBackend part : {GemmBackend::Automatic, GemmBackend::Jit, GemmBackend::CublasLt}) {
    if (among != GemmBackend::Automatic && among != part) continue;
    if (const std::optional<Winner> winner = winnerOf(row, part)) {
      PTXKIT_TRY(records.store(tuningKey(device, compiler, row.problem, part), *winner));
    }
  }
  return {};
}

Result<Winner> tune(const TuningRecords& records, const Device& device, const Compiler& compiler,
                    const Problem& problem, GemmBackend among) {
  // The user's epilogue may read data that only a run supplies, so an empty one stands in for it.
  GemmProblem standIn(problem);
  if (!problem.customEpilogue.empty()) standIn.customEpilogue(std::string(kIdentityEpilogue));
  const bool withLibrary = among == GemmBackend::Automatic
                               ? vendor::CublasLt::load(device.toolkit()).has_value()
                               : among == GemmBackend::CublasLt;
  const Comparison comparison{.entries = {{standIn}},
                              .jit = among != GemmBackend::CublasLt,
                              .cublasLt = withLibrary,
                              .tune = true,
                              .method = kTuningMethod,
                              .measuresBandwidth = false};
  PTXKIT_TRY_ASSIGN(const report::Report report, runComparison(comparison, device, compiler));

  const report::Row& row = report.rows.front();
  if (const std::optional<Winner> winner = winnerOf(row, among)) {
    // A record that cannot be stored only means tuning again.
    static_cast<void>(rememberWinners(records, device, compiler, row, among));
    return *winner;
  }
  return Error(ErrorCode::VerificationFailed,
               strFormat("no kernel gave the right result for {}", describe(problem)),
               "use the other backend, and report this to ptxkit's maintainers",
               join(row.failures(), "\n"));
}

}  // namespace ptxkit::gemm
