// Where a loop has several reasons to end and the count of one is unknown, indvars can take another
// to hold for every iteration if it holds for the first. The loop then runs on past its bound. It
// leaves alone a condition that has a second use.
#include <llvm/Analysis/LoopInfo.h>

#include "../rewrite.h"
#include "workarounds.h"

namespace ptxkit::passes::workarounds {

void pinLoopExits(const llvm::Loop& loop) {
  using namespace llvm;
  SmallVector<BasicBlock*> exiting;
  loop.getExitingBlocks(exiting);
  for (BasicBlock* block : exiting) {
    Instruction* branch = block->getTerminator();
    if (isa<SwitchInst>(branch) || branch->getNumSuccessors() != 2) continue;
    Value* condition = branch->getOperand(0);
    // A later pass removes it, as it is dead.
    if (isa<Instruction>(condition) && (exiting.size() > 1 || !isa<ICmpInst>(condition)))
      Builder(branch).CreateFreeze(condition);
  }
}

}  // namespace ptxkit::passes::workarounds
