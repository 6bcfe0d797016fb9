// The optimiser passes a function the source of a copy in place of the copy, if the function only
// reads it. That is wrong where the function casts its pointer to the stack's address space.
#include <llvm/Analysis/ValueTracking.h>

#include "../address_spaces.h"
#include "../rewrite.h"
#include "workarounds.h"

namespace ptxkit::passes::workarounds {

void keepStackPointers(Context& context) {
  using namespace llvm;
  const auto isSettled = [](const Value* object) {
    const auto* parameter = dyn_cast<Argument>(object);
    const auto* call = dyn_cast<CallInst>(object);
    return isa<AllocaInst, Constant>(object) ||
           (parameter != nullptr && parameter->hasByValAttr()) ||
           (call != nullptr && call->isInlineAsm());
  };
  for (AddrSpaceCastInst* cast : findInstructions<AddrSpaceCastInst>(context.module)) {
    if (cast->getSrcAddressSpace() != kGenericSpace || cast->getDestAddressSpace() != kLocalSpace ||
        cast->getType()->isVectorTy()) {
      continue;
    }
    SmallVector<const Value*> objects;
    Value* pointer = cast->getPointerOperand();
    getUnderlyingObjects(pointer, objects);
    if (all_of(objects, isSettled)) continue;
    // The address then counts as captured.
    Builder b(cast);
    cast->setOperand(0, callPtx(b, "mov.b64 {}, {};", pointer->getType(), pointer));
  }
}

}  // namespace ptxkit::passes::workarounds
