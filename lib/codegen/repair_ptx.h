#pragma once

#include <llvm/IR/Module.h>

#include <string>

namespace ptxkit::codegen {

/// Corrects what LLVM 22's back end wrote for `module`, where no option of it does.
void repairPtx(std::string& ptx, const llvm::Module& module);

}  // namespace ptxkit::codegen
