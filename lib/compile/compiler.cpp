#include "ptxkit/compiler.h"

#include "compile/pipeline.h"
#include "support/try.h"

namespace ptxkit {
namespace detail {

struct CompilerOptionsState {
  std::optional<Toolkit> toolkit;
};

struct CompilerState {
  explicit CompilerState(Toolkit toolkit) : toolchain(std::move(toolkit)) {}
  compile::Toolchain toolchain;
};

}  // namespace detail

CompilerOptions::CompilerOptions() : state_(detail::CompilerOptionsState{}) {}

CompilerOptions& CompilerOptions::toolkit(Toolkit toolkit) {
  state_->toolkit = std::move(toolkit);
  return *this;
}

Result<Compiler> Compiler::create(const CompilerOptions& options) {
  const std::optional<Toolkit>& given = options.state().toolkit;
  PTXKIT_TRY_ASSIGN(Toolkit toolkit, given ? *given : Toolkit::discover());
  return Compiler(std::make_shared<detail::CompilerState>(std::move(toolkit)));
}

Result<Artifact> Compiler::compile(const Source& source, const CompileOptions& options) const {
  return compile(std::vector{source}, options);
}

Result<Artifact> Compiler::compile(const std::vector<Source>& sources,
                                   const CompileOptions& options) const {
  const detail::Job job{sources, options.state()};
  PTXKIT_TRY(job.validate());
  PTXKIT_TRY_ASSIGN(detail::ArtifactData data, compile::runPipeline(state_->toolchain, job));
  return Artifact(std::make_shared<const detail::ArtifactData>(std::move(data)));
}

const Toolkit& Compiler::toolkit() const { return state_->toolchain.toolkit(); }

}  // namespace ptxkit
