// instcombine takes the conversion of an integer with few significant bits to be exact, even if it
// is too large for the float. A later `fpext` then gives the integer, and not infinity.
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/KnownBits.h>

#include "../rewrite.h"
#include "workarounds.h"

namespace ptxkit::passes::workarounds {
namespace {

using namespace llvm;

// An integer with more bits than this can be too large.
unsigned finiteBits(const Type& type) {
  return APFloat::semanticsMaxExponent(type.getScalarType()->getFltSemantics()) + 1;
}

ConstantRange rangeOf(Value* x, bool isSigned, const DataLayout& layout) {
  const APInt* bound = nullptr;
  if (auto* extreme = dyn_cast<MinMaxIntrinsic>(x);
      extreme != nullptr && match(extreme->getRHS(), PatternMatch::m_APInt(bound))) {
    return ConstantRange::intrinsic(extreme->getIntrinsicID(),
                                    {rangeOf(extreme->getLHS(), isSigned, layout), *bound});
  }
  return ConstantRange::getFull(ComputeMaxSignificantBits(x, layout))
      .sextOrTrunc(x->getType()->getScalarSizeInBits())
      .intersectWith(ConstantRange::fromKnownBits(computeKnownBits(x, layout), isSigned));
}

// The limit is too large as well, and has too many significant bits. Null if `x` is within it.
Value* clamp(Builder& b, Value* x, bool isSigned, unsigned bits, const DataLayout& layout) {
  const APInt limit = APInt::getLowBitsSet(x->getType()->getScalarSizeInBits(), bits);
  const APInt least = isSigned ? -limit : APInt::getZero(limit.getBitWidth());
  if (ConstantRange(least, limit + 1).contains(rangeOf(x, isSigned, layout))) return nullptr;
  if (isSigned)
    x = b.CreateBinaryIntrinsic(Intrinsic::smax, x, ConstantInt::get(x->getType(), least));
  return b.CreateBinaryIntrinsic(isSigned ? Intrinsic::smin : Intrinsic::umin, x,
                                 ConstantInt::get(x->getType(), limit));
}

}  // namespace

void clampLargeIntegers(llvm::Function& function) {
  for (Instruction& i : instructions(function)) {
    // instcombine makes one conversion of the two.
    const bool narrows = isa<FPTruncInst>(i);
    Value* source = narrows ? i.getOperand(0) : &i;
    if (!isa<SIToFPInst, UIToFPInst>(source)) continue;
    const auto& conversion = *cast<CastInst>(source);
    const unsigned bits = finiteBits(*i.getType());
    if (conversion.getSrcTy()->getScalarSizeInBits() <= bits) continue;
    Builder b(&i);
    Value* x = clamp(b, conversion.getOperand(0), isa<SIToFPInst>(conversion), bits,
                     function.getParent()->getDataLayout());
    if (x != nullptr)
      i.setOperand(0, narrows ? b.CreateCast(conversion.getOpcode(), x, source->getType()) : x);
  }
}

}  // namespace ptxkit::passes::workarounds
