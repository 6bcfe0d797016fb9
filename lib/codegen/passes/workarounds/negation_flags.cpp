// instcombine folds an `fneg` into the division before it, and passes on its `ninf`. But a finite
// quotient may have an infinite divisor.
#include "../rewrite.h"
#include "workarounds.h"

namespace ptxkit::passes::workarounds {

void dropNegationFlags(llvm::Function& function) {
  using namespace llvm;
  for (Instruction& i : instructions(function)) {
    if (i.getOpcode() != Instruction::FNeg && i.getOpcode() != Instruction::FSub) continue;
    const auto* negated = dyn_cast<Instruction>(i.getOperand(i.getNumOperands() - 1));
    if (negated != nullptr && negated->getOpcode() == Instruction::FDiv && !negated->hasNoInfs())
      i.setHasNoInfs(false);
  }
}

}  // namespace ptxkit::passes::workarounds
