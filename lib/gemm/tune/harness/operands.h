// A problem's operands in GPU memory.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "gemm/problem.h"
#include "gemm/tune/harness/context.h"
#include "gemm/tune/harness/kernel_types.h"

namespace ptxkit::gemm::harness {

/// The parts of a run that the problem leaves open.
struct Inputs {
  std::uint64_t seed = 1;
  float alpha = 1;
  /// Null stands for max(m, n) random floats.
  const void* epilogueData = nullptr;
  /// What a user's kernel may add to accumulationError().
  double tolerance = 0;
};

/// In the order in which they lie in memory.
enum class Operand : int { A, B, C, Bias, Residual, ScaleA, ScaleB, GroupRows, EpilogueData, D };

/// The fewest bytes that one run reads and writes.
std::int64_t trafficBytes(const Problem& problem);

/// One or more equal sets of operands. All that lies between and around the elements is poison.
class Operands {
 public:
  /// One set, between guard bands, and aligned no better than the problem promises.
  static Result<Operands> guarded(const Device& device, const Problem& problem,
                                  const Inputs& inputs);
  /// Enough sets that none is still in L2 when its turn comes again.
  static Result<Operands> rotating(const Device& device, const Problem& problem,
                                   const Inputs& inputs);

  /// Queues filling A and B with Pattern::Normal or Pattern::Signs, and the rest to go with them.
  Result<void> fill(const Context& context, Pattern pattern) const;

  const Inputs& inputs() const { return inputs_; }
  std::size_t sets() const { return sets_; }
  Arguments arguments(std::size_t set) const;

  // The rest describes the first set.

  /// As the operand is stored. `data` is null if the problem has no such operand.
  View view(Operand operand) const;
  measure::Region inputRegion() const;
  /// D with its guard bands.
  measure::Region outputRegion() const;

 private:
  static constexpr std::size_t kOperands = static_cast<std::size_t>(Operand::D) + 1;

  struct Placement {
    std::array<std::int64_t, kOperands> offsets{};
    std::int64_t outputStart = 0;
    std::int64_t setBytes = 0;
  };

  static Result<Operands> allocate(const Device& device, const Problem& problem,
                                   const Inputs& inputs, bool guarded, std::size_t sets);
  Operands(Problem problem, Inputs inputs, Placement placement, std::size_t sets, Buffer memory)
      : problem_(std::move(problem)),
        inputs_(inputs),
        placement_(placement),
        sets_(sets),
        memory_(std::move(memory)) {}

  char* base() const { return static_cast<char*>(memory_.data()); }
  void* address(Operand operand, std::size_t set) const;

  Problem problem_;
  Inputs inputs_;
  Placement placement_;
  std::size_t sets_;
  Buffer memory_;
};

}  // namespace ptxkit::gemm::harness
