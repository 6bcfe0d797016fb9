// Where a vector is loaded, changed at a variable index and stored, the back end stores that lane
// alone, but with the vector's alignment. It then takes the store not to touch the other lanes.
#include "../rewrite.h"
#include "workarounds.h"

namespace ptxkit::passes::workarounds {
namespace {

using namespace llvm;

bool changesLoadedVector(const Instruction& insert) {
  if (!isa<InsertElementInst>(insert) || isa<Constant>(insert.getOperand(2))) return false;
  const Value* vector = insert.getOperand(0);
  while (isa<BitCastInst>(vector)) vector = cast<BitCastInst>(vector)->getOperand(0);
  return isa<LoadInst>(vector) && any_of(insert.users(), IsaPred<StoreInst, BitCastInst>);
}

Value* selectEachLane(Builder& b, Instruction& insert) {
  Value* vector = insert.getOperand(0);
  Value* index = b.CreateZExtOrTrunc(insert.getOperand(2), b.getInt32Ty());
  for (unsigned lane = 0; lane < cast<FixedVectorType>(insert.getType())->getNumElements();
       ++lane) {
    Value* chosen = b.CreateSelect(b.CreateICmpEQ(index, b.getInt32(lane)), insert.getOperand(1),
                                   b.CreateExtractElement(insert.getOperand(0), lane));
    vector = b.CreateInsertElement(vector, chosen, lane);
  }
  return vector;
}

}  // namespace

void selectInsertedLanes(Context& context) {
  rewriteInstructions(context.module, changesLoadedVector, selectEachLane);
}

}  // namespace ptxkit::passes::workarounds
