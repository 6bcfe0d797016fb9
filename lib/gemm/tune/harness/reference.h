// The product of a problem's operands in f64, before its epilogue.
#pragma once

#include <cstdint>

#include "gemm/tune/harness/operands.h"

namespace ptxkit::gemm::harness {

class Reference {
 public:
  static std::int64_t bytesFor(const Problem& problem);
  static Result<Reference> allocate(const Device& device, const Problem& problem);

  /// Queues the work, for the first set of `operands`.
  Result<void> compute(const Context& context, const Operands& operands) const;

  const ReferenceValue* values() const { return static_cast<ReferenceValue*>(memory_.data()); }
  /// As Expectation has it.
  const int* groupOfRow() const;

 private:
  Reference(Problem problem, Buffer memory)
      : problem_(std::move(problem)), memory_(std::move(memory)) {}

  Problem problem_;
  Buffer memory_;
};

}  // namespace ptxkit::gemm::harness
