#include "gemm/comparison.h"

#include <algorithm>
#include <cmath>
#include <ctime>
#include <optional>
#include <set>

#include "gemm/cublaslt/cublaslt_plans.h"
#include "gemm/harness/contest.h"
#include "gemm/harness/verify.h"
#include "gemm/jit/jit_plans.h"
#include "gemm/report/text_table.h"
#include "measure/timing.h"
#include "runtime/device_state.h"
#include "support/parallel.h"
#include "support/text.h"
#include "support/try.h"
#include "vendor/cublaslt.h"

namespace ptxkit::gemm {
namespace {

using harness::Team;
using report::Report;
using report::Row;

constexpr int kMostSamples = 10'000;
constexpr double kLongestSampleMilliseconds = 10'000;

class GuestPlan final : public detail::GemmPlan {
 public:
  GuestPlan(const Problem& problem, std::string name, GemmRun run)
      : GemmPlan(problem, GemmBackend::Automatic, std::move(name)), run_(std::move(run)) {}

  Result<void> run(const Arguments& arguments, const Stream& stream) const override {
    return guarded([&] { return run_(GemmArguments(arguments), stream); });
  }

  /// A callback that calls value() on an error throws, perhaps in the middle of a graph capture.
  template <class Call>
  static auto guarded(Call call) -> decltype(call()) {
    try {
      return call();
    } catch (const BadResultAccess& thrown) {
      return thrown.error();
    } catch (const std::exception& thrown) {
      return Error(ErrorCode::InvalidArgument, strFormat("the contender threw: {}", thrown.what()),
                   "return an Error instead");
    }
  }

 private:
  GemmRun run_;
};

Error invalid(std::string message, std::string remedy) {
  return {ErrorCode::InvalidArgument, std::move(message), std::move(remedy)};
}

Error about(const std::string& row, const Error& error) {
  return {error.code(), strFormat("{}: {}", row, error.message()), error.remedy(), error.log()};
}

Result<void> checkSettings(const Comparison& comparison) {
  const report::Method& method = comparison.method;
  if (comparison.entries.empty()) return invalid("there is no problem to compare", "add one");
  if (!comparison.jit && !comparison.cublasLt && comparison.guests.empty()) {
    return invalid("there is no contender", "add one, or leave the JIT kernels or cuBLASLt in");
  }
  if (method.samples < measure::kFewestSamples || method.samples > kMostSamples) {
    return invalid(strFormat("{} samples are asked for", method.samples),
                   strFormat("take {} to {}", measure::kFewestSamples, kMostSamples));
  }
  if (!(method.sampleMilliseconds > 0 && method.sampleMilliseconds <= kLongestSampleMilliseconds)) {
    return invalid(strFormat("samples of {} ms are asked for", method.sampleMilliseconds),
                   strFormat("take more than 0 and up to {}", kLongestSampleMilliseconds));
  }
  if (comparison.candidates < 1) {
    return invalid(strFormat("{} candidates are asked for", comparison.candidates),
                   "take 1 or more");
  }
  if (!std::isnormal(comparison.inputs.alpha)) {
    return invalid(
        strFormat("with an alpha of {}, no product can be checked", comparison.inputs.alpha),
        "take a finite alpha other than 0");
  }
  std::set<std::string> names;
  for (const auto& [name, prepare] : comparison.guests) {
    if (!prepare)
      return invalid(strFormat("contender '{}' is an empty function", name), "give one");
    if (name.empty() || report::isBuiltIn(name) || !names.insert(name).second) {
      return invalid(strFormat("a contender cannot be called '{}'", name),
                     "give each a name of its own");
    }
  }
  return {};
}

Result<void> checkFits(const Row& row, const Device& device) {
  const auto gibibytes = [](auto bytes) { return static_cast<double>(bytes) / 0x1p30; };
  const double needed = gibibytes(harness::verificationBytes(row.problem));
  if (needed <= gibibytes(device.memoryBytes())) return {};
  return Error(ErrorCode::OutOfMemory,
               strFormat("{}: its operands and reference need {:.1f} GiB, but {} has {:.1f} GiB",
                         row.name, needed, device.name(), gibibytes(device.memoryBytes())),
               "use a smaller shape");
}

std::string now() {
  const std::time_t seconds = std::time(nullptr);
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  return strFormat("{}-{:02}-{:02}T{:02}:{:02}:{:02}Z", parts.tm_year + 1900, parts.tm_mon + 1,
                   parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec);
}

Result<report::Machine> machineOf(const Device& device, const Compiler& compiler, bool cublasLt) {
  const runtime::DeviceProperties& properties = device.state().properties;
  const std::optional<Version> toolkit = compiler.toolkit().version();
  report::Machine machine{.gpu = device.name(),
                          .target = device.target().toString(),
                          .multiprocessors = properties.multiprocessors,
                          .l2Bytes = properties.l2CacheBytes,
                          .memoryBytes = static_cast<std::int64_t>(properties.memoryBytes),
                          .maxClockMegahertz = properties.clockKilohertz / 1e3,
                          .memoryClockMegahertz = properties.memoryClockKilohertz / 1e3,
                          .ptxkit = libraryVersion().toString(),
                          .driver = device.driverVersion().toString(),
                          .toolkit = toolkit ? toolkit->toString() : ""};
  if (cublasLt) {
    PTXKIT_TRY_ASSIGN(const auto* library, vendor::CublasLt::load(device.toolkit()));
    machine.cublasLt = library->version.toString();
  }
  return machine;
}

/// What is compiled for one row before anything is timed.
struct Prepared {
  std::optional<Result<std::vector<Plan>>> library, jit;
  std::optional<Result<harness::Checker>> checker;
};

class Runner {
 public:
  Runner(const Comparison& comparison, const Device& device, const Compiler& compiler,
         Report& report)
      : comparison_(comparison), device_(device), compiler_(compiler), report_(report) {}

  Result<void> run() {
    announce("compiling");
    compileAll();
    PTXKIT_TRY(*bench_);
    for (std::size_t i = 0; i < prepared_.size(); ++i) {
      if (const auto& checker = *prepared_[i].checker; !checker) {
        return about(report_.rows[i].name, checker.error());
      }
    }
    if (report_.method.timed && comparison_.measuresBandwidth) {
      PTXKIT_TRY_ASSIGN(const double rate, measure::copyBandwidth((*bench_)->probes));
      report_.machine.copyGigabytesPerSecond = std::round(rate / 1e9);
    }
    const report::TextTable table(report_, comparison_.candidatesInText);
    show(table.heading());
    for (std::size_t i = 0; i < prepared_.size(); ++i) {
      if (const Result<void> ran = runRow(i); !ran) return about(report_.rows[i].name, ran.error());
      show(table.row(report_.rows[i]));
    }
    show(table.summary());
    return {};
  }

 private:
  void announce(std::string_view step) const {
    if (comparison_.onProgress) comparison_.onProgress(step);
  }
  void show(std::string_view text) const {
    if (comparison_.onText) comparison_.onText(text);
  }

  void compileAll() {
    prepared_.resize(report_.rows.size());
    std::vector<std::function<void()>> tasks{
        [this] { bench_ = harness::Bench::create(device_, compiler_); }};
    // Rows with one custom epilogue, or with none, share the first one's checker.
    std::vector<std::size_t> owners;
    const auto epilogueOf = [](const Row& row) -> const std::string& {
      return row.problem.customEpilogue;
    };
    const auto candidates = static_cast<std::size_t>(report_.method.jitCandidates);
    for (std::size_t i = 0; i < prepared_.size(); ++i) {
      const Problem& problem = report_.rows[i].problem;
      Prepared& slot = prepared_[i];
      owners.push_back(std::ranges::find(report_.rows, problem.customEpilogue, epilogueOf) -
                       report_.rows.begin());
      if (owners.back() == i) {
        tasks.emplace_back([&, this] {
          slot.checker = harness::Checker::create(device_, compiler_, problem.customEpilogue);
        });
      }
      if (comparison_.cublasLt) {
        tasks.emplace_back(
            [&, this] { slot.library = cublasLtPlans(device_, compiler_, problem); });
      }
      if (comparison_.jit) {
        tasks.emplace_back(
            [&, this] { slot.jit = jitPlans(device_, compiler_, problem, candidates); });
      }
    }
    // Each call of jitPlans() starts threads of its own.
    const std::size_t cores = availableCores();
    parallelFor(
        tasks.size(), [&](std::size_t i) { tasks[i](); },
        std::clamp<std::size_t>(4 * cores / candidates, std::min<std::size_t>(cores, 3), cores));
    for (std::size_t i = 0; i < prepared_.size(); ++i) {
      if (owners[i] != i) prepared_[i].checker = prepared_[owners[i]].checker;
    }
  }

  static void enter(std::string_view contender, const Result<std::vector<Plan>>& plans, Row& row,
                    std::vector<Team>& teams) {
    if (plans) {
      teams.push_back({std::string(contender), *plans});
    } else if (const Error& error = plans.error(); error.code() == ErrorCode::Unsupported) {
      row.notes.push_back(strFormat("{} is left out: {}", contender, error.message()));
    } else {
      teams.push_back(
          {std::string(contender), {}, "it could not be prepared: " + error.toString()});
    }
  }

  static Result<std::vector<Plan>> guestPlans(const Comparison::Guest& guest,
                                              const Problem& problem) {
    PTXKIT_TRY_ASSIGN(GemmRun run,
                      GuestPlan::guarded([&] { return guest.prepare(GemmProblem(problem)); }));
    return std::vector<Plan>{std::make_shared<GuestPlan>(problem, guest.name, std::move(run))};
  }

  Result<void> runRow(std::size_t index) {
    Row& row = report_.rows[index];
    const Prepared& prepared = prepared_[index];
    std::vector<Team> teams;
    if (prepared.library) enter(report::kBaseline, *prepared.library, row, teams);
    if (prepared.jit) enter(report::kJit, *prepared.jit, row, teams);
    for (const Comparison::Guest& guest : comparison_.guests) {
      enter(guest.name, guestPlans(guest, row.problem), row, teams);
    }
    if (prepared.library && *prepared.library &&
        hasSeparateEpilogue((*prepared.library)->front())) {
      row.notes.emplace_back("the baseline is cuBLASLt plus a separate epilogue kernel");
    }

    const harness::Contest contest{
        **bench_, **prepared.checker, comparison_.inputs, report_.method,
        [&](std::string_view step) {
          announce(strFormat("{}/{} {}: {}", index + 1, prepared_.size(), row.name, step));
        }};
    PTXKIT_TRY(contest.run(teams, row));
    if (comparison_.remember && comparison_.tune) PTXKIT_TRY(remember(row));
    // Its plans hold workspaces.
    prepared_[index] = {};
    return {};
  }

  Result<void> remember(const Row& row) const {
    GemmBackend among = comparison_.cublasLt ? GemmBackend::Automatic : GemmBackend::Jit;
    if (!comparison_.jit) among = GemmBackend::CublasLt;
    return rememberWinners(TuningRecords(defaultRecordFolder()), device_, compiler_, row, among);
  }

  const Comparison& comparison_;
  const Device& device_;
  const Compiler& compiler_;
  Report& report_;
  std::optional<Result<harness::Bench>> bench_;
  std::vector<Prepared> prepared_;
};

}  // namespace

Result<std::vector<Row>> emptyRows(const Comparison& comparison) {
  PTXKIT_TRY(checkSettings(comparison));
  std::vector<Row> rows;
  for (const auto& [given, name, group] : comparison.entries) {
    const std::string label =
        name.empty() ? strFormat("{}x{}x{}", given.m(), given.n(), given.k()) : name;
    const Result<Problem> problem = resolve(given);
    if (!problem) return about(label, problem.error());
    rows.push_back({label, group, *problem, harness::trafficBytes(*problem)});
  }
  return rows;
}

Result<Report> runComparison(const Comparison& comparison, const Device& device,
                             const Compiler& compiler) {
  Report report{.date = now(), .method = comparison.method};
  report.method.jitCandidates = comparison.tune && comparison.jit ? comparison.candidates : 1;
  report.method.seed = comparison.inputs.seed;
  PTXKIT_TRY_ASSIGN(report.rows, emptyRows(comparison));
  for (const Row& row : report.rows) PTXKIT_TRY(checkFits(row, device));
  PTXKIT_TRY_ASSIGN(report.machine, machineOf(device, compiler, comparison.cublasLt));
  // A contender's callback finds the GPU's context current.
  const runtime::ContextScope scope(device);
  PTXKIT_TRY(Runner(comparison, device, compiler, report).run());
  return report;
}

}  // namespace ptxkit::gemm
