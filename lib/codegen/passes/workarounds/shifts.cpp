// The back end turns `shl nsw` and `sext` into a signed multiplication, whose factor is negative
// for a shift into the sign bit. It replaces a guarded shift by PTX's clamping one, which sees only
// 32 bits of the amount. And for a funnel shift of an odd width above 64, or a wide exact division
// by a power of two, it calls a library that a GPU does not have.
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/KnownBits.h>

#include "../rewrite.h"
#include "workarounds.h"

namespace ptxkit::passes::workarounds {
namespace {

using namespace llvm;

void repairShift(BinaryOperator& shift, const DataLayout& layout) {
  using namespace PatternMatch;
  const unsigned width = shift.getType()->getScalarSizeInBits();
  Value* amount = shift.getOperand(1);
  if (shift.getOpcode() == Instruction::Shl && shift.hasNoSignedWrap() &&
      computeKnownBits(amount, layout).getMaxValue().uge(width - 1)) {
    shift.setHasNoSignedWrap(false);
  }
  Value* whole = nullptr;
  if (!match(amount, m_Trunc(m_Value(whole)))) whole = amount;
  if (isa<Constant>(whole) || whole->getType()->getScalarSizeInBits() <= 32 ||
      computeKnownBits(whole, layout).countMaxActiveBits() <= 32 ||
      match(amount, m_And(m_Value(), m_SpecificInt(PowerOf2Ceil(width) - 1)))) {
    return;
  }
  // A larger amount gives poison, so this changes nothing but the pattern.
  Builder b(&shift);
  // The back end drops a mask of bits that it knows to be zero, as in `x << 32`.
  if (any_of(shift.users(), [](const User* user) { return isa<SelectInst>(user); }))
    amount = b.CreateXor(amount, opaqueZero(b, amount->getType()));
  shift.setOperand(1, b.CreateAnd(amount, PowerOf2Ceil(width) - 1));
}

bool isOddWideFunnelShift(const Instruction& instruction) {
  const unsigned width = instruction.getType()->getScalarSizeInBits();
  return width > 64 && !isPowerOf2_32(width) &&
         is_contained({Intrinsic::fshl, Intrinsic::fshr}, intrinsicOf(instruction));
}

Value* expandFunnelShift(Builder& b, Instruction& funnel) {
  const Values x = operandsOf(funnel);
  const unsigned width = funnel.getType()->getScalarSizeInBits();
  Value* amount = b.CreateURem(x[2], ConstantInt::get(funnel.getType(), width));
  // In two steps, since one by the whole width would give poison.
  Value* rest = b.CreateSub(ConstantInt::get(funnel.getType(), width - 1), amount);
  if (intrinsicOf(funnel) == Intrinsic::fshl) {
    return b.CreateOr(b.CreateShl(x[0], amount), b.CreateLShr(b.CreateLShr(x[1], 1), rest));
  }
  return b.CreateOr(b.CreateShl(b.CreateShl(x[0], 1), rest), b.CreateLShr(x[1], amount));
}

}  // namespace

void repairShifts(Context& context) {
  for (Instruction* shift :
       findInstructions(context.module, [](const Instruction& i) { return i.isShift(); })) {
    repairShift(*cast<BinaryOperator>(shift), context.module.getDataLayout());
  }
  for (BinaryOperator* i : findInstructions<BinaryOperator>(context.module)) {
    if (i->getOpcode() == Instruction::SDiv && i->getType()->getScalarSizeInBits() > 64)
      i->setIsExact(false);
  }
  rewriteInstructions(context.module, isOddWideFunnelShift, expandFunnelShift);
}

}  // namespace ptxkit::passes::workarounds
