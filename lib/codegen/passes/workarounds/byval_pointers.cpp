// The back end reads a kernel's by-value parameter in place unless it sees the address escape. It
// misses some ways of that, such as `insertvalue` or a cast to local memory, and then passes on an
// address that is not generic. It does see `ptrtoint`.
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/IntrinsicInst.h>

#include "../address_spaces.h"
#include "../rewrite.h"
#include "workarounds.h"

namespace ptxkit::passes::workarounds {
namespace {

using namespace llvm;

void findUnseenEscapes(Value& address, SmallPtrSetImpl<Value*>& seen,
                       SmallVectorImpl<Use*>& found) {
  if (!seen.insert(&address).second) return;
  for (Use& use : address.uses()) {
    User* user = use.getUser();
    if (isa<GetElementPtrInst, AddrSpaceCastInst, BitCastInst, PHINode, SelectInst>(user) &&
        user->getType()->isPointerTy() &&
        user->getType()->getPointerAddressSpace() != kLocalSpace) {
      findUnseenEscapes(*user, seen, found);
    } else if (!isa<LoadInst, StoreInst, CallBase, PtrToIntInst>(user)) {
      found.push_back(&use);
    }
  }
}

/// Whether the address is only loaded from, at offsets that the instruction itself can hold.
bool foldsIntoLoads(const Instruction& address) {
  const auto* element = dyn_cast<GetElementPtrInst>(&address);
  if (element != nullptr && !element->hasAllConstantIndices()) return false;
  return all_of(address.users(), [&](const User* user) {
    const auto& next = *cast<Instruction>(user);
    if (next.getParent() != address.getParent()) return false;
    return isa<LoadInst>(next) ||
           (isa<GetElementPtrInst, AddrSpaceCastInst>(next) && foldsIntoLoads(next));
  });
}

// The driver aligns parameters to 16 bytes at most. The back end trusts a larger alignment, and
// adds an offset with `or` if it knows the offset to be smaller.
void hideOffsets(Value& address, const DataLayout& layout) {
  for (User* user : SmallSetVector<User*, 8>(address.user_begin(), address.user_end())) {
    if (!isa<GetElementPtrInst, AddrSpaceCastInst>(user)) continue;
    auto* next = cast<Instruction>(user);
    if (foldsIntoLoads(*next)) continue;
    hideOffsets(*next, layout);
    auto* element = dyn_cast<GetElementPtrInst>(next);
    if (element == nullptr || element->getType()->isVectorTy() || element->hasAllZeroIndices())
      continue;
    const auto* call = dyn_cast<CallInst>(element->getOperand(1));
    if (element->getNumIndices() == 1 && call != nullptr && call->isInlineAsm()) continue;
    Builder b(element);
    Value* offset = b.CreateSExtOrTrunc(emitGEPOffset(&b, layout, element), b.getInt64Ty());
    element->replaceAllUsesWith(
        b.CreatePtrAdd(&address, callPtx(b, "mov.b64 {}, {};", b.getInt64Ty(), offset)));
    element->eraseFromParent();
  }
}

void exposeEscapes(Argument& argument) {
  if (argument.getParamAlign().valueOrOne() > 16)
    hideOffsets(argument, argument.getParent()->getParent()->getDataLayout());
  SmallPtrSet<Value*, 16> seen;
  SmallVector<Use*> escapes;
  findUnseenEscapes(argument, seen, escapes);
  for (Use* use : escapes) {
    // It needs a copy, which a parameter that is only read does not get.
    if (isa<AddrSpaceCastInst>(use->getUser())) {
      argument.removeAttr(Attribute::ReadOnly);
      argument.removeAttr(Attribute::ReadNone);
    }
    Builder b(cast<Instruction>(use->getUser()));
    Value* address = use->get();
    use->set(b.CreateIntToPtr(b.CreatePtrToInt(address, b.getInt64Ty()), address->getType()));
  }
}

}  // namespace

void exposeByValuePointers(Context& context) {
  for (Function& function : context.module) {
    if (function.getCallingConv() != CallingConv::PTX_Kernel) continue;
    for (Argument& argument : function.args()) {
      if (argument.hasByValAttr()) exposeEscapes(argument);
    }
  }
}

}  // namespace ptxkit::passes::workarounds
