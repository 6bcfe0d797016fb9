// Everything that differs between the LLVM releases that these passes build against.
#pragma once

#include <string>

namespace llvm {
class Module;
}

namespace ptxkit::passes {

/// The back end's own layout, with 64-bit pointers.
std::string gpuDataLayout();

std::string tripleOf(const llvm::Module& module);
void setTriple(llvm::Module& module, const std::string& triple);

/// Kernels and launch bounds may be given in `nvvm.annotations`, as LLVM 19 reads them, or as a
/// calling convention and attributes, as LLVM 22 does. Gives this LLVM the form it reads, and
/// every kernel the calling convention.
void adoptKernelAnnotations(llvm::Module& module);

}  // namespace ptxkit::passes
