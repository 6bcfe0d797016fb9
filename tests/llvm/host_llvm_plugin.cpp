// A host's use of its own libLLVM, which changes a process-wide option.
#include <llvm-c/Core.h>
#include <llvm-c/Support.h>

#include <string>

#include "host_back_end.h"

/// The PTX of a function that divides two floats.
extern "C" __attribute__((visibility("default"))) void divisionPtx(std::string& ptx) {
  [[maybe_unused]] static const bool initialized = [] {
    const char* arguments[] = {"host", "-nvptx-prec-divf32=0"};
    LLVMParseCommandLineOptions(2, arguments, "");
    return true;
  }();
  LLVMContextRef context = LLVMContextCreate();
  LLVMModuleRef module = LLVMModuleCreateWithNameInContext("host", context);
  LLVMTypeRef floats[] = {LLVMFloatTypeInContext(context), LLVMFloatTypeInContext(context)};
  LLVMValueRef function =
      LLVMAddFunction(module, "divide", LLVMFunctionType(floats[0], floats, 2, 0));
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, function, ""));
  LLVMBuildRet(builder,
               LLVMBuildFDiv(builder, LLVMGetParam(function, 0), LLVMGetParam(function, 1), ""));
  LLVMDisposeBuilder(builder);
  ptx = ptxkit::test::emitWithHostLlvm(module);
  LLVMContextDispose(context);
}
