#include "gemm/tune/harness/verify.h"

#include <cmath>
#include <utility>

#include "gemm/tune/harness/reference.h"
#include "support/text.h"
#include "support/try.h"

namespace ptxkit::gemm::harness {
namespace {

/// The most that rounding to nearest changes a number, as a fraction of it.
float roundingOf(DataType type) {
  if (type == DataType::F32) return 0x1p-24F;
  return type == DataType::F16 ? 0x1p-11F : 0x1p-8F;
}

std::string describeFindings(const Findings& findings, const View& d) {
  const auto first = static_cast<long long>(findings.firstWrong);
  const long long line = first / d.columns;
  std::string text =
      strFormat("{} of {} elements are wrong", findings.wrong, d.batch * d.rows * d.columns);
  if (findings.unwritten > 0) text += strFormat(" ({} never written)", findings.unwritten);
  return text + strFormat(
                    ", within rows {}..{} and columns {}..{}; D{}[{}][{}] is {:.7g}, not "
                    "{:.7g} (allowed: {:.2g})",
                    findings.firstRow, findings.lastRow, findings.firstColumn, findings.lastColumn,
                    d.batch > 1 ? strFormat("[{}]", line / d.rows) : "", line % d.rows,
                    first % d.columns, findings.actual, findings.expected, findings.allowed);
}

std::string describeStray(std::uint64_t bytes, const char* first, const View& d, DataType type) {
  const std::int64_t offset = first - static_cast<const char*>(d.data);
  const std::int64_t element = offset / elementBytes(type);
  return strFormat(
      "it changed {} bytes outside D, the first {}", bytes,
      offset < 0 ? strFormat("{} bytes before its start", -offset)
                 : strFormat("at row {}, column {}", element / d.rowStep, element % d.rowStep));
}

/// One set of inputs with its reference, against which plans are tried one after another.
class Trial {
 public:
  Trial(const Context& context, const Checker& checker, const Problem& problem,
        const Operands& operands, const Reference& reference, const Buffer& findings,
        Pattern pattern)
      : context_(context),
        checker_(checker),
        problem_(problem),
        operands_(operands),
        reference_(reference),
        findings_(findings),
        pattern_(pattern) {}

  Result<void> prepare() {
    PTXKIT_TRY(operands_.fill(context_, pattern_));
    PTXKIT_TRY(reference_.compute(context_, operands_));
    PTXKIT_TRY_ASSIGN(inputChecksum_, context_.probes.checksum(operands_.inputRegion()));
    return {};
  }

  Result<Verification> tryPlan(const Plan& plan) const {
    const Result<void> queued = queue(plan);
    if (const Result<void> ran = context_.device().synchronize(); !ran) {
      return Error(ErrorCode::VerificationFailed,
                   strFormat("'{}' faulted on {}: {}", plan->description(), describe(problem_),
                             ran.error().message()),
                   "run it under compute-sanitizer to find the access; this process can no longer "
                   "use the GPU");
    }
    PTXKIT_TRY_ASSIGN(Verification verification, inspect(plan));
    if (!queued) verification.failure = "it did not run: " + queued.error().message();
    if (!queued && exact() && plan->mayDecline() &&
        queued.error().code() == ErrorCode::Unsupported) {
      verification.declined =
          queued.error().message().empty() ? "it declined" : queued.error().message();
    }
    if (verification.failure.empty()) return verification;
    verification.failure =
        strFormat("{}: {}", exact() ? "on inputs of 1 and -1" : "on random inputs, from a graph",
                  verification.failure);
    // It may have damaged the inputs or the guard bands.
    PTXKIT_TRY(operands_.fill(context_, pattern_));
    PTXKIT_TRY(context_.stream().synchronize());
    return verification;
  }

  /// What is wrong with the first set that is.
  Result<std::string> tryTimed(const Plan& plan, const runtime::Graph& graph) const {
    PTXKIT_TRY(operands_.fill(context_, pattern_));
    PTXKIT_TRY(graph.launch(context_.stream()));
    for (std::size_t set = 0; set < operands_.sets(); ++set) {
      PTXKIT_TRY(plan->afterRuns(operands_.arguments(set), context_.stream()));
    }
    PTXKIT_TRY(context_.device().synchronize());
    for (std::size_t set = 0; set < operands_.sets(); ++set) {
      PTXKIT_TRY_ASSIGN(const Findings findings, checkD(plan, set));
      if (findings.wrong == 0) continue;
      return strFormat("as it was timed, on copy {} of {}: {}", set + 1, operands_.sets(),
                       describeFindings(findings, operands_.view(Operand::D)));
    }
    return std::string();
  }

 private:
  bool exact() const { return pattern_ == Pattern::Signs; }

  Result<void> queue(const Plan& plan) const {
    PTXKIT_TRY(plan->beforeRuns(operands_.arguments(0), context_.stream()));
    PTXKIT_TRY(exact() ? queueDirectly(plan) : queueFromGraph(plan));
    return plan->afterRuns(operands_.arguments(0), context_.stream());
  }

  Result<void> queueDirectly(const Plan& plan) const {
    return plan->run(operands_.arguments(0), context_.stream());
  }

  /// Timing sees only what a capture sees, so work that escapes the capture must not count here.
  Result<void> queueFromGraph(const Plan& plan) const {
    PTXKIT_TRY_ASSIGN(const runtime::Graph graph,
                      runtime::Graph::capture(context_.device(), context_.stream(),
                                              [&] { return queueDirectly(plan); }));
    // A graph has scratch memory of its own, and only a second replay meets what a run left there.
    PTXKIT_TRY(graph.launch(context_.stream()));
    PTXKIT_TRY(context_.device().synchronize());
    PTXKIT_TRY(poisonD());
    PTXKIT_TRY(graph.launch(context_.stream()));
    return context_.stream().synchronize();
  }

  Result<void> poisonD() const {
    return context_.fill.launch(context_.probes.everywhere(), operands_.view(Operand::D),
                                Pattern::Poison, 0.0F, std::uint64_t{0});
  }

  Expectation expectation() const {
    const Arguments arguments = operands_.arguments(0);
    const float rounding = roundingOf(problem_.output);
    return {
        .reference = reference_.values(),
        .d = operands_.view(Operand::D),
        .c = operands_.view(Operand::C),
        .bias = operands_.view(Operand::Bias),
        .residual = operands_.view(Operand::Residual),
        .groupOfRow = reference_.groupOfRow(),
        .scaleA =
            problem_.has(Scaling::Tensor) ? static_cast<const float*>(arguments.scaleA) : nullptr,
        .scaleB = static_cast<const float*>(arguments.scaleB),
        .epilogueData = arguments.epilogueData,
        .alpha = arguments.alpha,
        .beta = arguments.beta,
        .activation = static_cast<int>(problem_.activation),
        .customEpilogue = !problem_.customEpilogue.empty(),
        .accumulationError =
            exact() ? 0 : static_cast<float>(accumulationError(problem_.input, problem_.k)),
        .finalRounding = rounding,
        .earlyRounding = epilogueName(problem_) == "none" ? 0 : rounding,
        .smallestStep = problem_.output == DataType::F16 ? 0x1p-24F : 0x1p-120F,
    };
  }

  /// All sets hold the same inputs.
  Result<Findings> checkD(const Plan& plan, std::size_t set = 0) const {
    Findings findings;
    PTXKIT_TRY(findings_.upload(&findings, sizeof findings));
    Expectation expected = expectation();
    if (plan->backend() == GemmBackend::Automatic) {
      expected.accumulationError += static_cast<float>(operands_.inputs().tolerance);
    }
    expected.d.data = operands_.arguments(set).d;
    PTXKIT_TRY(checker_.check.launch(context_.probes.everywhere(), expected, findings_));
    PTXKIT_TRY(
        checker_.explain.launch(LaunchConfig(1, 1).stream(context_.stream()), expected, findings_));
    PTXKIT_TRY(context_.stream().synchronize());
    PTXKIT_TRY(findings_.download(&findings, sizeof findings));
    return findings;
  }

  /// Leaves D poisoned for the next plan.
  Result<Verification> inspect(const Plan& plan) const {
    const View d = operands_.view(Operand::D);
    const measure::Region output = operands_.outputRegion();
    PTXKIT_TRY_ASSIGN(const Findings findings, checkD(plan));
    PTXKIT_TRY(poisonD());
    PTXKIT_TRY_ASSIGN(const measure::Disturbance stray, context_.probes.findDisturbed(output));
    PTXKIT_TRY_ASSIGN(const std::uint64_t sum, context_.probes.checksum(operands_.inputRegion()));

    std::vector<std::string> faults;
    if (findings.wrong > 0) faults.push_back(describeFindings(findings, d));
    if (const auto unchecked = layoutD(problem_).elements() - findings.right - findings.wrong) {
      faults.push_back(strFormat("the check never reached {} elements", unchecked));
    }
    if (stray.bytes > 0) {
      faults.push_back(
          describeStray(stray.bytes, output.start + stray.firstOffset, d, problem_.output));
    }
    if (sum != inputChecksum_) faults.emplace_back("it wrote to its inputs or next to them");
    return Verification{join(faults, "; "), findings.worstError};
  }

  const Context& context_;
  const Checker& checker_;
  const Problem& problem_;
  const Operands& operands_;
  const Reference& reference_;
  const Buffer& findings_;
  Pattern pattern_;
  std::uint64_t inputChecksum_ = 0;
};

}  // namespace

double accumulationError(DataType input, std::int64_t k) {
  const auto terms = static_cast<double>(k);
  // Rounding to nearest wanders with the root of k. Tensor cores truncate, which adds up with k.
  const double summing = (16 + 8 * std::sqrt(terms) + terms / 4) * 0x1p-24;
  // Tf32 cuts each input to 10 bits. Hopper keeps about 14 bits of a sum of FP8 products until it
  // is added to the f32 sum.
  if (input == DataType::Tf32) return summing + 0x1p-8;
  return isFp8(input) ? summing + 0x1p-7 : summing;
}

Result<void> checkFits(const Device& device, const Problem& problem, bool timed) {
  const std::int64_t likeD = 1 + (problem.addend ? 1 : 0) + (problem.residual ? 1 : 0);
  const std::int64_t setBytes =
      (layoutA(problem).span() + layoutB(problem).span()) * elementBytes(problem.input) +
      likeD * layoutD(problem).span() * elementBytes(problem.output);
  const auto gibibytes = [](auto bytes) { return static_cast<double>(bytes) / 0x1p30; };
  // Timing rotates over two sets of even the largest operands.
  const double needed = gibibytes((timed ? 2 : 1) * setBytes + Reference::bytesFor(problem));
  if (needed <= gibibytes(device.memoryBytes())) return {};
  return Error(ErrorCode::OutOfMemory,
               strFormat("its operands and reference need {:.1f} GiB, but {} has {:.1f} GiB",
                         needed, device.name(), gibibytes(device.memoryBytes())),
               "use a smaller shape");
}

Result<std::vector<Verification>> verify(const Context& context, const Checker& checker,
                                         const Problem& problem, const Inputs& inputs,
                                         std::span<const Plan> plans,
                                         const std::function<void(const Plan&)>& beforeRun) {
  std::vector<Verification> verifications(plans.size());
  if (plans.empty()) return verifications;
  const Device& device = context.device();
  PTXKIT_TRY_ASSIGN(const Operands operands, Operands::guarded(device, problem, inputs));
  PTXKIT_TRY_ASSIGN(const auto reference, Reference::allocate(device, problem));
  PTXKIT_TRY_ASSIGN(const Buffer findings, Buffer::allocate(device, sizeof(Findings)));
  for (const Pattern pattern : {Pattern::Signs, Pattern::Normal}) {
    Trial trial(context, checker, problem, operands, reference, findings, pattern);
    PTXKIT_TRY(trial.prepare());
    for (std::size_t i = 0; i < plans.size(); ++i) {
      if (!verifications[i].failure.empty()) continue;
      if (beforeRun) beforeRun(plans[i]);
      PTXKIT_TRY_ASSIGN(verifications[i], trial.tryPlan(plans[i]));
    }
  }
  return verifications;
}

Result<std::vector<std::string>> verifyTimed(const Context& context, const Checker& checker,
                                             const Problem& problem, const Operands& operands,
                                             std::span<const Plan> plans,
                                             std::span<const runtime::Graph> graphs) {
  PTXKIT_TRY_ASSIGN(const auto reference, Reference::allocate(context.device(), problem));
  PTXKIT_TRY_ASSIGN(const Buffer findings, Buffer::allocate(context.device(), sizeof(Findings)));
  Trial trial(context, checker, problem, operands, reference, findings, Pattern::Normal);
  PTXKIT_TRY(trial.prepare());
  std::vector<std::string> failures;
  for (std::size_t i = 0; i < plans.size(); ++i) {
    PTXKIT_TRY_ASSIGN(failures.emplace_back(), trial.tryTimed(plans[i], graphs[i]));
  }
  return failures;
}

}  // namespace ptxkit::gemm::harness
