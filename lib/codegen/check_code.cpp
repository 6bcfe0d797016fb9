// The checks on functions and their instructions. They run after optimisation, so that code which
// the target never reaches is no error.
#include <llvm/IR/Constants.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Intrinsics.h>

#include "codegen/stages.h"
#include "support/text.h"
#include "support/try.h"

namespace ptxkit::codegen {
namespace {

using namespace llvm;
using passes::placeOf;
using passes::placeOfUse;
using passes::quoted;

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

// fp128 can be moved about as bits, but not computed with. The optimiser makes is.fpclass from a
// comparison of those bits.
bool lacksType(const Type& type, const Instruction& instruction) {
  if (isa<ScalableVectorType>(type)) return true;
  const Type& lane = *type.getScalarType();
  if (!lane.isFloatingPointTy() || lane.getPrimitiveSizeInBits() <= 64) return false;
  if (!lane.isFP128Ty()) return true;
  if (const auto* call = dyn_cast<CallBase>(&instruction)) {
    return !is_contained(
        {Intrinsic::not_intrinsic, Intrinsic::fabs, Intrinsic::copysign, Intrinsic::is_fpclass},
        static_cast<Intrinsic::IndependentIntrinsics>(call->getIntrinsicID()));
  }
  return isa<BinaryOperator, FCmpInst>(instruction) ||
         (isa<CastInst>(instruction) && !isa<BitCastInst>(instruction));
}

// ptxas compares only how many parameters there are, and how large each is.
bool passesAlike(const CallBase& call, const Function& callee) {
  const DataLayout& layout = callee.getDataLayout();
  const auto sizeOf = [&](Type* type, Type* byValue) -> std::uint64_t {
    if (byValue != nullptr) return layout.getTypeAllocSize(byValue).getKnownMinValue();
    if (!type->isSized()) return 0;
    return std::max<std::uint64_t>(layout.getTypeAllocSize(type).getKnownMinValue(), 4);
  };
  if (call.arg_size() < callee.arg_size()) return false;
  return all_of(callee.args(), [&](const Argument& parameter) {
    const unsigned i = parameter.getArgNo();
    return sizeOf(call.getArgOperand(i)->getType(), call.getParamByValType(i)) ==
           sizeOf(parameter.getType(), parameter.getParamByValType());
  });
}

Result<void> checkBarrier(const CallBase& call, StringRef name) {
  constexpr std::uint64_t kBarriers = 16;
  constexpr std::uint64_t kWarp = 32;
  const auto constant = [&](unsigned i) {
    const auto* number = dyn_cast<ConstantInt>(call.getArgOperand(i));
    return number != nullptr ? number->getZExtValue() : 0;
  };
  if (constant(0) < kBarriers && (!name.ends_with(".count") || constant(1) % kWarp == 0)) return {};
  return Error(
      ErrorCode::InvalidSource,
      strFormat("{} calls '{}' for a barrier that cannot exist", placeOf(call), name.str()),
      "give it a number from 0 to 15, and a count of threads that is a multiple of 32");
}

Result<void> checkCall(const CallBase& call) {
  if (call.isInlineAsm()) return checkConstraints(call, *cast<InlineAsm>(call.getCalledOperand()));
  const auto* callee = dyn_cast<Function>(call.getCalledOperand());
  if (callee != nullptr && callee->getIntrinsicID() != Intrinsic::not_intrinsic &&
      callee->getName().starts_with("llvm.nvvm.barrier.cta.")) {
    return checkBarrier(call, callee->getName());
  }
  if (callee == nullptr || callee->getFunctionType() == call.getFunctionType() ||
      passesAlike(call, *callee)) {
    return {};
  }
  const std::string right = passes::describe(*callee->getFunctionType());
  return Error(ErrorCode::InvalidSource,
               strFormat("{} calls {} as {}, but it is {}", placeOf(call), quoted(*callee),
                         passes::describe(*call.getFunctionType()), right),
               "call it as " + right);
}

Result<void> checkPointer(const Instruction& instruction, const Type& type, Target target) {
  constexpr int kFirstSmWithClusters = 90;
  if (!type.isPtrOrPtrVectorTy() || type.getPointerAddressSpace() != passes::kClusterSpace ||
      target.sm() >= kFirstSmWithClusters) {
    return {};
  }
  return Error(ErrorCode::Unsupported,
               strFormat("{} uses address space 7, a cluster's shared memory, which {} lacks",
                         placeOf(instruction), target.toString()),
               "compile for sm_90 or later, or use address space 3");
}

Result<void> checkInstruction(const Instruction& instruction, Target target) {
  const auto* call = dyn_cast<CallBase>(&instruction);
  const Value* first = instruction.getNumOperands() != 0 ? instruction.getOperand(0) : &instruction;
  for (const Type* type : {instruction.getType(), first->getType()}) {
    PTXKIT_TRY(checkPointer(instruction, *type, target));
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
  const auto* store = dyn_cast<StoreInst>(&instruction);
  if (store != nullptr && store->getPointerAddressSpace() == passes::kConstantSpace) {
    return Error(ErrorCode::InvalidSource, placeOf(instruction) + " stores to constant memory",
                 "put the variable in global memory, address space 1");
  }
  return call != nullptr ? checkCall(*call) : Result<void>();
}

Result<void> checkParameters(const Function& kernel, const Architecture& architecture) {
  const bool large = architecture.target.sm() >= 70 && architecture.ptx >= 81;
  const std::uint64_t limit = large ? 32764 : 4352;
  const DataLayout& layout = kernel.getDataLayout();
  std::uint64_t bytes = 0;
  for (const Argument& parameter : kernel.args()) {
    Type* type = parameter.hasByValAttr() ? parameter.getParamByValType() : parameter.getType();
    if (!type->isSized()) continue;
    bytes = alignTo(bytes, layout.getABITypeAlign(type)) +
            layout.getTypeAllocSize(type).getKnownMinValue();
  }
  if (bytes <= limit) return {};
  return Error(ErrorCode::Unsupported,
               strFormat("kernel {} has {} bytes of parameters, and the limit is {}",
                         quoted(kernel), bytes, limit),
               "pass the large arguments through a pointer to global memory");
}

Result<void> checkFunction(const Function& function, const Architecture& architecture) {
  for (const Instruction& instruction : instructions(function)) {
    PTXKIT_TRY(checkInstruction(instruction, architecture.target));
  }
  for (const BasicBlock& block : function) {
    const auto* address = block.hasAddressTaken() ? llvm::BlockAddress::lookup(&block) : nullptr;
    if (address == nullptr || !address->isConstantUsed()) continue;
    return Error(ErrorCode::Unsupported,
                 strFormat("{} has a 'blockaddress' in function {}, which PTX lacks",
                           placeOfUse(*address), quoted(function)),
                 "number the blocks, and use a switch");
  }
  if (isKernel(function)) return checkParameters(function, architecture);
  for (const Argument& parameter : function.args()) {
    if (!parameter.hasByValAttr() || parameter.getParamAlign().valueOrOne() <= 128) continue;
    return Error(ErrorCode::Unsupported,
                 strFormat("function {} takes a value that is aligned to over 128 bytes, which PTX "
                           "cannot pass",
                           quoted(function)),
                 "pass a pointer to it");
  }
  return {};
}

}  // namespace

Result<void> checkCode(const Compilation& c) {
  for (const Function& function : *c.module) PTXKIT_TRY(checkFunction(function, c.architecture));
  return {};
}

}  // namespace ptxkit::codegen
