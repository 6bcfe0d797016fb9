#include "ptxkit/gemm.h"

#include <optional>

#include "gemm/dynamic/set_tuning.h"
#include "gemm/families/table.h"
#include "gemm/tune/tuner.h"
#include "support/try.h"

namespace ptxkit {

struct detail::GemmOptionsState {
  GemmBackend backend = GemmBackend::Automatic;
  bool tune = false, dependentLaunch = false, constantB = false;
  std::optional<std::string> recordFolder;
};

namespace {

using gemm::Plan;
using gemm::Problem;

Result<Plan> firstOf(const Device& device, const Compiler& compiler, const Problem& problem,
                     GemmBackend backend) {
  if (problem.dynamicM && backend == GemmBackend::Jit) {
    PTXKIT_TRY_ASSIGN(Plan plan, gemm::buildSetPlan(device, compiler, problem));
    return plan;
  }
  PTXKIT_TRY_ASSIGN(const auto configs, gemm::rankConfigs(device, compiler, problem, backend));
  return configs.front()->build(device, compiler);
}

/// The JIT kernels need a recent compiler and driver, and an older one refuses them in many ways.
bool couldNotBeBuilt(ErrorCode code) {
  using enum ErrorCode;
  return code == InvalidSource || code == UnknownTarget || code == ComponentUnusable ||
         code == Incompatible || code == AssemblyFailed || code == CompilerCrashed;
}

Result<Plan> untimedChoice(const Device& device, const Compiler& compiler, const Problem& problem,
                           GemmBackend backend) {
  const auto fromLibrary = [&] {
    return firstOf(device, compiler, problem, GemmBackend::CublasLt);
  };
  const auto fromJit = [&] { return firstOf(device, compiler, problem, GemmBackend::Jit); };
  if (backend != GemmBackend::Automatic)
    return backend == GemmBackend::Jit ? fromJit() : fromLibrary();

  std::optional<Result<Plan>> library;
  if (gemm::preferredBackend(device.target()) == GemmBackend::CublasLt) library = fromLibrary();
  if (library && *library) return *library;
  Result<Plan> jit = fromJit();
  if (jit) return jit;
  const ErrorCode why = jit.error().code();
  const bool absent = why == ErrorCode::Unsupported || why == ErrorCode::ComponentMissing;
  if (!absent && !couldNotBeBuilt(why)) return jit;

  if (!library) library = fromLibrary();
  if (*library) return *library;
  if (!absent) return jit;
  const Error& error = library->error();
  return Error(error.code(), jit.error().message() + ", and " + error.message(), error.remedy(),
               error.log());
}

/// Null if the winner no longer exists.
Plan planOf(const Device& device, const Compiler& compiler, const Problem& problem,
            const gemm::Winner& winner) {
  const auto configs = gemm::rankConfigs(device, compiler, problem, winner.backend);
  if (!configs) return nullptr;
  for (const auto& config : *configs) {
    if (winner.is(*config)) return config->build(device, compiler).value_or(nullptr);
  }
  return nullptr;
}

Result<Plan> choose(const Device& device, const Compiler& compiler, const Problem& problem,
                    const detail::GemmOptionsState& options) {
  const gemm::TuningRecords records(
      options.recordFolder.value_or(gemm::defaultRecordFolder(compiler)));
  if (problem.dynamicM) {
    PTXKIT_TRY_ASSIGN(Plan plan, untimedChoice(device, compiler, problem, options.backend));
    const auto set = std::dynamic_pointer_cast<const gemm::SetPlan>(plan);
    return set ? gemm::tuneSet(records, device, compiler, set, options.tune) : plan;
  }
  if (const auto known =
          records.find(gemm::tuningKey(device, compiler, problem, options.backend))) {
    if (Plan plan = planOf(device, compiler, problem, *known)) return plan;
  }
  // Also before tuning: it gives the clearest error for a problem that nothing covers.
  PTXKIT_TRY_ASSIGN(Plan untimed, untimedChoice(device, compiler, problem, options.backend));
  if (!options.tune) return untimed;
  PTXKIT_TRY_ASSIGN(const gemm::Winner winner,
                    gemm::tune(records, device, compiler, problem, options.backend));
  Plan tuned = planOf(device, compiler, problem, winner);
  return tuned ? tuned : untimed;
}

}  // namespace

GemmOptions::GemmOptions() : state_(detail::GemmOptionsState{}) {}

GemmOptions& GemmOptions::backend(GemmBackend backend) {
  state_->backend = backend;
  return *this;
}

GemmOptions& GemmOptions::tune(bool on) {
  state_->tune = on;
  return *this;
}

GemmOptions& GemmOptions::recordFolder(std::string folder) {
  state_->recordFolder = std::move(folder);
  return *this;
}

GemmOptions& GemmOptions::dependentLaunch(bool on) {
  state_->dependentLaunch = on;
  return *this;
}

GemmOptions& GemmOptions::constantB(bool on) {
  state_->constantB = on;
  return *this;
}

Result<Gemm> Gemm::create(const Device& device, const Compiler& compiler,
                          const GemmProblem& problem, const GemmOptions& options) {
  PTXKIT_TRY_ASSIGN(Problem resolved, gemm::resolve(problem));
  resolved.dependentLaunch = options.state().dependentLaunch;
  resolved.constantB = resolved.dependentLaunch && options.state().constantB;
  PTXKIT_TRY_ASSIGN(Plan plan, choose(device, compiler, resolved, options.state()));
  return Gemm(std::move(plan));
}

Result<void> Gemm::run(const GemmArguments& arguments, const Stream& stream) const {
  PTXKIT_TRY(
      gemm::checkArguments(plan_->problem(), arguments.state(),
                           workspaceBytesFor(gemm::rowsOf(plan_->problem(), arguments.state()))));
  if (arguments.m() == 0) return {};
  return plan_->run(arguments.state(), stream);
}

std::size_t Gemm::workspaceBytes() const { return plan_->workspaceBytes(); }

std::size_t Gemm::workspaceBytesFor(std::int64_t m) const {
  return m >= 1 && m <= plan_->problem().m ? plan_->workspaceBytesFor(m) : 0;
}

GemmBackend Gemm::backend() const { return plan_->backend(); }
const std::string& Gemm::description() const { return plan_->description(); }

}  // namespace ptxkit
