// The checks on calls and instructions. They run after optimisation, so that code which the
// target never reaches is no error.
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Intrinsics.h>

#include "codegen/passes/legalize.h"
#include "codegen/passes/link.h"
#include "codegen/stages.h"
#include "support/text.h"
#include "support/try.h"

namespace ptxkit::codegen {
namespace {

using namespace llvm;
using passes::placeOf;
using passes::placeOfUse;
using passes::quoted;

constexpr StringLiteral kSuppliedByDriver[] = {"malloc", "free", "vprintf", "__assertfail"};

struct Requirement {
  /// What follows "llvm.nvvm.". The first row that matches holds.
  StringLiteral prefix;
  int firstSm;
  /// If not 0, the target needs an `a` or `f` suffix, and can be no later than this.
  int lastSm = 0;
};

// The back end still refuses what this table misses, only with less to say.
// clang-format off
constexpr Requirement kRequirements[] = {
    {"wgmma.", 90, 90}, {"tcgen05.", 100, 119}, {"setmaxnreg.", 90, 999},
    {"tensormap.replace.", 90, 999},
    {"clusterlaunchcontrol.", 100}, {"st.bulk", 100},
    {"cp.async.bulk.", 90}, {"barrier.cluster.", 90}, {"fence.sc.cluster", 90},
    {"fence.proxy.async", 90}, {"fence.proxy.tensormap", 90}, {"fence.mbarrier_init", 90},
    {"mapa", 90}, {"getctarank", 90}, {"is_explicit_cluster", 90}, {"read.ptx.sreg.cluster", 90},
    {"read.ptx.sreg.ncluster", 90}, {"elect.sync", 90}, {"griddepcontrol.", 90}, {"stmatrix.", 90},
    {"mbarrier.try.", 90}, {"mbarrier.expect.", 90}, {"mbarrier.complete.", 90},
    {"mbarrier.arrive.expect.", 90}, {"prefetch.tensormap", 90},
    {"ff.to.e4m3x2", 89}, {"ff.to.e5m2x2", 89}, {"f16x2.to.e4m3x2", 89}, {"f16x2.to.e5m2x2", 89},
    {"e4m3x2.to.", 89}, {"e5m2x2.to.", 89},
    {"cp.async.", 80}, {"mbarrier.", 80}, {"redux.sync.", 80}, {"mma.sp.", 80},
    {"mma.m16n8k16.", 80}, {"mma.m16n8k32.", 80}, {"ff2bf16x2.", 80}, {"f2bf16.", 80},
    {"f2tf32.", 80}, {"discard.", 80}, {"applypriority.", 80},
    {"ldmatrix.", 75}, {"mma.m16n8k8.", 75},
    {"mma.", 70}, {"wmma.", 70}, {"match.", 70}, {"nanosleep", 70},
};
// clang-format on

Result<void> checkRequirement(const Function& intrinsic, Target target) {
  StringRef name = intrinsic.getName();
  if (!name.consume_front("llvm.nvvm.")) return {};
  const auto* row =
      find_if(kRequirements, [&](const Requirement& r) { return name.starts_with(r.prefix); });
  if (row == std::end(kRequirements)) return {};
  const bool specific = row->lastSm != 0;
  const bool inRange = target.sm() >= row->firstSm && (!specific || target.sm() <= row->lastSm);
  if (inRange && (!specific || target.variant() != Target::Variant::Portable)) return {};
  const Target needed(inRange ? target.sm() : row->firstSm,
                      specific ? Target::Variant::Specific : Target::Variant::Portable);
  return Error(ErrorCode::Unsupported,
               strFormat("{} calls {}, which {} lacks", placeOfUse(intrinsic), quoted(intrinsic),
                         target.toString()),
               strFormat("compile for {}{}, or do without that instruction", needed.toString(),
                         specific ? "" : " or later"));
}

Error unknownIntrinsic(const Function& function) {
  if (passes::isLibNvvmIntrinsic(function)) {
    return {ErrorCode::InvalidSource,
            strFormat("{} calls {} with a wrong signature, or a mode that is not a valid constant",
                      placeOfUse(function), quoted(function)),
            "call it as the NVVM IR specification says"};
  }
  std::vector<std::string> known;
  for (unsigned id = 1; id < Intrinsic::num_intrinsics; ++id) {
    known.push_back(Intrinsic::getBaseName(id).str());
  }
  return passes::undefinedFunction(function, known);
}

Result<void> checkDeclaration(const Function& function, const Compilation& c) {
  if (function.getIntrinsicID() != Intrinsic::not_intrinsic) {
    if (!function.isTargetIntrinsic() || function.getName().starts_with("llvm.nvvm.")) {
      return checkRequirement(function, c.architecture.target);
    }
    return Error(ErrorCode::Unsupported,
                 strFormat("{} calls {}, an intrinsic of another processor", placeOfUse(function),
                           quoted(function)),
                 "use its llvm.nvvm or generic counterpart");
  }
  if (function.isIntrinsic()) return unknownIntrinsic(function);
  const StringRef name = function.getName();
  if (is_contained(kSuppliedByDriver, name) ||
      (c.request.relocatable && !name.starts_with("__nv_"))) {
    return {};
  }
  std::vector<std::string> known = passes::cMathNames();
  append_range(known, libdeviceFunctions(c.request));
  append_range(known, passes::exportedFunctions(*c.module));
  for (const StringRef supplied : kSuppliedByDriver) known.push_back(supplied.str());
  return passes::undefinedFunction(function, known);
}

Result<void> checkConstraints(const CallBase& call, const InlineAsm& assembly) {
  for (const InlineAsm::ConstraintInfo& constraint : assembly.ParseConstraints()) {
    if (constraint.Type == InlineAsm::isClobber) continue;
    const auto isKnown = [](const std::string& code) {
      return code.find_first_not_of("bchrlNqfdnimsX0123456789") == std::string::npos;
    };
    if (any_of(constraint.Codes, isKnown)) continue;
    return Error(
        ErrorCode::InvalidSource,
        strFormat("{} has inline assembly with the constraint '{}', which PTX lacks", placeOf(call),
                  join(std::vector(constraint.Codes.begin(), constraint.Codes.end()), "")),
        "use b (predicate), h (16 bits), r (32), l (64), q (128), f (float), d (double) "
        "or n (constant)");
  }
  return {};
}

// fp128 can be moved about as bits, but not computed with.
bool lacksType(const Type& type, const Instruction& instruction) {
  if (isa<ScalableVectorType>(type)) return true;
  const Type& lane = *type.getScalarType();
  if (!lane.isFloatingPointTy() || lane.getPrimitiveSizeInBits() <= 64) return false;
  if (!lane.isFP128Ty()) return true;
  if (const auto* call = dyn_cast<CallBase>(&instruction)) {
    return !is_contained({Intrinsic::not_intrinsic, Intrinsic::fabs, Intrinsic::copysign},
                         static_cast<Intrinsic::IndependentIntrinsics>(call->getIntrinsicID()));
  }
  return isa<BinaryOperator, FCmpInst>(instruction) ||
         (isa<CastInst>(instruction) && !isa<BitCastInst>(instruction));
}

Result<void> checkInstruction(const Instruction& instruction) {
  const auto* call = dyn_cast<CallBase>(&instruction);
  const Value* first = instruction.getNumOperands() != 0 ? instruction.getOperand(0) : &instruction;
  for (const Type* type : {instruction.getType(), first->getType()}) {
    if (!lacksType(*type, instruction)) continue;
    return Error(ErrorCode::Unsupported,
                 strFormat("{} has {} on {}, a type that GPUs lack", placeOf(instruction),
                           call != nullptr ? quoted(*call->getCalledOperand())
                                           : strFormat("'{}'", instruction.getOpcodeName()),
                           passes::describe(*type)),
                 "use half, bfloat, float or double, and vectors of a fixed length");
  }
  if (isa<IndirectBrInst, CallBrInst>(instruction)) {
    return Error(ErrorCode::Unsupported,
                 strFormat("{} has '{}', which PTX lacks", placeOf(instruction),
                           instruction.getOpcodeName()),
                 "use a switch");
  }
  if (call != nullptr && call->isInlineAsm()) {
    return checkConstraints(*call, *cast<InlineAsm>(call->getCalledOperand()));
  }
  return {};
}

}  // namespace

Result<void> checkCode(const Compilation& c) {
  for (const Function& function : *c.module) {
    for (const Instruction& instruction : instructions(function)) {
      PTXKIT_TRY(checkInstruction(instruction));
    }
  }
  for (const Function& function : *c.module) {
    function.removeDeadConstantUsers();
    if (function.isDeclaration() && !function.use_empty())
      PTXKIT_TRY(checkDeclaration(function, c));
  }
  return {};
}

}  // namespace ptxkit::codegen
