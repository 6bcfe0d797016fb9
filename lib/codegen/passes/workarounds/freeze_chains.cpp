// The DAG combiner makes all users of a value share its `freeze`, which for a moment is its own
// operand. A `freeze` of that one, as selects of bits can leave, then looks the same, and the two
// replace each other until the stack overflows.
#include <llvm/CodeGen/SelectionDAGNodes.h>

#include <atomic>

#include "../rewrite.h"
#include "workarounds.h"

namespace ptxkit::passes::workarounds {

using namespace llvm;

namespace {

std::atomic<bool> mergesFreezes = false;

}  // namespace

// The symbol of SelectionDAG::ReplaceAllUsesOfValueWith, which is wrapped in ptxkit's own LLVM.
#ifdef PTXKIT_REPLACE_USES
void replaceUsesInLlvm(SelectionDAG* dag, SDValue from,
                       SDValue to) asm("__real_" PTXKIT_REPLACE_USES);
void replaceUses(SelectionDAG* dag, SDValue from, SDValue to) asm("__wrap_" PTXKIT_REPLACE_USES);

void replaceUses(SelectionDAG* dag, SDValue from, SDValue to) {
  const auto isFreeze = [](const SDNode* node) { return node->getOpcode() == ISD::FREEZE; };
  if (mergesFreezes && to && isFreeze(to.getNode()) && to.getOperand(0) == from) {
    // Each round merges the chain's next `freeze` into `to`.
    while (any_of(to->users(), isFreeze)) replaceUsesInLlvm(dag, to, from);
  }
  replaceUsesInLlvm(dag, from, to);
}
#endif

void mergeFreezeChains(TargetMachine& /*machine*/, const Module& /*module*/) {
  mergesFreezes = true;
}

// The shortest way to such a chain, which can be closed for a host's back end too.
void dropAbsOfBits(Context& context) {
  for (Function& function : make_early_inc_range(context.module)) {
    if (function.getIntrinsicID() != Intrinsic::abs ||
        !function.getReturnType()->isIntOrIntVectorTy(1))
      continue;
    rewriteCalls(function, [](Builder& /*b*/, CallInst& call) { return call.getArgOperand(0); });
  }
}

}  // namespace ptxkit::passes::workarounds
