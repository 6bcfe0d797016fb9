// The state of one compile, and the stages that generate() runs over it.
#pragma once

#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>

#include "codegen/codegen.h"
#include "codegen/machine.h"
#include "codegen/passes/address_spaces.h"
#include "codegen/passes/messages.h"
#include "codegen/pipelines.h"

namespace ptxkit::codegen {

inline bool isKernel(const llvm::Function& function) {
  return function.getCallingConv() == llvm::CallingConv::PTX_Kernel && !function.isDeclaration();
}

struct Compilation {
  Compilation(const Request& request, Architecture architecture, Output& output)
      : request(request), architecture(architecture), output(output) {}

  passes::Settings settings() const {
    return {.sm = architecture.target.sm(),
            .floats = request.floats,
            .ptx = architecture.ptx,
            .relocatable = request.relocatable,
            .ownBackEnd = request.format == Format::Ptx,
            .disabledWorkarounds = request.disabledWorkarounds};
  }

  const Request& request;
  const Architecture architecture;
  Output& output;
  llvm::LLVMContext context;
  passes::Diagnostics diagnostics{context};
  /// Both are set by readInputs(): the module's data layout decides which machine is needed.
  std::optional<MachineLease> machine;
  std::unique_ptr<llvm::Module> module;
  /// Set by optimize().
  PassPlan plan;
};

/// Parses and verifies the modules and libraries, and links them into one.
Result<void> readInputs(Compilation& compilation);
/// Warns of what the GPU will not do as written.
void checkSource(Compilation& compilation);
/// Defines the device runtime's grid-wide barrier, so that the PTX needs no cudadevrt for it.
void defineGridBarrier(llvm::Module& module);
/// Links the libdevice functions that the module uses, and applies the floating-point policy.
Result<void> linkLibdevice(Compilation& compilation);
Result<void> optimize(Compilation& compilation);
/// These refuse what the back end or the assembler would fail on, with a better message.
Result<void> checkCode(const Compilation& compilation);
Result<void> checkDeclarations(const Compilation& compilation);
Result<void> checkGlobals(const Compilation& compilation);
Result<void> emit(Compilation& compilation);

/// Leaves as much debug info as the request asks for. With more than lines, ptxas cannot optimise.
void prepareDebugInfo(Compilation& compilation);

/// The functions that libdevice defines. Empty if there is no libdevice.
std::vector<std::string> libdeviceFunctions(const Request& request);

void runPipeline(llvm::Module& module, llvm::TargetMachine& machine, llvm::StringRef pipeline,
                 const passes::Settings& settings = {});

}  // namespace ptxkit::codegen
