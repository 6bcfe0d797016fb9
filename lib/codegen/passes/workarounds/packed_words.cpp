// From sm_100 on, LLVM 22 keeps a pair of 32-bit values in one register. It has no instruction to
// swap their bytes, or to mask them as it does for a `trunc` to bits. And it casts an integer to
// lanes such as `i24` through a stack slot, which it then reads past.
#include "lanes.h"
#include "workarounds.h"

namespace ptxkit::passes::workarounds {
namespace {

using namespace llvm;

constexpr int kFirstSmWithPackedWords = 100;

}  // namespace

void splitPackedWords(Context& context) {
  if (context.settings.sm < kFirstSmWithPackedWords) return;
  rewriteInstructions(
      context.module,
      [](const Instruction& i) {
        return i.getType()->isVectorTy() &&
               (intrinsicOf(i) == Intrinsic::bswap ||
                (isa<TruncInst>(i) && i.getType()->isIntOrIntVectorTy(1)));
      },
      [](Builder& b, Instruction& i) {
        return forEachLane(b, i.getType(), operandsOf(i), [&](Type* lane, ArrayRef<Value*> x) {
          return isa<TruncInst>(i) ? b.CreateTrunc(x[0], lane)
                                   : b.CreateUnaryIntrinsic(Intrinsic::bswap, x[0]);
        });
      });
  rewriteInstructions(
      context.module,
      [](const Instruction& i) {
        return isa<BitCastInst>(i) && i.getType()->isVectorTy() && hasOddLanes(*i.getType());
      },
      castLaneByLane);
}

}  // namespace ptxkit::passes::workarounds
