// A Toolkit's assemblers, each opened and probed when it is first needed.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "compile/assemblers/backend.h"

namespace ptxkit::compile {

struct ProbedAssembler {
  Assembler kind;
  std::unique_ptr<AssemblerBackend> backend;
  Capabilities capabilities;
};

/// The name of the toolkit's component that `kind` is; "auto" for Assembler::Auto.
const char* componentName(Assembler kind);

class Toolchain {
 public:
  explicit Toolchain(Toolkit toolkit) : toolkit_(std::move(toolkit)) {}

  const Toolkit& toolkit() const { return toolkit_; }
  /// What `choice` stands for on this machine. Loads and runs nothing.
  Assembler resolve(Assembler choice) const;
  Result<const ProbedAssembler*> assembler(Assembler choice);

 private:
  Toolkit toolkit_;
  std::mutex mutex_;
  std::map<Assembler, ProbedAssembler> assemblers_;
};

}  // namespace ptxkit::compile
