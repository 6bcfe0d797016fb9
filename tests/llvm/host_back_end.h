#pragma once

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include <cstdlib>
#include <string>

namespace ptxkit::test {

/// Of the LLVM that the test links, not of ptxkit's.
inline LLVMTargetMachineRef createHostMachine(const std::string& architecture) {
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
  const char* ptx = std::stoi(architecture.substr(3)) >= 100 ? "+ptx87" : "+ptx84";
  return LLVMCreateTargetMachine(LLVMGetTargetFromName("nvptx64"), "nvptx64-nvidia-cuda",
                                 architecture.c_str(), ptx, LLVMCodeGenLevelDefault,
                                 LLVMRelocDefault, LLVMCodeModelDefault);
}

inline void optimizeWithHostLlvm(LLVMModuleRef module, const std::string& architecture) {
  LLVMTargetMachineRef machine = createHostMachine(architecture);
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  if (LLVMRunPasses(module, "default<O3>", machine, options) != nullptr) std::abort();
  LLVMDisposePassBuilderOptions(options);
  LLVMDisposeTargetMachine(machine);
}

inline std::string emitWithHostLlvm(LLVMModuleRef module,
                                    const std::string& architecture = "sm_80") {
  LLVMTargetMachineRef machine = createHostMachine(architecture);
  char* message = nullptr;
  LLVMMemoryBufferRef buffer = nullptr;
  LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMAssemblyFile, &message, &buffer);
  std::string ptx(LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer));
  LLVMDisposeMemoryBuffer(buffer);
  LLVMDisposeTargetMachine(machine);
  return ptx;
}

}  // namespace ptxkit::test
