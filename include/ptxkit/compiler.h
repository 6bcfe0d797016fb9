#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ptxkit/artifact.h"
#include "ptxkit/compile_options.h"
#include "ptxkit/source.h"
#include "ptxkit/toolkit.h"

namespace ptxkit {
namespace detail {
struct CompilerOptionsState;
struct CompilerState;
}  // namespace detail

class PTXKIT_API CompilerOptions {
 public:
  CompilerOptions();

  /// Default: Toolkit::discover().
  CompilerOptions& toolkit(Toolkit toolkit);

  const detail::CompilerOptionsState& state() const { return *state_; }

 private:
  detail::Boxed<detail::CompilerOptionsState> state_;
};

/// Compiles LLVM IR, CUDA C++ and PTX. It needs no GPU and no driver. Any thread may call it, and
/// copies share one cache.
class PTXKIT_API Compiler {
 public:
  static Result<Compiler> create(const CompilerOptions& options = {});

  Result<Artifact> compile(const Source& source, const CompileOptions& options) const;
  /// Links the sources into one program.
  Result<Artifact> compile(const std::vector<Source>& sources, const CompileOptions& options) const;

  const Toolkit& toolkit() const;

 private:
  explicit Compiler(std::shared_ptr<detail::CompilerState> state) : state_(std::move(state)) {}
  std::shared_ptr<detail::CompilerState> state_;
};

}  // namespace ptxkit
