// Intrinsics are matched by name, so that one which this LLVM does not have yet is lowered too.
#include <llvm/IR/PatternMatch.h>

#include "legalize.h"
#include "libdevice_calls.h"

namespace ptxkit::passes {
namespace {

using namespace llvm;

// The back end selects every other floating-point intrinsic exactly.
constexpr StringLiteral kLowered[] = {
    "acos",  "asin",  "atan",   "atan2",   "cos",    "cosh",     "exp",  "exp10", "exp2",
    "frexp", "ldexp", "llrint", "llround", "log",    "log10",    "log2", "lrint", "lround",
    "modf",  "pow",   "powi",   "sin",     "sincos", "sincospi", "sinh", "tan",   "tanh"};

// Those with a `fast_` form in libdevice. NVRTC's --use_fast_math takes the same ones.
constexpr StringLiteral kHasFastForm[] = {"cos", "exp", "exp10",  "log", "log10", "log2",
                                          "pow", "sin", "sincos", "tan", "tanh"};

constexpr int kFirstSmWithTanh = 75;

Value* loadNarrowed(Builder& builder, Value* slot, Type* type) {
  return builder.CreateFPTrunc(builder.CreateLoad(workingType(type), slot), type);
}

Value* lowerPair(Builder& builder, StringRef name, const Twine& stem, Type* result, Value* x) {
  Type* type = x->getType();
  if (name == "frexp") {
    Value* slot = stackSlot(builder, builder.getInt32Ty());
    Value* fraction = callLibdevice(builder, stem, type, {x, slot});
    Value* exponent = builder.CreateLoad(builder.getInt32Ty(), slot);
    return makeStruct(builder, result,
                      {fraction, builder.CreateSExtOrTrunc(exponent, result->getContainedType(1))});
  }
  Value* second = stackSlot(builder, workingType(type));
  if (name == "modf") {
    Value* fraction = callLibdevice(builder, stem, type, {x, second});
    return makeStruct(builder, result, {fraction, loadNarrowed(builder, second, type)});
  }
  Value* first = stackSlot(builder, workingType(type));
  callLibdevice(builder, stem, builder.getVoidTy(), {x, first, second});
  return makeStruct(builder, result,
                    {loadNarrowed(builder, first, type), loadNarrowed(builder, second, type)});
}

Value* lowerLane(Builder& builder, StringRef name, Type* result, ArrayRef<Value*> x, int sm) {
  // fast_powf is more than approximate: it has no answer for a negative base.
  const bool approximate = builder.getFastMathFlags().approxFunc() && name != "pow" &&
                           !x[0]->getType()->isDoubleTy() && is_contained(kHasFastForm, name);
  if (approximate && name == "tanh") {
    // libdevice's own fast_tanhf is this very intrinsic.
    if (sm < kFirstSmWithTanh) return callLibdevice(builder, name, result, x);
    return builder.CreateFPTrunc(
        approximateTanh(builder, builder.CreateFPExt(x[0], builder.getFloatTy())), result);
  }
  const std::string stem = (approximate ? "fast_" : "") + name.str();
  if (result->isStructTy()) return lowerPair(builder, name, stem, result, x[0]);
  if (result->isIntegerTy()) {
    const char* widest = name.ends_with("round") ? "llround" : "llrint";
    return builder.CreateSExtOrTrunc(callLibdevice(builder, widest, builder.getInt64Ty(), x),
                                     result);
  }
  if (x.back()->getType()->isIntegerTy()) {
    return callLibdevice(builder, stem, result, {x[0], narrowExponent(builder, x.back())});
  }
  if (name == "pow" && PatternMatch::match(x.back(), PatternMatch::m_SpecificFP(2.0))) {
    // The square is exact to the last bit, and far cheaper. It must not fuse with a later add.
    Value* wide = builder.CreateFPExt(x[0], workingType(result));
    const char* multiply = result->isDoubleTy() ? "__nv_dmul_rn" : "__nv_fmul_rn";
    return builder.CreateFPTrunc(callNamed(builder, multiply, wide->getType(), {wide, wide}),
                                 result);
  }
  return callLibdevice(builder, stem, result, x);
}

// The back end has this only for scalars, and not for bfloat.
Value* canonicalize(Builder& builder, CallInst& call) {
  if (!call.getType()->isVectorTy() && !call.getType()->isBFloatTy()) return nullptr;
  return forEachLane(builder, call.getType(), operandsOf(call),
                     [&](Type* type, ArrayRef<Value*> x) {
                       Value* wide = builder.CreateFPExt(x[0], workingType(type));
                       return builder.CreateFPTrunc(
                           builder.CreateUnaryIntrinsic(Intrinsic::canonicalize, wide), type);
                     });
}

Value* addPartially(Builder& builder, CallInst& call) {
  Value* sum = call.getArgOperand(0);
  Value* terms = call.getArgOperand(1);
  const auto lanes = [](const Value* v) {
    return cast<FixedVectorType>(v->getType())->getNumElements();
  };
  for (unsigned first = 0; first < lanes(terms); first += lanes(sum)) {
    sum = builder.CreateFAdd(
        sum, builder.CreateExtractVector(sum->getType(), terms, builder.getInt64(first)));
  }
  return sum;
}

bool lowerIntrinsic(Function& function, int sm) {
  StringRef name = function.getName();
  if (!name.consume_front("llvm.") || function.arg_empty() ||
      !isGpuFloat(function.getArg(0)->getType()))
    return false;
  if (name.starts_with("canonicalize.")) return rewriteCalls(function, canonicalize);
  if (name.starts_with("vector.partial.reduce.fadd.") &&
      function.getIntrinsicID() != Intrinsic::not_intrinsic)
    return rewriteCalls(function, addPartially);
  const auto* found = find(kLowered, name.split('.').first);
  if (found == std::end(kLowered)) return false;
  return rewriteCalls(function, [&](Builder& builder, CallInst& call) {
    return forEachLane(builder, call.getType(), operandsOf(call),
                       [&](Type* result, ArrayRef<Value*> x) {
                         return lowerLane(builder, *found, result, x, sm);
                       });
  });
}

Value* useTanhInstruction(Builder& builder, CallInst& call) {
  if (signatureCode(*call.getFunctionType()) != "ff") return nullptr;
  return approximateTanh(builder, call.getArgOperand(0));
}

void useFastForms(Module& module, int sm) {
  for (const StringRef name : kHasFastForm) {
    Function* precise = module.getFunction(("__nv_" + name + "f").str());
    if (precise == nullptr || !precise->isDeclaration()) continue;
    if (name == "tanh") {
      // An older libdevice, such as CUDA 12.4's, has no fast_tanhf.
      if (sm >= kFirstSmWithTanh) rewriteCalls(*precise, useTanhInstruction);
      continue;
    }
    const std::string fast = ("__nv_fast_" + name + "f").str();
    precise->replaceAllUsesWith(
        module.getOrInsertFunction(fast, precise->getFunctionType()).getCallee());
    precise->eraseFromParent();
  }
}

}  // namespace

bool lowerMath(Module& module, const Settings& settings) {
  bool changed = false;
  for (Function& function : make_early_inc_range(module)) {
    if (function.isDeclaration()) changed |= lowerIntrinsic(function, settings.sm);
  }
  // The back end's frem is x - trunc(x / y) * y, which is wrong for a large quotient.
  changed |= rewriteInstructions(
      module,
      [](const Instruction& i) {
        return i.getOpcode() == Instruction::FRem && isGpuFloat(i.getType());
      },
      [](Builder& builder, Instruction& i) {
        return forEachLane(builder, i.getType(), operandsOf(i),
                           [&](Type* type, ArrayRef<Value*> x) {
                             return callLibdevice(builder, "fmod", type, x);
                           });
      });
  if (settings.floats.fastMath) useFastForms(module, settings.sm);
  return changed;
}

}  // namespace ptxkit::passes
