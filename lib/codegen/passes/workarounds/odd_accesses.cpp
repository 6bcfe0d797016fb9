// The back end splits a wide store until one bit is left of it, if its width is a multiple of 128
// and one, and then gives up. It loads a vector of an odd length as if each lane began at a byte.
// Both become accesses to an integer of whole bytes.
#include "lanes.h"
#include "workarounds.h"

namespace ptxkit::passes::workarounds {
namespace {

using namespace llvm;

bool endsInLoneBit(const Type* type) {
  if (type->isAggregateType()) return any_of(type->subtypes(), endsInLoneBit);
  const std::uint64_t width = type->getPrimitiveSizeInBits().getKnownMinValue();
  return width > 128 && width % 128 == 1;
}

bool hasPackedLanes(const Type* type) {
  if (type->isAggregateType()) return any_of(type->subtypes(), hasPackedLanes);
  const auto* vector = dyn_cast<FixedVectorType>(type);
  return vector != nullptr && type->getScalarSizeInBits() % 8 != 0 &&
         !isPowerOf2_32(vector->getNumElements());
}

SmallVector<std::uint64_t> offsetsOfParts(Type* aggregate, const DataLayout& layout) {
  SmallVector<std::uint64_t> offsets;
  if (auto* record = dyn_cast<StructType>(aggregate)) {
    append_range(offsets, layout.getStructLayout(record)->getMemberOffsets());
    return offsets;
  }
  const std::uint64_t stride = layout.getTypeAllocSize(aggregate->getArrayElementType());
  for (std::uint64_t i = 0; i < aggregate->getArrayNumElements(); ++i)
    offsets.push_back(i * stride);
  return offsets;
}

bool holdsOddLanes(const Type* type) {
  if (type->isAggregateType()) return any_of(type->subtypes(), holdsOddLanes);
  return isa<FixedVectorType>(type) && hasOddLanes(*type);
}

/// Whether a type, or a part of it, is to be accessed as an integer.
using Wanted = bool (*)(const Type*);

void storeInWholeBytes(Builder& b, const StoreInst& store, Value* value, std::uint64_t offset,
                       Wanted wanted) {
  const DataLayout& layout = store.getModule()->getDataLayout();
  Type* type = value->getType();
  if (type->isAggregateType() && wanted(type)) {
    for (const auto& [i, at] : enumerate(offsetsOfParts(type, layout))) {
      storeInWholeBytes(b, store, b.CreateExtractValue(value, i), offset + at, wanted);
    }
    return;
  }
  if (wanted(type)) {
    // One poison lane would spoil all the bits. Both callers go on to take the cast apart.
    value = b.CreateBitCast(b.CreateFreeze(value), b.getIntNTy(type->getPrimitiveSizeInBits()));
    value = b.CreateZExt(value, b.getIntNTy(layout.getTypeStoreSizeInBits(type)));
  }
  b.CreateAlignedStore(value, b.CreateConstGEP1_64(b.getInt8Ty(), store.getOperand(1), offset),
                       commonAlignment(store.getAlign(), offset), store.isVolatile());
}

Value* loadInWholeBytes(Builder& b, const LoadInst& load, Type* type, std::uint64_t offset,
                        Wanted wanted) {
  const DataLayout& layout = load.getModule()->getDataLayout();
  const bool packed = wanted(type);
  if (packed && type->isAggregateType()) {
    Value* result = PoisonValue::get(type);
    for (const auto& [i, at] : enumerate(offsetsOfParts(type, layout))) {
      Type* part = ExtractValueInst::getIndexedType(type, i);
      result = b.CreateInsertValue(result, loadInWholeBytes(b, load, part, offset + at, wanted), i);
    }
    return result;
  }
  const auto loadAt = [&](Type* part, std::uint64_t at) {
    return b.CreateAlignedLoad(part, b.CreateConstGEP1_64(b.getInt8Ty(), load.getOperand(0), at),
                               commonAlignment(load.getAlign(), at), load.isVolatile());
  };
  if (!packed) return loadAt(type, offset);
  // The back end would fold a real bitcast into the load again.
  Type* bits = b.getIntNTy(layout.getTypeStoreSizeInBits(type));
  if (load.isVolatile()) return splitLanes(b, loadAt(bits, offset), type);
  // One poison byte would spoil all of an integer, and a vector of bytes is folded wrongly.
  Value* whole = Constant::getNullValue(bits);
  for (std::uint64_t i = 0; i < layout.getTypeStoreSize(type); ++i) {
    Value* byte = b.CreateZExt(b.CreateFreeze(loadAt(b.getInt8Ty(), offset + i)), bits);
    whole = b.CreateOr(b.CreateShl(byte, 8 * i), whole);
  }
  return splitLanes(b, whole, type);
}

void rewriteAccesses(Module& module, Wanted stored, Wanted loaded) {
  for (StoreInst* store : findInstructions<StoreInst>(module)) {
    if (!stored(store->getValueOperand()->getType())) continue;
    Builder b(store);
    storeInWholeBytes(b, *store, store->getValueOperand(), 0, stored);
    store->eraseFromParent();
  }
  rewriteInstructions(
      module, [&](const Instruction& i) { return isa<LoadInst>(i) && loaded(i.getType()); },
      [&](Builder& b, Instruction& i) {
        return loadInWholeBytes(b, cast<LoadInst>(i), i.getType(), 0, loaded);
      });
}

}  // namespace

void repairOddAccesses(Context& context) {
  rewriteAccesses(context.module, endsInLoneBit, hasPackedLanes);
  // It does these through the stack, or folds them into a load.
  rewriteInstructions(
      context.module,
      [](const Instruction& i) {
        return isa<BitCastInst>(i) && (endsInLoneBit(i.getType()) || hasPackedLanes(i.getType()));
      },
      castLaneByLane);
}

void accessOddLanesAsIntegers(Module& module) {
  rewriteAccesses(module, holdsOddLanes, holdsOddLanes);
}

}  // namespace ptxkit::passes::workarounds
