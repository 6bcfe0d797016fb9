// The back end cannot split these into lanes. They go by name, since older releases lack them.
// The optimiser lets the index of `get.active.lane.mask` wrap, if it is a constant of 64 bits.
#include <llvm/ADT/StringSwitch.h>
#include <llvm/Analysis/VectorUtils.h>

#include "../rewrite.h"
#include "workarounds.h"

namespace ptxkit::passes::workarounds {
namespace {

using namespace llvm;

unsigned lengthOf(const Value* vector) {
  return cast<FixedVectorType>(vector->getType())->getNumElements();
}

Value* interleaveLanes(Builder& b, CallInst& call) {
  const Values parts = operandsOf(call);
  return b.CreateShuffleVector(concatenateVectors(b, parts),
                               createInterleaveMask(lengthOf(parts[0]), parts.size()));
}

Value* deinterleaveLanes(Builder& b, CallInst& call) {
  Value* whole = call.getArgOperand(0);
  const unsigned count = call.getType()->getStructNumElements();
  Values parts;
  for (unsigned i = 0; i < count; ++i)
    parts.push_back(
        b.CreateShuffleVector(whole, createStrideMask(i, count, lengthOf(whole) / count)));
  return makeStruct(b, call.getType(), parts);
}

Value* reducePartly(Builder& b, CallInst& call) {
  Value* sum = call.getArgOperand(0);
  Value* terms = call.getArgOperand(1);
  for (unsigned first = 0; first < lengthOf(terms); first += lengthOf(sum)) {
    Value* part = b.CreateShuffleVector(terms, createSequentialMask(first, lengthOf(sum), 0));
    sum = sum->getType()->isFPOrFPVectorTy() ? b.CreateFAdd(sum, part) : b.CreateAdd(sum, part);
  }
  return sum;
}

Value* extractLastActive(Builder& b, CallInst& call) {
  const Values operands = operandsOf(call);
  Value* last = operands[2];
  for (unsigned i = 0; i < lengthOf(operands[0]); ++i) {
    last = b.CreateSelect(b.CreateExtractElement(operands[1], i),
                          b.CreateExtractElement(operands[0], i), last);
  }
  return last;
}

Value* matchLanes(Builder& b, CallInst& call) {
  const Values operands = operandsOf(call);
  Value* found = Constant::getNullValue(call.getType());
  for (unsigned i = 0; i < lengthOf(operands[1]); ++i) {
    Value* wanted = b.CreateVectorSplat(lengthOf(&call), b.CreateExtractElement(operands[1], i));
    found = b.CreateOr(found, b.CreateICmpEQ(operands[0], wanted));
  }
  return b.CreateLogicalAnd(operands[2], found);
}

Value* maskActiveLanes(Builder& b, CallInst& call) {
  Value *first = call.getArgOperand(0), *end = call.getArgOperand(1);
  const unsigned width = std::max(first->getType()->getIntegerBitWidth(), 32U);
  Value* count =
      b.CreateZExt(b.CreateBinaryIntrinsic(Intrinsic::usub_sat, end, first), b.getIntNTy(width));
  Value* counts = b.CreateVectorSplat(lengthOf(&call), count);
  return b.CreateICmpULT(b.CreateStepVector(counts->getType()), counts);
}

}  // namespace

void lowerVectorIntrinsics(Context& context) {
  for (Function& function : make_early_inc_range(context.module)) {
    StringRef name = function.getName();
    if (!name.consume_front("llvm.vector.") && !name.consume_front("llvm.experimental.vector.") &&
        !name.consume_front("llvm.get.")) {
      continue;
    }
    const auto lower = StringSwitch<Value* (*)(Builder&, CallInst&)>(name)
                           .StartsWith("interleave", interleaveLanes)
                           .StartsWith("deinterleave", deinterleaveLanes)
                           .StartsWith("partial.reduce.", reducePartly)
                           .StartsWith("extract.last.active.", extractLastActive)
                           .StartsWith("match.", matchLanes)
                           .StartsWith("active.lane.mask.", maskActiveLanes)
                           .Default(nullptr);
    // Scalable vectors are refused later, by name.
    const bool isFixed = none_of(function.getFunctionType()->subtypes(),
                                 [](const Type* type) { return type->isScalableTy(); });
    if (lower != nullptr && function.getIntrinsicID() != Intrinsic::not_intrinsic && isFixed)
      rewriteCalls(function, lower);
  }
}

}  // namespace ptxkit::passes::workarounds
