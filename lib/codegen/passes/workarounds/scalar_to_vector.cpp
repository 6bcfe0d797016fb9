// The back end widens a vector such as `<3 x half>` and splits it into pairs. It can then be left
// with a `scalar_to_vector` node for the last lane, which it has no instruction for.
#include <llvm/CodeGen/TargetLowering.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/Target/TargetMachine.h>

#include "../rewrite.h"
#include "workarounds.h"

namespace ptxkit::passes::workarounds {
namespace {

using namespace llvm;

struct OpenLowering : TargetLoweringBase {
  using TargetLoweringBase::setOperationAction;
};

bool isWidened(const Type* type) {
  const auto* vector = dyn_cast<FixedVectorType>(type);
  return vector != nullptr && !isPowerOf2_32(vector->getNumElements());
}

struct Widened {
  bool any = false;
  bool halves = false;

  void add(const Type* type) {
    if (type->isAggregateType()) {
      for (const Type* part : type->subtypes()) add(part);
    } else if (isWidened(type)) {
      any = true;
      halves |= type->getScalarType()->is16bitFPTy();
    }
  }
};

}  // namespace

// This much can be done for a host's back end too.
void splitWidenedCopysigns(Context& context) {
  for (Function& function : make_early_inc_range(context.module)) {
    Type* type = function.getReturnType();
    if (function.getIntrinsicID() != Intrinsic::copysign || !isWidened(type)) continue;
    rewriteCalls(function, [&](Builder& b, CallInst& call) {
      return forEachLane(b, type, operandsOf(call), [&](Type* /*lane*/, ArrayRef<Value*> x) {
        return b.CreateBinaryIntrinsic(Intrinsic::copysign, x[0], x[1]);
      });
    });
  }
}

void expandScalarToVector(TargetMachine& machine, const Module& module) {
  if (module.empty()) return;
  Widened widened;
  for (const Function& function : module) {
    for (const Instruction& instruction : instructions(function))
      widened.add(instruction.getType());
  }
  // All functions share one subtarget.
  auto* lowering =
      const_cast<TargetLowering*>(machine.getSubtargetImpl(*module.begin())->getTargetLowering());
  void (TargetLoweringBase::*set)(unsigned, MVT, TargetLoweringBase::LegalizeAction) =
      &OpenLowering::setOperationAction;
  for (const MVT pair : {MVT::v2i32, MVT::v2f32, MVT::v2f16, MVT::v2bf16}) {
    // Expanding also sends each `insertelement` into a pair through the stack. So it is done only
    // where needed, and undone for the next module that this machine serves.
    const bool needed = pair.getScalarSizeInBits() == 16 ? widened.halves : widened.any;
    (lowering->*set)(ISD::SCALAR_TO_VECTOR, pair,
                     needed ? TargetLoweringBase::Expand : TargetLoweringBase::Legal);
  }
}

}  // namespace ptxkit::passes::workarounds
