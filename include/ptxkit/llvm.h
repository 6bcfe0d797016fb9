// ptxkit for compilers that hold an llvm::Module. This part is built from source against the
// host's own LLVM, 19 to 22, as the CMake target ptxkit::llvm. It touches no global LLVM state, and
// no LLVM object reaches the LLVM inside libptxkit.so.
#pragma once

#include <llvm/IR/Module.h>
#include <llvm/IR/PassManager.h>

#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "ptxkit/compiler.h"

// Not ptxkit::llvm, which would hide ::llvm wherever ptxkit's names are in use.
namespace ptxkit_llvm {

/// An empty module with the GPU's triple and data layout. IRBuilder takes alignments from the
/// layout, so it must be there before the first instruction.
std::unique_ptr<llvm::Module> createModule(llvm::StringRef name, llvm::LLVMContext& context);

/// Compiles `module` as Source::llvmIr() would, cache included, and leaves it unchanged. It needs
/// none of the steps below.
ptxkit::Result<ptxkit::Artifact> compile(const ptxkit::Compiler& compiler,
                                         const llvm::Module& module,
                                         const ptxkit::CompileOptions& options);

/// The floating-point settings mean what they do in ptxkit::CompileOptions.
class Options {
 public:
  explicit Options(ptxkit::Target target);

  /// Default: off, except for what the module's own flags ask.
  Options& flushDenormals(bool on);
  /// Default: where flagged.
  Options& contraction(bool on);
  /// Default: on.
  Options& preciseDivision(bool on);
  /// Default: on.
  Options& preciseSqrt(bool on);
  /// Default: off.
  Options& fastMath(bool on);
  /// Default: the one that ptxkit::Toolkit::discover() finds.
  Options& libdevice(std::string path);

  struct State;
  const State& state() const { return *state_; }

 private:
  ptxkit::detail::Boxed<State> state_;
};

/// Name in the module to PTX symbol, for the names that PTX cannot spell.
using Renames = std::map<std::string, std::string>;

/// Rewrites what the NVPTX back end would abort on or get wrong. Math becomes calls to libdevice.
ptxkit::Result<Renames> legalize(llvm::Module& module, const Options& options);

/// Links and internalises the libdevice functions that `module` calls, and applies the
/// floating-point settings to all of it.
ptxkit::Result<void> linkLibdevice(llvm::Module& module, const Options& options);

/// Where the passes leave their results. LLVM's own way to report an error would end the process.
struct PassReport {
  std::vector<ptxkit::Error> errors;
  Renames renames;
};

/// legalize() as a pass. `report` must outlive it.
class LegalizePass : public llvm::PassInfoMixin<LegalizePass> {
 public:
  LegalizePass(Options options, PassReport& report)
      : options_(std::move(options)), report_(&report) {}
  llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager& analyses);
  static bool isRequired() { return true; }

 private:
  Options options_;
  PassReport* report_;
};

/// linkLibdevice() as a pass. `report` must outlive it.
class LinkLibdevicePass : public llvm::PassInfoMixin<LinkLibdevicePass> {
 public:
  LinkLibdevicePass(Options options, PassReport& report)
      : options_(std::move(options)), report_(&report) {}
  llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager& analyses);
  static bool isRequired() { return true; }

 private:
  Options options_;
  PassReport* report_;
};

}  // namespace ptxkit_llvm
