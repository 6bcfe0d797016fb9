#pragma once

#include <cstdint>
#include <memory>

#include "ptxkit/compiler.h"
#include "ptxkit/gemm_problem.h"
#include "ptxkit/stream.h"

namespace ptxkit {
namespace detail {
struct QuantizerState;
}

/// Turns rows of k bf16 or f16 values into e4m3 and the scales that a Gemm takes for A. A scale is
/// the largest magnitude among its values over 448. It needs sm_89 or newer. Copies are cheap, and
/// any thread may run it on any stream.
class PTXKIT_API Quantizer {
 public:
  /// `scaling` is Scaling::Row or Scaling::Block.
  static Result<Quantizer> create(const Device& device, const Compiler& compiler, std::int64_t k,
                                  DataType input, Scaling scaling);

  /// Queues the work on `m` packed rows, of which `input` and `output` are aligned to 16 bytes.
  /// Block scales get GemmArguments::scalePitches()'s default, for `maskedGroups` if it is not 0.
  Result<void> run(const void* input, void* output, void* scales, std::int64_t m,
                   const Stream& stream = {}, int maskedGroups = 0) const;

 private:
  explicit Quantizer(std::shared_ptr<const detail::QuantizerState> state)
      : state_(std::move(state)) {}

  std::shared_ptr<const detail::QuantizerState> state_;
};

}  // namespace ptxkit
