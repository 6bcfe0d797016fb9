#pragma once

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>

#include <string>

namespace ptxkit::test {

/// PTX for sm_80 from the LLVM that the test links, not from ptxkit's.
inline std::string emitWithHostLlvm(LLVMModuleRef module) {
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
  LLVMTargetMachineRef machine = LLVMCreateTargetMachine(
      LLVMGetTargetFromName("nvptx64"), "nvptx64-nvidia-cuda", "sm_80", "+ptx80",
      LLVMCodeGenLevelDefault, LLVMRelocDefault, LLVMCodeModelDefault);
  char* message = nullptr;
  LLVMMemoryBufferRef buffer = nullptr;
  LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMAssemblyFile, &message, &buffer);
  std::string ptx(LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer));
  LLVMDisposeMemoryBuffer(buffer);
  LLVMDisposeTargetMachine(machine);
  return ptx;
}

}  // namespace ptxkit::test
