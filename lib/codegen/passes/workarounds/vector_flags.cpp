// vector-combine does an operation on the one lane that is no constant, with the flags of the
// vector's. If that simplifies, as `x + 0` does, the flags land on the instruction that made `x`.
#include "../rewrite.h"
#include "workarounds.h"

namespace ptxkit::passes::workarounds {

void dropVectorFlags(llvm::Function& function) {
  using namespace llvm;
  const auto hasConstantLanes = [](const Value* x) {
    return isa<Constant>(x) ? cast<Constant>(x)->getSplatValue() == nullptr
                            : isa<InsertElementInst>(x) &&
                                  isa<Constant>(cast<InsertElementInst>(x)->getOperand(0));
  };
  for (Instruction& i : instructions(function)) {
    if (isa<BinaryOperator>(i) && i.getType()->isVectorTy() &&
        any_of(i.operands(), hasConstantLanes))
      i.dropPoisonGeneratingFlags();
  }
}

}  // namespace ptxkit::passes::workarounds
