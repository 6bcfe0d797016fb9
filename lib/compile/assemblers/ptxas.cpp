#include <algorithm>

#include "compile/assemblers/backend.h"
#include "support/subprocess.h"
#include "support/text.h"
#include "support/try.h"

namespace ptxkit::compile {
namespace {

class Ptxas final : public AssemblerBackend {
 public:
  explicit Ptxas(Component program) : program_(std::move(program)) {}

  std::string name() const override {
    return program_.version() ? "ptxas " + program_.version()->toString() : "ptxas";
  }

  Result<Capabilities> probe() const override {
    PTXKIT_TRY_ASSIGN(
        const CommandOutcome help,
        runCommand({.arguments = {program_.path(), "--help"}, .timeout = std::chrono::minutes(1)}));
    Capabilities capabilities;
    // The accepted names are the quoted ones: the prose also mentions targets long dropped.
    for (const std::string_view piece : split(help.output, '\'')) {
      if (!piece.starts_with("sm_")) continue;
      const Result<Target> target = Target::parse(piece);
      if (target && std::ranges::count(capabilities.targets, *target) == 0) {
        capabilities.targets.push_back(*target);
      }
    }
    if (capabilities.targets.empty()) {
      return Error(ErrorCode::ComponentUnusable,
                   strFormat("'{}' lists no architecture in its --help", program_.path()),
                   "reinstall it, or choose another toolkit", help.errors);
    }
    PTXKIT_TRY_ASSIGN(capabilities.maxPtx, probeMaxPtx(*this, capabilities.targets.front()));
    return capabilities;
  }

  Result<Assembly> assemble(const std::string& ptx, const AssemblyRequest& request) const override {
    // No temporary files: nothing is left behind, and no writable folder is needed.
    Command command{.arguments = {program_.path(), "-arch=" + request.target.toString(),
                                  "/proc/self/fd/0", "-o", "/proc/self/fd/1"},
                    .input = ptx};
    for (std::string& argument : ptxasArguments(request)) {
      command.arguments.push_back(std::move(argument));
    }
    PTXKIT_TRY_ASSIGN(CommandOutcome outcome, runCommand(command));
    // Release 12.0 crashes on its way out after some refusals.
    if (outcome.signal != 0 && !contains(outcome.errors, "fatal   :")) {
      return Error(ErrorCode::CompilerCrashed,
                   strFormat("{} was ended by signal {}", name(), outcome.signal),
                   "try a lower optimisation level or another toolkit", outcome.errors);
    }
    // A host that ignores SIGCHLD leaves no status, so the output is the judge.
    if (outcome.signal != 0 || outcome.exitStatus.value_or(0) != 0 ||
        !outcome.output.starts_with("\177ELF")) {
      return Assembly{.log = outcome.errors + outcome.output};
    }
    return Assembly{std::move(outcome.output), std::move(outcome.errors)};
  }

 private:
  Component program_;
};

}  // namespace

Result<std::unique_ptr<AssemblerBackend>> openPtxas(const Toolkit& toolkit) {
  PTXKIT_TRY_ASSIGN(Component program, toolkit.require("ptxas"));
  return std::make_unique<Ptxas>(std::move(program));
}

}  // namespace ptxkit::compile
