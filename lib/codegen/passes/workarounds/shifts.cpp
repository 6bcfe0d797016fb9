// The back end turns `shl nsw` and `sext` into a signed multiplication, whose factor is negative
// for a shift into the sign bit. It replaces a guarded shift by PTX's clamping one, which sees only
// 32 bits of the amount. And for a funnel shift of an odd width above 64, or a wide exact division
// by a power of two, it calls a library that a GPU does not have. It splits a shift of over 64 bits
// into clamping ones, and then simplifies those as if their amounts were in range.
// instcombine makes a plain shift of a funnel shift from zero, and so poison of a lane that does
// not move.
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
    amount = opaqueCopy(b, amount);
  shift.setOperand(1, b.CreateAnd(amount, PowerOf2Ceil(width) - 1));
}

bool mayCrossWords(const Instruction& shift) {
  return shift.isShift() && shift.getType()->getScalarSizeInBits() > 64 &&
         !isa<Constant>(shift.getOperand(1)) &&
         computeKnownBits(shift.getOperand(1), shift.getModule()->getDataLayout())
             .getMaxValue()
             .uge(64);
}

Value* shiftByWordsFirst(Builder& b, Instruction& shift) {
  const auto opcode = cast<BinaryOperator>(shift).getOpcode();
  Value *value = shift.getOperand(0), *amount = shift.getOperand(1);
  for (unsigned step = 64; step < shift.getType()->getScalarSizeInBits(); step *= 2) {
    Value* moved = b.CreateBinOp(opcode, value, ConstantInt::get(shift.getType(), step));
    value = b.CreateSelect(b.CreateIsNotNull(b.CreateAnd(amount, step)), moved, value);
  }
  return b.CreateBinOp(opcode, value, b.CreateAnd(amount, 63));
}

bool isWideSaturatingShift(const Instruction& instruction) {
  return instruction.getType()->getScalarSizeInBits() > 64 &&
         is_contained({Intrinsic::sshl_sat, Intrinsic::ushl_sat}, intrinsicOf(instruction));
}

Value* expandSaturatingShift(Builder& b, Instruction& shift) {
  const Values x = operandsOf(shift);
  Type* type = shift.getType();
  Value* shifted = b.CreateShl(x[0], x[1]);
  if (intrinsicOf(shift) == Intrinsic::ushl_sat) {
    return b.CreateSelect(b.CreateICmpEQ(b.CreateLShr(shifted, x[1]), x[0]), shifted,
                          Constant::getAllOnesValue(type));
  }
  const unsigned width = type->getScalarSizeInBits();
  Value* limit = b.CreateXor(b.CreateAShr(x[0], width - 1),
                             ConstantInt::get(type, APInt::getSignedMaxValue(width)));
  return b.CreateSelect(b.CreateICmpEQ(b.CreateAShr(shifted, x[1]), x[0]), shifted, limit);
}

// The back end would make one shift by a chosen amount of a choice between two shifts.
void keepWideChoice(SelectInst& select) {
  if (select.getType()->getScalarSizeInBits() <= 64 || !select.getType()->isIntOrIntVectorTy() ||
      !isa<Instruction>(select.getTrueValue()) || !isa<Instruction>(select.getFalseValue())) {
    return;
  }
  Builder b(&select);
  select.setTrueValue(opaqueCopy(b, select.getTrueValue()));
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

// Any operand may become a constant during the pass. The back end would split the vector anyway.
void splitFunnelShifts(Function& function) {
  for (Instruction& i : make_early_inc_range(instructions(function))) {
    if (!isa<FixedVectorType>(i.getType())) continue;
    const Intrinsic::ID shift = intrinsicOf(i);
    if (shift != Intrinsic::fshl && shift != Intrinsic::fshr) continue;
    Builder b(&i);
    i.replaceAllUsesWith(forEachLane(
        b, i.getType(), operandsOf(i),
        [&](Type* lane, ArrayRef<Value*> x) { return b.CreateIntrinsic(shift, {lane}, x); }));
    i.eraseFromParent();
  }
}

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
  rewriteInstructions(context.module, isWideSaturatingShift, expandSaturatingShift);
  rewriteInstructions(context.module, mayCrossWords, shiftByWordsFirst);
  for (SelectInst* select : findInstructions<SelectInst>(context.module)) keepWideChoice(*select);
}

}  // namespace ptxkit::passes::workarounds
