// A GPU has no floating-point environment and no vector masks, so the forms of an operation that
// mention them reduce to the plain form. A rounding mode that is spelled out is honoured.
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "legalize.h"
#include "libdevice_calls.h"

namespace ptxkit::passes {
namespace {

using namespace llvm;

/// An instruction or an intrinsic.
struct Operation {
  unsigned opcode = 0;
  Intrinsic::ID intrinsic = Intrinsic::not_intrinsic;
};

Operation plainOperation(const ConstrainedFPIntrinsic& call) {
  switch (call.getIntrinsicID()) {
#define INSTRUCTION(NAME, ARGUMENTS, ROUNDS, CONSTRAINED) \
  case Intrinsic::CONSTRAINED:                            \
    return {Instruction::NAME};
#define FUNCTION(NAME, ARGUMENTS, ROUNDS, CONSTRAINED) \
  case Intrinsic::CONSTRAINED:                         \
    return {0, Intrinsic::NAME};
#include <llvm/IR/ConstrainedOps.def>
    default:
      return {};
  }
}

Value* create(Builder& builder, Operation operation, Type* result, ArrayRef<Value*> operands) {
  if (operation.intrinsic != Intrinsic::not_intrinsic) {
    return builder.CreateIntrinsic(result, operation.intrinsic, operands);
  }
  if (Instruction::isCast(operation.opcode)) {
    return builder.CreateCast(static_cast<Instruction::CastOps>(operation.opcode), operands[0],
                              result);
  }
  if (operation.opcode == Instruction::Select) {
    return builder.CreateSelect(operands[0], operands[1], operands[2]);
  }
  return builder.CreateNAryOp(operation.opcode, operands);
}

struct Direction {
  RoundingMode mode;
  const char* inLibdevice;
  const char* inPtx;
};

const Direction* findDirection(std::optional<RoundingMode> mode) {
  static constexpr Direction kDirections[] = {{RoundingMode::TowardZero, "_rz", "rz"},
                                              {RoundingMode::TowardPositive, "_ru", "rp"},
                                              {RoundingMode::TowardNegative, "_rd", "rm"}};
  const auto* found = find_if(kDirections, [&](const Direction& d) { return d.mode == mode; });
  return found != std::end(kDirections) ? found : nullptr;
}

// PTX can do this only from sm_90 on.
Value* roundToBfloat(Builder& builder, Value* single, RoundingMode mode) {
  Value* bits = builder.CreateBitCast(single, builder.getInt32Ty());
  if (mode != RoundingMode::TowardZero) {
    Value* away = mode == RoundingMode::TowardNegative ? builder.CreateIsNeg(bits)
                                                       : builder.CreateIsNotNeg(bits);
    bits = builder.CreateSelect(away, builder.CreateAdd(bits, builder.getInt32(0xFFFF)), bits);
  }
  bits = builder.CreateSelect(builder.CreateFCmpUNO(single, single), builder.getInt32(INT32_MAX),
                              bits);
  return builder.CreateBitCast(
      builder.CreateTrunc(builder.CreateLShr(bits, 16), builder.getInt16Ty()),
      builder.getBFloatTy());
}

// Rounding twice in one direction equals rounding once.
Value* narrowDirected(Builder& builder, Value* value, Type* to, const Direction& direction) {
  if (value->getType()->isDoubleTy() && !to->isDoubleTy()) {
    value = callNamed(builder, Twine("__nv_double2float") + direction.inLibdevice,
                      builder.getFloatTy(), value);
  }
  if (to->isBFloatTy()) return roundToBfloat(builder, value, direction.mode);
  if (!to->isHalfTy()) return value;
  return callPtx(builder, Twine("cvt.") + direction.inPtx + ".f16.f32 {}, {};", to, value);
}

// libdevice's name for `operation` without its rounding suffix. Empty if it has none.
std::string directedName(Operation operation, bool isDouble, const Type& operand) {
  const std::string letter = isDouble ? "d" : "f";
  if (operation.intrinsic == Intrinsic::sqrt) return letter + "sqrt";
  if (operation.intrinsic == Intrinsic::fma || operation.intrinsic == Intrinsic::fmuladd) {
    return isDouble ? "fma" : "fmaf";
  }
  switch (operation.opcode) {
    case Instruction::FAdd:
    case Instruction::FSub:
    case Instruction::FMul:
    case Instruction::FDiv:
      return letter + (Instruction::getOpcodeName(operation.opcode) + 1);
    case Instruction::SIToFP:
    case Instruction::UIToFP:
      if (operand.getIntegerBitWidth() > 64) return "";
      return std::string(operation.opcode == Instruction::SIToFP ? "ll2" : "ull2") +
             (isDouble ? "double" : "float");
    default:
      return "";
  }
}

Value* createDirected(Builder& builder, Operation operation, Type* result, ArrayRef<Value*> x,
                      const Direction& direction) {
  if (operation.opcode == Instruction::FPTrunc)
    return narrowDirected(builder, x[0], result, direction);
  if (operation.intrinsic == Intrinsic::rint || operation.intrinsic == Intrinsic::nearbyint) {
    Intrinsic::ID rounder = Intrinsic::trunc;
    if (direction.mode == RoundingMode::TowardPositive) rounder = Intrinsic::ceil;
    if (direction.mode == RoundingMode::TowardNegative) rounder = Intrinsic::floor;
    return builder.CreateUnaryIntrinsic(rounder, x[0]);
  }
  const std::string name = directedName(operation, result->isDoubleTy(), *x[0]->getType());
  if (name.empty()) return create(builder, operation, result, x);
  Values arguments;
  for (Value* operand : x) {
    arguments.push_back(operand->getType()->isIntegerTy()
                            ? builder.CreateIntCast(operand, builder.getInt64Ty(),
                                                    operation.opcode == Instruction::SIToFP)
                            : builder.CreateFPExt(operand, workingType(operand->getType())));
  }
  Value* value =
      callNamed(builder, "__nv_" + name + direction.inLibdevice, workingType(result), arguments);
  return narrowDirected(builder, value, result, direction);
}

Value* createRounded(Builder& builder, Operation operation, Type* result, ArrayRef<Value*> operands,
                     std::optional<RoundingMode> mode) {
  const Direction* direction = findDirection(mode);
  Type* input = operands[0]->getType();
  if (direction == nullptr || !isGpuFloat(result) ||
      !(isGpuFloat(input) || input->isIntOrIntVectorTy())) {
    return create(builder, operation, result, operands);
  }
  return forEachLane(builder, result, operands, [&](Type* lane, ArrayRef<Value*> x) {
    return createDirected(builder, operation, lane, x, *direction);
  });
}

Value* lowerConstrained(Builder& builder, ConstrainedFPIntrinsic& call) {
  Values operands = operandsOf(call);
  operands.resize(call.getNonMetadataArgCount());
  if (const auto* comparison = dyn_cast<ConstrainedFPCmpIntrinsic>(&call)) {
    return builder.CreateFCmp(comparison->getPredicate(), operands[0], operands[1]);
  }
  const auto mode = Intrinsic::hasConstrainedFPRoundingModeOperand(call.getIntrinsicID())
                        ? call.getRoundingMode()
                        : std::nullopt;
  return createRounded(builder, plainOperation(call), call.getType(), operands, mode);
}

Value* narrowTiesAway(Builder& b, Value* x, Type* to) {
  Value* up = narrowDirected(b, x, to, *findDirection(RoundingMode::TowardPositive));
  Value* down = narrowDirected(b, x, to, *findDirection(RoundingMode::TowardNegative));
  Value* tie = b.CreateFCmpOEQ(b.CreateFSub(b.CreateFPExt(up, x->getType()), x),
                               b.CreateFSub(x, b.CreateFPExt(down, x->getType())));
  Value* away = b.CreateSelect(b.CreateFCmpOLT(x, Constant::getNullValue(x->getType())), down, up);
  return b.CreateSelect(tie, away, b.CreateFPTrunc(x, to));
}

Value* lowerRoundedTruncation(Builder& builder, CallInst& call) {
  const Metadata* name = cast<MetadataAsValue>(call.getArgOperand(1))->getMetadata();
  const auto mode = convertStrToRoundingMode(cast<MDString>(name)->getString());
  if (mode == RoundingMode::NearestTiesToAway && isGpuFloat(call.getArgOperand(0)->getType())) {
    return forEachLane(
        builder, call.getType(), call.getArgOperand(0),
        [&](Type* to, ArrayRef<Value*> x) { return narrowTiesAway(builder, x[0], to); });
  }
  return createRounded(builder, {Instruction::FPTrunc}, call.getType(), call.getArgOperand(0),
                       mode);
}

Value* enabledLanes(Builder& builder, VPIntrinsic& call, Value* mask) {
  const ElementCount lanes = call.getStaticVectorLength();
  Value* length = builder.CreateVectorSplat(lanes, call.getVectorLengthParam());
  return builder.CreateAnd(
      mask, builder.CreateICmpULT(builder.CreateStepVector(length->getType()), length));
}

Value* lowerReduction(Builder& builder, VPIntrinsic& call, Intrinsic::ID plain) {
  Value* start = call.getArgOperand(0);
  Type* type = start->getType();
  const auto masked = [&](Value* filler) {
    return builder.CreateSelect(enabledLanes(builder, call, call.getMaskParam()),
                                call.getArgOperand(1),
                                builder.CreateVectorSplat(call.getStaticVectorLength(), filler));
  };
  if (plain == Intrinsic::vector_reduce_fadd || plain == Intrinsic::vector_reduce_fmul) {
    Value* neutral = ConstantFP::get(type, plain == Intrinsic::vector_reduce_fadd ? -0.0 : 1.0);
    return builder.CreateIntrinsic(type, plain, {start, masked(neutral)});
  }
  Intrinsic::ID pair = Intrinsic::maxnum;
  if (plain == Intrinsic::vector_reduce_fmin) pair = Intrinsic::minnum;
  if (plain == Intrinsic::vector_reduce_fmaximum) pair = Intrinsic::maximum;
  if (plain == Intrinsic::vector_reduce_fminimum) pair = Intrinsic::minimum;
  return builder.CreateBinaryIntrinsic(pair, start,
                                       builder.CreateIntrinsic(type, plain, {masked(start)}));
}

// A disabled lane's result is poison, so computing it does no harm. LLVM itself expands the forms
// where it would: memory accesses and integer division.
Value* lowerPredicated(Builder& builder, VPIntrinsic& call) {
  const Intrinsic::ID id = call.getIntrinsicID();
  Values x = operandsOf(call);
  if (VPIntrinsic::getMemoryPointerParamPos(id) || call.getStaticVectorLength().isScalable()) {
    return nullptr;
  }
  if (id == Intrinsic::vp_merge) {
    return builder.CreateSelect(enabledLanes(builder, call, x[0]), x[1], x[2]);
  }
  if (const auto* comparison = dyn_cast<VPCmpIntrinsic>(&call)) {
    return builder.CreateCmp(comparison->getPredicate(), x[0], x[1]);
  }
  const Operation operation{call.getFunctionalOpcode().value_or(0),
                            call.getFunctionalIntrinsicID().value_or(Intrinsic::not_intrinsic)};
  if (isa<VPReductionIntrinsic>(call)) {
    return call.getType()->isIntegerTy() ? nullptr
                                         : lowerReduction(builder, call, operation.intrinsic);
  }
  if (Instruction::isIntDivRem(operation.opcode) ||
      (operation.opcode == 0 && operation.intrinsic == Intrinsic::not_intrinsic)) {
    return nullptr;
  }
  x.resize(VPIntrinsic::getMaskParamPos(id).value_or(x.size() - 1));
  return create(builder, operation, call.getType(), x);
}

Value* lowerCall(Builder& builder, CallInst& call) {
  if (auto* constrained = dyn_cast<ConstrainedFPIntrinsic>(&call)) {
    return lowerConstrained(builder, *constrained);
  }
  if (auto* predicated = dyn_cast<VPIntrinsic>(&call)) return lowerPredicated(builder, *predicated);
  if (call.getIntrinsicID() == Intrinsic::get_rounding) {
    return builder.getInt32(static_cast<int>(RoundingMode::NearestTiesToEven));
  }
  return lowerRoundedTruncation(builder, call);
}

void dropStrictness(Function& function) {
  function.removeFnAttr(Attribute::StrictFP);
  for (Instruction& instruction : instructions(function)) {
    if (auto* call = dyn_cast<CallBase>(&instruction)) call->removeFnAttr(Attribute::StrictFP);
  }
}

}  // namespace

bool lowerToPlainForms(Module& module) {
  bool changed = false;
  for (Function& function : make_early_inc_range(module)) {
    const Intrinsic::ID id = function.getIntrinsicID();
    if (Intrinsic::isConstrainedFPIntrinsic(id) || VPIntrinsic::isVPIntrinsic(id) ||
        id == Intrinsic::fptrunc_round || id == Intrinsic::get_rounding) {
      changed |= rewriteCalls(function, lowerCall);
    } else if (function.hasFnAttribute(Attribute::StrictFP)) {
      dropStrictness(function);
    }
  }
  return changed;
}

}  // namespace ptxkit::passes
