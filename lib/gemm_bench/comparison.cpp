#include "gemm_bench/comparison.h"

#include <algorithm>
#include <cmath>
#include <ctime>
#include <map>
#include <optional>

#include "gemm/dynamic/set_plan.h"
#include "gemm/families/cublaslt/cublaslt.h"
#include "gemm/families/table.h"
#include "gemm/tune/harness/verify.h"
#include "gemm_bench/group_baseline.h"
#include "gemm_bench/padded_baseline.h"
#include "gemm_bench/report/text_table.h"
#include "gemm_bench/row_comparison.h"
#include "gemm_bench/user_kernel.h"
#include "measure/timing.h"
#include "runtime/device_state.h"
#include "support/text.h"
#include "support/thread_pool.h"
#include "support/try.h"
#include "vendor/cublaslt.h"

namespace ptxkit::gemm {
namespace {

using report::Report;
using report::Row;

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
    PTXKIT_TRY(*context_);
    for (std::size_t i = 0; i < prepared_.size(); ++i) {
      if (const auto& checker = *prepared_[i].checker; !checker) {
        return about(report_.rows[i].name, checker.error());
      }
    }
    if (report_.method.timed) {
      PTXKIT_TRY_ASSIGN(const double rate, measure::copyBandwidth((*context_)->probes));
      report_.machine.copyGigabytesPerSecond = std::round(rate / 1e9);
    }
    std::vector<std::string> userKernels;
    userKernels.reserve(comparison_.userKernels.size());
    for (const Comparison::UserKernel& kernel : comparison_.userKernels)
      userKernels.push_back(kernel.name);
    const report::TextTable table(report_, userKernels, comparison_.candidatesInText);
    show(table.heading());
    for (std::size_t i = 0; i < prepared_.size(); ++i) {
      if (const Result<void> ran = runRow(i); !ran) return about(report_.rows[i].name, ran.error());
      show(table.row(report_.rows[i]));
    }
    if (std::ranges::all_of(report_.rows, [](const Row& row) { return row.candidates.empty(); })) {
      return lastRefusal_.value_or(Error(
          ErrorCode::Unsupported, "no contender takes any of the problems", "add one that does"));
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
        [this] { context_ = harness::Context::create(device_, compiler_); }};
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
        tasks.emplace_back([&, this] {
          slot.library = problem.groups > 0 ? groupBaseline(device_, compiler_, problem)
                                            : buildPlans(device_, compiler_, problem,
                                                         GemmBackend::CublasLt, kAllConfigs);
        });
      }
      if (comparison_.jit && report_.method.maxM == 0) {
        tasks.emplace_back([&, this] {
          slot.jit = buildPlans(device_, compiler_, problem, GemmBackend::Jit, candidates);
        });
      }
    }
    if (comparison_.jit && report_.method.maxM > 0) addSetTasks(tasks);
    // Each call of buildPlans() starts threads of its own.
    const std::size_t cores = availableCores();
    parallelFor(
        tasks.size(), [&](std::size_t i) { tasks[i](); },
        std::clamp<std::size_t>(4 * cores / candidates, std::min<std::size_t>(cores, 3), cores));
    for (std::size_t i = 0; i < prepared_.size(); ++i) {
      if (owners[i] != i) prepared_[i].checker = prepared_[owners[i]].checker;
    }
  }

  /// One task for each Gemm with a dynamic m, which fills in all the rows that it serves.
  void addSetTasks(std::vector<std::function<void()>>& tasks) {
    const auto servingOf = [this](std::size_t row) {
      return *servingProblem(report_.rows[row].problem, report_.method.maxM);
    };
    std::map<std::string, std::vector<std::size_t>> served;
    for (std::size_t i = 0; i < prepared_.size(); ++i) {
      const Problem serving = servingOf(i);
      served[strFormat("{} {} {}", describe(serving), serving.expectedGroupRows,
                       serving.customEpilogue)]
          .push_back(i);
    }
    for (const auto& entry : served) {
      tasks.emplace_back([this, rows = entry.second, problem = servingOf(entry.second.front())] {
        const auto set = buildSetPlan(device_, compiler_, problem);
        for (const std::size_t i : rows) {
          prepared_[i].jit =
              set ? Result<std::vector<Plan>>(std::vector{fixRows(*set, report_.rows[i].problem.m)})
                  : set.error();
        }
      });
    }
  }

  void enter(std::string_view contender, const Result<std::vector<Plan>>& plans, Row& row,
             std::vector<Contender>& contenders) {
    if (plans) {
      contenders.push_back({std::string(contender), *plans});
    } else if (const Error& error = plans.error(); error.code() == ErrorCode::Unsupported) {
      row.notes.push_back(strFormat("{} is left out: {}", contender, error.message()));
      lastRefusal_ =
          Error(error.code(), "no contender takes any of the problems; " + row.notes.back(),
                error.remedy());
    } else {
      contenders.push_back(
          {std::string(contender), {}, "it could not be prepared: " + error.toString()});
    }
  }

  Result<void> runRow(std::size_t index) {
    Row& row = report_.rows[index];
    const Prepared& prepared = prepared_[index];
    std::vector<Contender> contenders;
    if (prepared.library) enter(report::kBaseline, *prepared.library, row, contenders);
    if (prepared.jit) enter(report::kJit, *prepared.jit, row, contenders);
    for (const Comparison::UserKernel& kernel : comparison_.userKernels) {
      enter(kernel.name, userKernelPlans(kernel, row.problem), row, contenders);
    }
    if (prepared.library && *prepared.library &&
        hasSeparateEpilogue((*prepared.library)->front())) {
      row.notes.emplace_back("the baseline is cuBLASLt plus a separate epilogue kernel");
    }

    const RowComparison comparison{
        **context_, **prepared.checker, comparison_.inputs, report_.method,
        [&](std::string_view step) {
          announce(strFormat("{}/{} {}: {}", index + 1, prepared_.size(), row.name, step));
        }};
    PTXKIT_TRY(comparison.run(contenders, row));
    if (comparison_.cublasLt && report_.method.timed)
      PTXKIT_TRY(addPaddedBaseline(comparison, compiler_, row));
    if (comparison_.remember) PTXKIT_TRY(remember(row, contenders));
    // Its plans hold workspaces.
    prepared_[index] = {};
    return {};
  }

  Result<void> remember(const Row& row, const std::vector<Contender>& contenders) const {
    std::vector<Winner> winners;
    for (const Contender& contender : contenders) {
      const report::Measurement* best = row.find(contender.name);
      // A Gemm cannot use a baseline that knows the routing.
      if (row.problem.groups > 0 && contender.name != report::kJit) continue;
      if (!report::isBuiltIn(contender.name) || best == nullptr || !best->timed()) continue;
      const Plan& plan =
          *std::ranges::find(contender.plans, best->description, &detail::GemmPlan::description);
      winners.push_back(winnerOf(plan, best->time().median));
    }
    GemmBackend among = comparison_.cublasLt ? GemmBackend::Automatic : GemmBackend::Jit;
    if (!comparison_.jit) among = GemmBackend::CublasLt;
    return rememberWinners(TuningRecords(defaultRecordFolder(compiler_)),
                           tuningKey(device_, compiler_, row.problem, among), winners);
  }

  const Comparison& comparison_;
  const Device& device_;
  const Compiler& compiler_;
  Report& report_;
  std::optional<Result<harness::Context>> context_;
  std::vector<Prepared> prepared_;
  std::optional<Error> lastRefusal_;
};

}  // namespace

Result<Report> runComparison(const Comparison& comparison, const Device& device,
                             const Compiler& compiler) {
  Report report{.date = now(), .method = comparison.method};
  report.method.jitCandidates = comparison.tune && comparison.jit ? comparison.candidates : 1;
  report.method.tolerance = comparison.inputs.tolerance;
  report.method.seed = comparison.inputs.seed;
  PTXKIT_TRY_ASSIGN(report.rows, emptyRows(comparison));
  for (const Row& row : report.rows) {
    const Result<void> fits = harness::checkFits(device, row.problem, report.method.timed);
    if (!fits) return about(row.name, fits.error());
  }
  PTXKIT_TRY_ASSIGN(report.machine, machineOf(device, compiler, comparison.cublasLt));
  // A contender's callback finds the GPU's context current.
  const runtime::ContextScope scope(device);
  PTXKIT_TRY(Runner(comparison, device, compiler, report).run());
  return report;
}

}  // namespace ptxkit::gemm
