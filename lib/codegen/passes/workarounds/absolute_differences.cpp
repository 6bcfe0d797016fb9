// The back end makes one operation of an unsigned absolute difference. If it can then tell which
// operand is the larger, it takes the `abs` of their difference, as if that had a sign. It does so
// only for types that have no `min` and `max`.
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/PatternMatch.h>

#include "../rewrite.h"
#include "workarounds.h"

namespace ptxkit::passes::workarounds {
namespace {

using namespace llvm;
using namespace llvm::PatternMatch;

bool isAbsoluteValue(User* user) {
  Value *x = nullptr, *negated = nullptr;
  return match(user, m_Intrinsic<Intrinsic::abs>()) ||
         is_contained({SPF_ABS, SPF_NABS}, matchSelectPattern(user, x, negated).Flavor);
}

// The subtraction in any of the three ways to write one.
bool isInAbsoluteDifference(const Instruction& instruction) {
  if (instruction.getOpcode() != Instruction::Sub) return false;
  Value *x = instruction.getOperand(0), *y = instruction.getOperand(1);
  if (x->getType()->isIntegerTy() && x->getType()->getIntegerBitWidth() <= 64) return false;
  const auto isMinMax = m_CombineOr(m_UMin(m_Value(), m_Value()), m_UMax(m_Value(), m_Value()));
  if (match(x, isMinMax) && match(y, isMinMax)) return true;
  const auto reversed = m_Sub(m_Specific(y), m_Specific(x));
  return any_of(const_cast<Instruction&>(instruction).users(), [&](User* user) {
    return (isa<ZExtInst>(x) && isa<ZExtInst>(y) && isAbsoluteValue(user)) ||
           match(user, m_Select(m_Value(), m_Value(), reversed));
  });
}

}  // namespace

void hideAbsoluteDifferences(Context& context) {
  for (Instruction* difference : findInstructions(context.module, isInAbsoluteDifference)) {
    Builder b(difference);
    difference->setOperand(1, opaqueCopy(b, difference->getOperand(1)));
  }
}

}  // namespace ptxkit::passes::workarounds
