// Where memcpyopt lets a call write to a stack slot in place of a temporary, it gives the slot the
// temporary's alignment, even if that is less. What relied on the old alignment then faults.
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IntrinsicInst.h>

#include "../rewrite.h"
#include "workarounds.h"

namespace ptxkit::passes::workarounds {
namespace {

using namespace llvm;

Align alignmentClaimedBy(const Use& pointer) {
  const User* user = pointer.getUser();
  if (const auto* call = dyn_cast<CallBase>(user); call != nullptr && call->isArgOperand(&pointer))
    return call->getParamAlign(pointer.getOperandNo()).valueOrOne();
  if (const auto* load = dyn_cast<LoadInst>(user)) return load->getAlign();
  if (const auto* store = dyn_cast<StoreInst>(user)) return store->getAlign();
  if (const auto* update = dyn_cast<AtomicRMWInst>(user)) return update->getAlign();
  if (const auto* exchange = dyn_cast<AtomicCmpXchgInst>(user)) return exchange->getAlign();
  return {};
}

// The value that goes on as the same pointer, or one into the same slot.
const Value* derivedFrom(const Use& pointer) {
  const User* user = pointer.getUser();
  if (isa<GetElementPtrInst, AddrSpaceCastInst, PHINode, SelectInst, FreezeInst>(user)) return user;
  const auto* call = dyn_cast<CallBase>(user);
  const Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
  if (callee == nullptr || pointer.getOperandNo() >= callee->arg_size()) return nullptr;
  const Argument* parameter = callee->getArg(pointer.getOperandNo());
  return parameter->hasByValAttr() ? nullptr : parameter;
}

}  // namespace

void realignStackSlots(Context& context) {
  for (AllocaInst* slot : findInstructions<AllocaInst>(context.module)) {
    SetVector<const Value*> pointers;
    pointers.insert(slot);
    for (std::size_t i = 0; i < pointers.size(); ++i) {
      for (const Use& use : pointers[i]->uses()) {
        slot->setAlignment(std::max(slot->getAlign(), alignmentClaimedBy(use)));
        if (const Value* next = derivedFrom(use)) pointers.insert(next);
      }
    }
  }
}

}  // namespace ptxkit::passes::workarounds
