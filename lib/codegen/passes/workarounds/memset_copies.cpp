// memcpyopt deletes a `memmove` to a lower address if a `memset` has filled its destination, even
// where the source goes on past what was filled. It looks only at a constant distance. And it
// deletes a volatile `memset` whose bytes a `memcpy` then writes.
#include <llvm/IR/IntrinsicInst.h>

#include "../rewrite.h"
#include "workarounds.h"

namespace ptxkit::passes::workarounds {

void hideOverlappingMoves(llvm::Function& function) {
  using namespace llvm;
  for (Instruction& i : instructions(function)) {
    auto* move = dyn_cast<MemMoveInst>(&i);
    const auto* length = move != nullptr ? dyn_cast<ConstantInt>(move->getLength()) : nullptr;
    if (length == nullptr) continue;
    const std::optional<std::int64_t> distance =
        move->getSource()->getPointerOffsetFrom(move->getDest(), function.getDataLayout());
    if (!distance || *distance <= 0 || length->getValue().ule(*distance)) continue;
    Builder b(move);
    move->setSource(b.CreatePtrAdd(move->getRawSource(), opaqueZero(b, b.getInt32Ty())));
  }
}

void keepVolatileMemsets(Context& context) {
  for (auto* fill : findInstructions<llvm::MemSetInst>(context.module)) {
    if (!fill->isVolatile()) continue;
    Builder b(fill->getNextNode());
    callPtx(b, "// {}", b.getVoidTy(), fill->getRawDest(), Effects::Memory);
  }
}

}  // namespace ptxkit::passes::workarounds
