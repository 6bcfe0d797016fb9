// Turns the command line into the library's objects.
#pragma once

#include <string>
#include <vector>

#include "ptx-compile/arguments.h"
#include "ptxkit/compiler.h"

namespace ptxkit::tool {

Result<Compiler> makeCompiler(const Arguments& arguments);

class JobMaker {
 public:
  JobMaker(const Arguments& arguments, Toolkit toolkit)
      : arguments_(arguments), toolkit_(std::move(toolkit)) {}

  /// From source files, or from the folder of a saved compile.
  Result<CompileJob> make(const std::vector<std::string>& inputs, const std::string& dumpFolder);
  /// The choices made here, for --explain.
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  Result<CompileJob> read(const std::vector<std::string>& inputs);
  Result<Target> parseTarget(const std::string& name) const;
  Target defaultTarget(const std::vector<Source>& sources);

  const Arguments& arguments_;
  Toolkit toolkit_;
  std::optional<Target> machineTarget_;
  bool hasGpu_ = false;
  std::vector<std::string> notes_;
};

}  // namespace ptxkit::tool
