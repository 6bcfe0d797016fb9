#pragma once

#include <llvm/IR/Module.h>

#include <string>

namespace ptxkit::codegen {

/// If `module` has the flag `nvptx-mad-wide-opt`, turns each `mul.wide` that only the next `add`
/// uses into a `mad.wide`. LLVM's option of that name does so too, but for the whole process.
void fuseWideProducts(std::string& ptx, const llvm::Module& module);

}  // namespace ptxkit::codegen
