#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "ptxkit/compiler.h"
#include "ptxkit/gemm_problem.h"
#include "ptxkit/stream.h"

namespace ptxkit {
namespace detail {
struct GemmOptionsState;
class GemmPlan;
}  // namespace detail

enum class GemmBackend : int {
  /// On Hopper a JIT kernel, and elsewhere cuBLASLt; each stands in for the other.
  Automatic = 0,
  Jit = 1,
  CublasLt = 2,
};

class PTXKIT_API GemmOptions {
 public:
  GemmOptions();

  /// Default: GemmBackend::Automatic.
  GemmOptions& backend(GemmBackend backend);
  /// Time the candidates unless a winner is remembered, and remember it. Default: off, which takes
  /// a remembered winner or else the cost model's pick.
  GemmOptions& tune(bool on);
  /// Where winners are remembered; empty for nowhere. Default: gemm-tuning in the compiler's
  /// cache folder.
  GemmOptions& recordFolder(std::string folder);
  /// On sm_90 and newer, a JIT kernel starts while the previous kernel of the stream ends, and
  /// waits for it before it reads or writes an operand. Default: off.
  GemmOptions& dependentLaunch(bool on);
  /// A promise that no queued work writes B, so that a dependent launch can fetch it before that
  /// wait. With few rows, B also leaves L2 first, as a model's weights should. Default: off.
  GemmOptions& constantB(bool on);

  const detail::GemmOptionsState& state() const { return *state_; }

 private:
  detail::Boxed<detail::GemmOptionsState> state_;
};

/// A matrix product made ready for one problem on one GPU. Copies are cheap, and any thread may run
/// it on any stream.
class PTXKIT_API Gemm {
 public:
  static Result<Gemm> create(const Device& device, const Compiler& compiler,
                             const GemmProblem& problem, const GemmOptions& options = {});

  /// Queues the product. It may be captured in a CUDA graph.
  Result<void> run(const GemmArguments& arguments, const Stream& stream = {}) const;

  /// The scratch memory that is enough for every run, if you lend it. Often 0.
  std::size_t workspaceBytes() const;
  /// What is enough for a run with `m` rows. With a dynamic m, few rows often need none.
  std::size_t workspaceBytesFor(std::int64_t m) const;

  /// Jit or CublasLt.
  GemmBackend backend() const;
  /// Names the kernel that runs; with a dynamic m, all that can.
  const std::string& description() const;

  explicit Gemm(std::shared_ptr<const detail::GemmPlan> plan) : plan_(std::move(plan)) {}

 private:
  std::shared_ptr<const detail::GemmPlan> plan_;
};

}  // namespace ptxkit
