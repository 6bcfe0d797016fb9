// dse merges the store of a constant into an earlier, wider one, even if it is volatile or atomic.
#include "../rewrite.h"
#include "workarounds.h"

namespace ptxkit::passes::workarounds {

void keepOrderedStores(llvm::Function& function) {
  using namespace llvm;
  SmallVector<StoreInst*> ordered;
  unsigned widest = 0;
  for (Instruction& i : instructions(function)) {
    auto* store = dyn_cast<StoreInst>(&i);
    if (store == nullptr || !isa<ConstantInt>(store->getValueOperand())) continue;
    widest = std::max(widest, store->getValueOperand()->getType()->getScalarSizeInBits());
    if (!store->isSimple()) ordered.push_back(store);
  }
  for (StoreInst* store : ordered) {
    Value* value = store->getValueOperand();
    if (value->getType()->getScalarSizeInBits() == widest) continue;
    Builder b(store);
    store->setOperand(0, opaqueCopy(b, value));
  }
}

}  // namespace ptxkit::passes::workarounds
