// The back end turns a select of the lesser or greater of two floats into `min` or `max`. Of two
// zeros, those pick by sign, where the select picks by position. It leaves a select of their
// bits alone. instcombine moves a conversion out of `x < 0 ? 0 : x`, and then picks the other zero
// too. It leaves `x >= 0 ? x : 0` alone.
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/PatternMatch.h>

#include "../rewrite.h"
#include "workarounds.h"

namespace ptxkit::passes::workarounds {
namespace {

using namespace llvm;
using namespace llvm::PatternMatch;

bool mayPickWrongZero(const Instruction& instruction) {
  auto* select = const_cast<SelectInst*>(dyn_cast<SelectInst>(&instruction));
  if (select == nullptr || !select->getType()->isFPOrFPVectorTy() || select->hasNoSignedZeros())
    return false;
  auto* comparison = dyn_cast<FCmpInst>(select->getCondition());
  Value *x = nullptr, *y = nullptr;
  const SelectPatternFlavor flavor = matchSelectPattern(select, x, y).Flavor;
  if (comparison == nullptr || (flavor != SPF_FMINNUM && flavor != SPF_FMAXNUM)) return false;
  const APFloat* constant = nullptr;
  for (Value* operand : {x, y}) {
    if (match(operand, m_APFloat(constant)) && constant->isNormal()) return false;
  }
  // ReLU is right as it is.
  Value* ofEquals =
      select->getOperand((comparison->getPredicate() & CmpInst::FCMP_OEQ) != 0 ? 1 : 2);
  return flavor == SPF_FMAXNUM ? !match(ofEquals, m_PosZeroFP()) : !match(ofEquals, m_NegZeroFP());
}

}  // namespace

void invertSelectsOfZero(llvm::Function& function) {
  for (Instruction& i : instructions(function)) {
    auto* select = dyn_cast<SelectInst>(&i);
    if (select == nullptr || !isa<FPExtInst, FPTruncInst>(select->getFalseValue()) ||
        !match(select->getTrueValue(), m_AnyZeroFP()) || select->hasNoSignedZeros()) {
      continue;
    }
    const auto* test = dyn_cast<FCmpInst>(select->getCondition());
    if (test == nullptr || !CmpInst::isStrictPredicate(test->getPredicate())) continue;
    select->setCondition(Builder(select).CreateFCmp(test->getInversePredicate(),
                                                    test->getOperand(0), test->getOperand(1)));
    select->swapValues();
    select->swapProfMetadata();
  }
}

void keepSignedZeros(Context& context) {
  rewriteInstructions(context.module, mayPickWrongZero, [](Builder& b, Instruction& select) {
    Type* type = select.getType();
    Type* bits = type->getWithNewType(b.getIntNTy(type->getScalarSizeInBits()));
    return b.CreateBitCast(
        b.CreateSelect(select.getOperand(0), b.CreateBitCast(select.getOperand(1), bits),
                       b.CreateBitCast(select.getOperand(2), bits)),
        type);
  });
}

}  // namespace ptxkit::passes::workarounds
