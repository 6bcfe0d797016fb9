// Everything that one compile was asked to do.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "codegen/codegen.h"
#include "ptxkit/compile_options.h"

namespace ptxkit::detail {

struct CompileOptionsState {
  std::vector<Target> targets;
  Emit emit = Emit::Cubin;
  int optimizationLevel = 3;
  std::optional<bool> lineInfo;
  codegen::FloatPolicy floats;

  std::map<std::string, std::string> macros;
  std::map<std::string, std::string> headers;
  std::vector<std::string> nameExpressions;
  std::vector<std::string> includeFolders;
  std::vector<std::string> nvrtcOptions;

  std::vector<Source> libraries;

  Assembler assembler = Assembler::Auto;
  std::optional<int> maxRegisters;
  std::vector<std::string> ptxasOptions;

  std::string dumpFolder;
};

struct Job {
  std::vector<Source> sources;
  CompileOptionsState options;

  bool has(Source::Language language) const;
  /// Refuses what no toolkit could compile.
  Result<void> validate() const;
};

}  // namespace ptxkit::detail

namespace ptxkit::compile {
using detail::Job;
using Options = detail::CompileOptionsState;
}  // namespace ptxkit::compile
