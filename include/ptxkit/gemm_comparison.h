#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "ptxkit/gemm.h"
#include "ptxkit/gemm_report.h"

namespace ptxkit {
namespace detail {
struct GemmComparisonState;
}

/// Queues one product on `stream` and on no other, without waiting: it is timed inside a graph.
using GemmRun = std::function<Result<void>(const GemmArguments& arguments, const Stream& stream)>;
/// Makes your kernel ready for one problem, outside the timing. Unsupported leaves the problem out;
/// any other error counts as a failure. It is called on the thread that runs the comparison.
using GemmContender = std::function<Result<GemmRun>(const GemmProblem& problem)>;

/// Verifies ptxkit's JIT kernels, cuBLASLt and your own kernels, and times those that are right.
class PTXKIT_API GemmComparison {
 public:
  GemmComparison();

  /// The summary gives a geometric mean for each `group`.
  GemmComparison& add(const GemmProblem& problem, std::string name = {}, std::string group = {});
  /// With each group's rows, where add() would share them evenly.
  GemmComparison& addGrouped(const GemmProblem& problem, std::vector<int> rows,
                             std::string name = {}, std::string group = {});
  GemmComparison& contender(std::string name, GemmContender contender);
  /// For a kernel that keeps operands in layouts of its own. `before` gets each set of operands
  /// once its inputs are ready, and `after` must put the last run's result in D. They may wait for
  /// the GPU, and are not timed. Unsupported from the first `before` or run leaves the problem out.
  GemmComparison& contender(std::string name, GemmContender contender, GemmRun before,
                            GemmRun after);

  /// Whether the JIT kernels take part. Default: on.
  GemmComparison& jit(bool on);
  /// Whether cuBLASLt takes part. Without it there are times but no speed-ups. Default: on.
  GemmComparison& cublasLt(bool on);
  /// Try several JIT kernels, and show the fastest beside the cost model's pick. Default: off.
  GemmComparison& tune(bool on);
  /// How many JIT kernels tuning tries. Default: 12.
  GemmComparison& candidates(int count);
  /// Store each problem's winner for Gemm to use. It needs tuning and timing. Default: off.
  GemmComparison& remember(bool on);
  /// The JIT side is one untuned Gemm with a dynamic m up to this, for all problems that differ
  /// only in m. Default: 0, for a kernel made for each problem.
  GemmComparison& maxM(std::int64_t rows);

  /// Off verifies and times nothing. Default: on.
  GemmComparison& timed(bool on);
  /// For each contender; 6 or more. Default: 21.
  GemmComparison& samples(int count);
  /// From 50 on, the GPU's clock settles to each contender's own power draw. Default: 3.
  GemmComparison& sampleMilliseconds(double milliseconds);
  /// Idle time before each round of samples, which keeps the clock high. Default: 0.
  GemmComparison& restMilliseconds(double milliseconds);
  /// More error that your own kernels may have, as a fraction of the root of the sum of a product's
  /// squared terms. One that adds partial results in bf16 needs about 1/64. Default: 0.
  GemmComparison& tolerance(double fraction);
  /// For the random inputs. Default: 1.
  GemmComparison& seed(std::uint64_t seed);
  /// Default: 1.
  GemmComparison& alpha(float alpha);
  /// The `data` of custom epilogues. Default: max(m, n) random floats.
  GemmComparison& epilogueData(const void* data);

  /// Told of each step as it starts, on the thread that runs the comparison. Default: nobody.
  GemmComparison& onProgress(std::function<void(std::string_view step)> callback);
  /// Given GemmReport::toText(candidates) in pieces, as each is known. Default: nobody.
  GemmComparison& onText(std::function<void(std::string_view text)> callback,
                         bool candidates = false);

  /// Checks the settings and the problems, which needs no GPU.
  Result<void> validate() const;
  /// A wrong result is part of the report. A kernel that faults ends the comparison with an error.
  Result<GemmReport> run(const Device& device, const Compiler& compiler) const;

 private:
  detail::Boxed<detail::GemmComparisonState> state_;
};

}  // namespace ptxkit
