// One floating-point policy for a module, written into its IR so that no LLVM option is needed.
#pragma once

#include "settings.h"

namespace llvm {
class Function;
class Module;
}  // namespace llvm

namespace ptxkit::passes {

/// The answers to libdevice's `__nvvm_reflect` questions.
struct Reflection {
  int sm = 0;
  bool flushDenormals = false;
  bool preciseDivision = true;
  bool preciseSqrt = true;
};

/// Takes what `settings` leaves open from the module's `nvvm-reflect-` flags.
Reflection reflectionFor(const llvm::Module& module, const Settings& settings);

/// Answers every reflect call, and removes the branches not taken.
void foldReflection(llvm::Module& module, const Reflection& reflection);

/// Whether the function's plain float instructions flush denormals.
bool flushesDenormals(const llvm::Function& function);

/// Sets function attributes and instruction flags, and picks approximate instructions.
void applyFloatPolicy(llvm::Module& module, const FloatPolicy& asked);

}  // namespace ptxkit::passes
