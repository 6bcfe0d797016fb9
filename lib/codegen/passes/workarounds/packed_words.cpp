// From sm_100 on, LLVM 22 keeps a pair of 32-bit values in one register. It has no instruction to
// swap their bytes, to mask them as it does for a `trunc` to bits, or to make a pair of one value
// as it does for a load of six bytes. And it casts an integer to lanes such as `i24` through a
// stack slot, which it then reads past.
#include <llvm/CodeGen/TargetLowering.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/Target/TargetMachine.h>

#include "lanes.h"
#include "workarounds.h"

namespace ptxkit::passes::workarounds {
namespace {

using namespace llvm;

constexpr int kFirstSmWithPackedWords = 100;

struct OpenLowering : TargetLoweringBase {
  using TargetLoweringBase::setOperationAction;
};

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

void expandPairsOfOneValue(llvm::TargetMachine& machine, const llvm::Module& module,
                           const Settings& settings) {
  if (settings.sm < kFirstSmWithPackedWords || module.empty()) return;
  // All functions share one subtarget.
  auto* lowering =
      const_cast<TargetLowering*>(machine.getSubtargetImpl(*module.begin())->getTargetLowering());
  void (TargetLoweringBase::*set)(unsigned, MVT, TargetLoweringBase::LegalizeAction) =
      &OpenLowering::setOperationAction;
  for (const MVT pair : {MVT::v2i32, MVT::v2f32, MVT::v2f16, MVT::v2bf16})
    (lowering->*set)(ISD::SCALAR_TO_VECTOR, pair, TargetLoweringBase::Expand);
}

}  // namespace ptxkit::passes::workarounds
