// The back end converts a float to i1 by testing whether it is zero, and a signed i1 to bfloat as
// if it were unsigned. Before sm_90 it converts an integer to bfloat through float, and so rounds
// twice. It gives up on a cast from a 16-bit float to a pair of bytes. It turns a vector of bits
// into halves through integers, which ptxas 13.0 folds to constants that it then sign-extends by
// value. It takes a float that it converts to a narrow integer to be in range, so one lane that is
// not spoils the lanes that are packed with it. And where a cast between half and bfloat is
// compared with zero, instcombine takes its source for an integer.
#include "../rewrite.h"
#include "workarounds.h"

namespace ptxkit::passes::workarounds {
namespace {

using namespace llvm;

constexpr int kFirstSmWithBfloatConversions = 90;
constexpr unsigned kFloatDigits = 24;

bool convertsToBit(const Instruction& instruction) {
  return (isa<FPToSIInst, FPToUIInst>(instruction) ||
          is_contained({Intrinsic::fptosi_sat, Intrinsic::fptoui_sat}, intrinsicOf(instruction))) &&
         instruction.getType()->isIntOrIntVectorTy(1);
}

// A signed bit is 0 or -1. Out of range, the result saturates or may be anything.
Value* floatToBit(Builder& b, const Instruction& conversion) {
  Value* x = conversion.getOperand(0);
  const bool isSigned =
      isa<FPToSIInst>(conversion) || intrinsicOf(conversion) == Intrinsic::fptosi_sat;
  return isSigned ? b.CreateFCmpOLE(x, ConstantFP::get(x->getType(), -1.0))
                  : b.CreateFCmpOGE(x, ConstantFP::get(x->getType(), 1.0));
}

bool convertsToPartOfRegister(const Instruction& instruction) {
  const unsigned width = instruction.getType()->getScalarSizeInBits();
  return isa<FPToSIInst, FPToUIInst>(instruction) && width > 1 && width < 64 && width != 16 &&
         width != 32;
}

Value* convertToWholeRegister(Builder& b, Instruction& conversion) {
  Type* type = conversion.getType();
  Type* whole =
      type->getWithNewBitWidth(std::max<unsigned>(PowerOf2Ceil(type->getScalarSizeInBits()), 16));
  return b.CreateTrunc(
      b.CreateCast(cast<CastInst>(conversion).getOpcode(), conversion.getOperand(0), whole), type);
}

// Rounding to odd keeps the float off the halfway points that the integer was not on.
Value* integerToBfloat(Builder& b, Value* narrow, bool isSigned) {
  const bool wide = narrow->getType()->getIntegerBitWidth() > 32;
  Value* x = b.CreateIntCast(narrow, wide ? b.getInt64Ty() : b.getInt32Ty(), isSigned);
  // LLVM 19's optimiser drops the rounding mode of the intrinsic for this.
  Value* toward =
      callPtx(b, Twine("cvt.rz.f32.") + (isSigned ? "s" : "u") + (wide ? "64" : "32") + " {}, {};",
              b.getFloatTy(), x);
  Value* back =
      isSigned ? b.CreateFPToSI(toward, x->getType()) : b.CreateFPToUI(toward, x->getType());
  Value* odd = b.CreateOr(b.CreateBitCast(toward, b.getInt32Ty()),
                          b.CreateZExt(b.CreateICmpNE(back, x), b.getInt32Ty()));
  return b.CreateFPTrunc(b.CreateBitCast(odd, b.getFloatTy()), b.getBFloatTy());
}

Value* toBfloat(Builder& b, const Instruction& conversion, int sm) {
  Value* x = conversion.getOperand(0);
  Type* type = conversion.getType();
  const bool isSigned = isa<SIToFPInst>(conversion);
  const unsigned width = x->getType()->getScalarSizeInBits();
  if (width == 1) {
    return b.CreateSelect(x, ConstantFP::get(type, isSigned ? -1.0 : 1.0),
                          ConstantFP::get(type, 0.0));
  }
  if (sm >= kFirstSmWithBfloatConversions || width <= kFloatDigits || width > 64) return nullptr;
  return forEachLane(b, type, x, [&](Type* /*lane*/, ArrayRef<Value*> lane) {
    return integerToBfloat(b, lane[0], isSigned);
  });
}

bool castsHalfToBytes(const Instruction& instruction) {
  return isa<BitCastInst>(instruction) && instruction.getType()->isIntOrIntVectorTy(8) &&
         instruction.getOperand(0)->getType()->getScalarType()->is16bitFPTy() &&
         instruction.getType()->getPrimitiveSizeInBits().getKnownMinValue() == 16;
}

Value* castThroughInteger(Builder& b, Instruction& cast) {
  Value* bits = b.CreateBitCast(cast.getOperand(0), b.getInt16Ty());
  return b.CreateBitCast(callPtx(b, "mov.b16 {}, {};", b.getInt16Ty(), bits), cast.getType());
}

}  // namespace

void hideCastsBetweenHalves(llvm::Function& function) {
  for (Instruction& cast : instructions(function)) {
    const Type* to = cast.getType()->getScalarType();
    if (!isa<BitCastInst>(cast) || !to->is16bitFPTy()) continue;
    Value* source = cast.getOperand(0);
    while (isa<BitCastInst>(source)) source = llvm::cast<BitCastInst>(source)->getOperand(0);
    const Type* from = source->getType()->getScalarType();
    if (from == to || !from->is16bitFPTy()) continue;
    Builder b(&cast);
    Type* bits = cast.getType()->getWithNewType(b.getInt16Ty());
    cast.setOperand(0, opaqueCopy(b, b.CreateBitCast(source, bits)));
  }
}

void repairConversions(Context& context) {
  rewriteInstructions(context.module, castsHalfToBytes, castThroughInteger);
  rewriteInstructions(context.module, convertsToPartOfRegister, convertToWholeRegister);
  rewriteInstructions(
      context.module,
      [](const Instruction& i) {
        return isa<SIToFPInst, UIToFPInst>(i) && i.getType()->getScalarType()->isHalfTy() &&
               i.getOperand(0)->getType()->isIntOrIntVectorTy(1);
      },
      [](Builder& b, Instruction& i) {
        return b.CreateSelect(i.getOperand(0),
                              ConstantFP::get(i.getType(), isa<SIToFPInst>(i) ? -1 : 1),
                              ConstantFP::getZero(i.getType()));
      });
  rewriteInstructions(
      context.module,
      [](const Instruction& i) {
        return convertsToBit(i) ||
               (isa<SIToFPInst, UIToFPInst>(i) && i.getType()->getScalarType()->isBFloatTy());
      },
      [&](Builder& b, Instruction& i) {
        return convertsToBit(i) ? floatToBit(b, i) : toBfloat(b, i, context.settings.sm);
      });
}

}  // namespace ptxkit::passes::workarounds
