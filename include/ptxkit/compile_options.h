#pragma once

#include <string>

#include "ptxkit/detail/boxed.h"
#include "ptxkit/export.h"
#include "ptxkit/target.h"

namespace ptxkit {
namespace detail {
struct CompileOptionsState;
}

/// How far a compile goes.
enum class Emit : int { Cubin = 1, Ptx = 2, Fatbin = 3, LlvmText = 4, LlvmBitcode = 5 };

class PTXKIT_API CompileOptions {
 public:
  explicit CompileOptions(Target target);

  /// Default: Emit::Cubin, which keeps the PTX too.
  CompileOptions& emit(Emit output);
  /// 0 to 3. Default: 3.
  CompileOptions& optimizationLevel(int level);

  /// Default: off, except for what an IR module's own flags ask.
  CompileOptions& flushDenormals(bool on);
  /// Whether a multiply and an add may fuse. Default: in IR where flagged, in CUDA C++ everywhere.
  CompileOptions& contraction(bool on);
  /// Default: on.
  CompileOptions& preciseDivision(bool on);
  /// Default: on.
  CompileOptions& preciseSqrt(bool on);
  /// Default: off.
  CompileOptions& fastMath(bool on);

  /// A macro for CUDA C++.
  CompileOptions& define(std::string name, std::string value = "1");
  /// A header that CUDA C++ can include by `name`.
  CompileOptions& header(std::string name, std::string text);
  /// A C++ expression such as "fill<float>", by which the kernel can then be found.
  CompileOptions& nameExpression(std::string expression);

  const detail::CompileOptionsState& state() const { return *state_; }

 private:
  detail::Boxed<detail::CompileOptionsState> state_;
};

}  // namespace ptxkit
