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

void storeInWholeBytes(Builder& b, const StoreInst& store, Value* value, std::uint64_t offset) {
  const DataLayout& layout = store.getModule()->getDataLayout();
  Type* type = value->getType();
  if (type->isAggregateType() && endsInLoneBit(type)) {
    for (const auto& [i, at] : enumerate(offsetsOfParts(type, layout))) {
      storeInWholeBytes(b, store, b.CreateExtractValue(value, i), offset + at);
    }
    return;
  }
  if (endsInLoneBit(type)) value = joinLanes(b, value, layout.getTypeStoreSizeInBits(type));
  b.CreateAlignedStore(value, b.CreateConstGEP1_64(b.getInt8Ty(), store.getOperand(1), offset),
                       commonAlignment(store.getAlign(), offset), store.isVolatile());
}

Value* loadInWholeBytes(Builder& b, const LoadInst& load, Type* type, std::uint64_t offset) {
  const DataLayout& layout = load.getModule()->getDataLayout();
  const bool packed = hasPackedLanes(type);
  if (packed && type->isAggregateType()) {
    Value* result = PoisonValue::get(type);
    for (const auto& [i, at] : enumerate(offsetsOfParts(type, layout))) {
      Type* part = ExtractValueInst::getIndexedType(type, i);
      result = b.CreateInsertValue(result, loadInWholeBytes(b, load, part, offset + at), i);
    }
    return result;
  }
  Value* whole =
      b.CreateAlignedLoad(packed ? b.getIntNTy(layout.getTypeStoreSizeInBits(type)) : type,
                          b.CreateConstGEP1_64(b.getInt8Ty(), load.getOperand(0), offset),
                          commonAlignment(load.getAlign(), offset), load.isVolatile());
  // The back end would fold a real bitcast into the load again.
  return packed ? splitLanes(b, whole, type) : whole;
}

}  // namespace

void repairOddAccesses(Context& context) {
  // It does these through the stack, or folds them into a load.
  rewriteInstructions(
      context.module,
      [](const Instruction& i) {
        return isa<BitCastInst>(i) && (endsInLoneBit(i.getType()) || hasPackedLanes(i.getType()));
      },
      castLaneByLane);
  for (StoreInst* store : findInstructions<StoreInst>(context.module)) {
    if (!endsInLoneBit(store->getValueOperand()->getType())) continue;
    Builder b(store);
    storeInWholeBytes(b, *store, store->getValueOperand(), 0);
    store->eraseFromParent();
  }
  rewriteInstructions(
      context.module,
      [](const Instruction& i) { return isa<LoadInst>(i) && hasPackedLanes(i.getType()); },
      [](Builder& b, Instruction& i) {
        return loadInWholeBytes(b, cast<LoadInst>(i), i.getType(), 0);
      });
}

}  // namespace ptxkit::passes::workarounds
