// For these conversions the back end calls compiler-rt, which a GPU does not have.
#include <cmath>

#include "legalize.h"
#include "libdevice_calls.h"

namespace ptxkit::passes {
namespace {

using namespace llvm;

constexpr unsigned kFractionBits = 52;
constexpr unsigned kExponentBias = 1023;

Value* constant(Value* like, std::uint64_t value) {
  return ConstantInt::get(like->getType(), value);
}

// Keeps the leading bits, folds all later ones into the last of them, and scales. The one rounding
// that follows is then the right one.
Value* unsignedToFloat(Builder& b, Value* x, Type* to) {
  const unsigned width = x->getType()->getIntegerBitWidth();
  const unsigned kept = to->isDoubleTy() ? 64 : kFractionBits + 1;
  Value* zeros = b.CreateBinaryIntrinsic(Intrinsic::ctlz, x, b.getFalse());
  Value* dropped = b.CreateBinaryIntrinsic(Intrinsic::usub_sat, constant(x, width - kept), zeros);
  Value* leading = b.CreateLShr(x, dropped);
  Value* inexact = b.CreateICmpNE(b.CreateShl(leading, dropped), x);
  Value* digits =
      b.CreateOr(b.CreateTrunc(leading, b.getInt64Ty()), b.CreateZExt(inexact, b.getInt64Ty()));

  Value* exponent = b.CreateBinaryIntrinsic(Intrinsic::umin, b.CreateTrunc(dropped, b.getInt64Ty()),
                                            b.getInt64(kExponentBias));
  Value* scale = b.CreateShl(b.CreateAdd(exponent, b.getInt64(kExponentBias)), kFractionBits);
  return b.CreateFPTrunc(b.CreateFMul(b.CreateUIToFP(digits, b.getDoubleTy()),
                                      b.CreateBitCast(scale, b.getDoubleTy())),
                         to);
}

Value* signedToFloat(Builder& b, Value* x, Type* to) {
  Value* size = unsignedToFloat(b, b.CreateBinaryIntrinsic(Intrinsic::abs, x, b.getFalse()), to);
  return b.CreateSelect(b.CreateIsNeg(x), b.CreateFNeg(size), size);
}

Value* floatToInteger(Builder& b, Value* x, Type* to) {
  Value* bits = b.CreateBitCast(b.CreateFPExt(x, b.getDoubleTy()), b.getInt64Ty());
  constexpr std::uint64_t kLeadingOne = std::uint64_t{1} << kFractionBits;
  Value* digits = b.CreateOr(b.CreateAnd(bits, kLeadingOne - 1), kLeadingOne);
  Value* exponent = b.CreateSub(b.CreateAnd(b.CreateLShr(bits, kFractionBits), 0x7FF),
                                b.getInt64(kExponentBias + kFractionBits));
  Value* right = b.CreateBinaryIntrinsic(Intrinsic::umin, b.CreateNeg(exponent), b.getInt64(63));
  Value* size =
      b.CreateSelect(b.CreateIsNeg(exponent), b.CreateZExt(b.CreateLShr(digits, right), to),
                     b.CreateShl(b.CreateZExt(digits, to), b.CreateZExt(exponent, to)));
  return b.CreateSelect(b.CreateIsNeg(bits), b.CreateNeg(size), size);
}

Value* floatToSaturated(Builder& b, Value* narrow, Type* to, bool isSigned) {
  Value* x = b.CreateFPExt(narrow, b.getDoubleTy());
  const unsigned width = to->getIntegerBitWidth();
  const double limit = std::ldexp(1.0, static_cast<int>(isSigned ? width - 1 : width));
  const APInt most = isSigned ? APInt::getSignedMaxValue(width) : APInt::getMaxValue(width);
  Value* value = floatToInteger(b, x, to);
  value = b.CreateSelect(b.CreateFCmpOGE(x, ConstantFP::get(x->getType(), limit)), b.getInt(most),
                         value);
  value = b.CreateSelect(b.CreateFCmpOLE(x, ConstantFP::get(x->getType(), isSigned ? -limit : 0.0)),
                         b.getInt(~most), value);
  return b.CreateSelect(b.CreateFCmpUNO(x, x), constant(value, 0), value);
}

bool isWideConversion(const Instruction& instruction) {
  const bool toFloat = isa<SIToFPInst, UIToFPInst>(instruction);
  if (!toFloat && !isa<FPToSIInst, FPToUIInst>(instruction) &&
      !is_contained({Intrinsic::fptosi_sat, Intrinsic::fptoui_sat}, intrinsicOf(instruction))) {
    return false;
  }
  const Type* from = instruction.getOperand(0)->getType();
  const Type* to = instruction.getType();
  return isGpuFloat(toFloat ? to : from) && (toFloat ? from : to)->getScalarSizeInBits() > 64;
}

Value* convert(Builder& builder, const Instruction& instruction, Value* x, Type* to) {
  if (isa<SIToFPInst>(instruction)) return signedToFloat(builder, x, to);
  if (isa<UIToFPInst>(instruction)) return unsignedToFloat(builder, x, to);
  if (isa<CastInst>(instruction)) return floatToInteger(builder, x, to);
  return floatToSaturated(builder, x, to, intrinsicOf(instruction) == Intrinsic::fptosi_sat);
}

}  // namespace

bool lowerWideConversions(Module& module) {
  return rewriteInstructions(module, isWideConversion, [](Builder& builder, Instruction& i) {
    return forEachLane(builder, i.getType(), i.getOperand(0),
                       [&](Type* to, ArrayRef<Value*> x) { return convert(builder, i, x[0], to); });
  });
}

}  // namespace ptxkit::passes
