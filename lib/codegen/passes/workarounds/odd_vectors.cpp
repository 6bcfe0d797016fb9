// The optimiser takes the product of a vector of sign-extended bits to be 0 or 1, but an odd number
// of them gives -1. And where its vector-combine pass reaches one lane in memory, lanes of an odd
// width are then taken to be padded. It also crashes on a constant that is cast between lanes of
// which neither width divides the other, and makes such casts itself of an integer that it
// truncates, and of a vector that is stored and then read as another. It folds a splat wrongly
// there. It takes a lane's index to be signed, and in LLVM 21 makes zero of a 64-bit lane that is
// extended and then read.
#include <llvm/Config/llvm-config.h>

#include "lanes.h"
#include "workarounds.h"

namespace ptxkit::passes::workarounds {

using namespace llvm;

namespace {

bool neitherDivides(unsigned a, unsigned b) { return a % b != 0 && b % a != 0; }

/// Whether `value` is truncated, perhaps after a shift, to a width that does not fit the lanes.
bool isCutAcrossLanes(const Value& value, unsigned lane, bool mayShift = true) {
  return any_of(value.users(), [&](const User* user) {
    if (isa<TruncInst>(user)) return neitherDivides(lane, user->getType()->getScalarSizeInBits());
    return mayShift && isa<LShrOperator>(user) && isCutAcrossLanes(*user, lane, false);
  });
}

bool cutsThroughLanes(const Instruction& i) {
  if (!isa<BitCastInst>(i) || i.getType()->isPtrOrPtrVectorTy()) return false;
  const Type& from = *i.getOperand(0)->getType();
  const unsigned lane = from.getScalarSizeInBits();
  if (isa<FixedVectorType>(i.getType())) {
    return neitherDivides(lane, i.getType()->getScalarSizeInBits());
  }
  return isa<FixedVectorType>(from) && (!isPowerOf2_32(lane) || isCutAcrossLanes(i, lane));
}

/// The lanes pass through inline assembly, or the optimiser would put the cast together again.
Value* castThroughMoves(Builder& b, Instruction& cast) {
  auto* type = dyn_cast<FixedVectorType>(cast.getOperand(0)->getType());
  if (type == nullptr || isa<Constant>(cast.getOperand(0))) return castLaneByLane(b, cast);
  Value* lanes = b.CreateBitCast(b.CreateFreeze(cast.getOperand(0)), VectorType::getInteger(type));
  const unsigned width = type->getScalarSizeInBits();
  Value* whole = b.getIntN(type->getPrimitiveSizeInBits(), 0);
  for (std::uint64_t lane = 0; lane < type->getNumElements(); ++lane) {
    for (unsigned bit = 0; bit < width; bit += 64) {
      Value* part = b.CreateLShr(b.CreateExtractElement(lanes, lane), bit);
      part =
          callPtx(b, "mov.b64 {}, {};", b.getInt64Ty(), b.CreateZExtOrTrunc(part, b.getInt64Ty()));
      whole = b.CreateOr(
          b.CreateShl(b.CreateZExtOrTrunc(part, whole->getType()), lane * width + bit), whole);
    }
  }
  return cast.getType()->isVectorTy() ? splitLanes(b, whole, cast.getType())
                                      : b.CreateBitCast(whole, cast.getType());
}

bool hasNarrowLaneIndex(const Instruction& i) {
  if (!isa<ExtractElementInst, InsertElementInst>(i)) return false;
  const Value* index = i.getOperand(i.getNumOperands() - 1);
  const unsigned lanes =
      cast<VectorType>(i.getOperand(0)->getType())->getElementCount().getKnownMinValue();
  return !isIntN(index->getType()->getIntegerBitWidth(), lanes - 1);
}

bool extendsWideLanes(const Instruction& i) {
  return isa<ZExtInst>(i) && isa<FixedVectorType>(i.getType()) &&
         i.getOperand(0)->getType()->getScalarSizeInBits() >= 64;
}

}  // namespace

void repairOddVectors(Context& context) {
  for (Instruction* i : findInstructions(context.module, hasNarrowLaneIndex)) {
    Builder b(i);
    Use& index = i->getOperandUse(i->getNumOperands() - 1);
    index.set(b.CreateZExt(index, b.getInt64Ty()));
  }
  if (LLVM_VERSION_MAJOR == 21) {
    rewriteInstructions(context.module, extendsWideLanes, [](Builder& b, Instruction& i) {
      return forEachLane(b, i.getType(), i.getOperand(0),
                         [&](Type* lane, ArrayRef<Value*> x) { return b.CreateZExt(x[0], lane); });
    });
  }
  accessOddLanesAsIntegers(context.module);
  rewriteInstructions(context.module, cutsThroughLanes, castThroughMoves);

  const auto lanesOf = [](const Instruction& product) {
    const auto* type = dyn_cast<FixedVectorType>(product.getOperand(0)->getType());
    return type != nullptr ? type->getNumElements() : 0;
  };
  rewriteInstructions(
      context.module,
      [&](const Instruction& i) {
        return intrinsicOf(i) == Intrinsic::vector_reduce_mul && lanesOf(i) % 2 == 1;
      },
      [&](Builder& b, Instruction& i) {
        Value* product = ConstantInt::get(i.getType(), 1);
        for (unsigned lane = 0; lane < lanesOf(i); ++lane) {
          product = b.CreateMul(b.CreateExtractElement(i.getOperand(0), lane), product);
        }
        return product;
      });
}

bool hasOddLanes(const Type& type) {
  return type.isIntOrIntVectorTy() && !isPowerOf2_32(type.getScalarSizeInBits());
}

}  // namespace ptxkit::passes::workarounds
