#include "float_policy.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/Local.h>

#include "rewrite.h"

namespace ptxkit::passes {
namespace {

using namespace llvm;

constexpr const char* kSingleDenormals = "denormal-fp-math-f32";

FloatPolicy withFastMathApplied(FloatPolicy policy) {
  if (!policy.fastMath) return policy;
  policy.flushDenormals = policy.flushDenormals.value_or(true);
  policy.preciseDivision = policy.preciseDivision.value_or(false);
  policy.preciseSqrt = policy.preciseSqrt.value_or(false);
  policy.contraction = policy.contraction.value_or(true);
  return policy;
}

bool moduleFlag(const Module& module, StringRef name, bool fallback) {
  const auto* value = mdconst::dyn_extract_or_null<ConstantInt>(module.getModuleFlag(name));
  return value != nullptr ? !value->isZero() : fallback;
}

int answer(StringRef question, const Reflection& reflection) {
  if (question == "__CUDA_ARCH") return reflection.sm * 10;
  if (question == "__CUDA_FTZ") return reflection.flushDenormals;
  if (question == "__CUDA_PREC_DIV") return reflection.preciseDivision;
  if (question == "__CUDA_PREC_SQRT") return reflection.preciseSqrt;
  return 0;
}

void removeDecidedBranches(Function& function) {
  do {
    for (BasicBlock& block : function) {
      SimplifyInstructionsInBlock(&block);
      ConstantFoldTerminator(&block);
    }
  } while (removeUnreachableBlocks(function));
}

bool isDivision(const Instruction& instruction) {
  return instruction.getOpcode() == Instruction::FDiv;
}

bool isSqrt(const Instruction& instruction) { return intrinsicOf(instruction) == Intrinsic::sqrt; }

bool isSingle(const Instruction& instruction) {
  return instruction.getType()->getScalarType()->isFloatTy();
}

void setFlags(Instruction& instruction, const FloatPolicy& policy) {
  if (policy.contraction) {
    instruction.setHasAllowContract(*policy.contraction);
    // Reassociation also lets the back end fuse.
    if (!*policy.contraction) instruction.setHasAllowReassoc(false);
  }
  if (policy.preciseDivision == true && isDivision(instruction)) {
    instruction.setHasApproxFunc(false);
    instruction.setHasAllowReciprocal(false);
  }
  if (policy.preciseSqrt == true && isSqrt(instruction)) instruction.setHasApproxFunc(false);
}

void setAttributes(Function& function, const FloatPolicy& policy) {
  if (policy.flushDenormals) {
    function.removeFnAttr("denormal-fp-math");
    function.removeFnAttr(kSingleDenormals);
    if (*policy.flushDenormals) function.addFnAttr(kSingleDenormals, "preserve-sign,preserve-sign");
  }
  if (policy.preciseDivision == true || policy.preciseSqrt == true || policy.contraction == false) {
    function.removeFnAttr("unsafe-fp-math");
  }
}

// libdevice tracks the rounding error of some products. LLVM would fuse such a product into one of
// its uses and round it for the others, which costs powf 32 ULP.
void keepSharedProductsRounded(Function& function) {
  for (Instruction& product : instructions(function)) {
    if (product.getOpcode() != Instruction::FMul || !product.hasNUsesOrMore(2)) continue;
    Builder builder(product.getNextNode());
    Value* fence = builder.CreateArithmeticFence(&product, product.getType());
    product.replaceUsesWithIf(fence, [&](const Use& use) { return use.getUser() != fence; });
  }
}

const char* ftzSuffix(const Instruction& instruction) {
  return flushesDenormals(*instruction.getFunction()) ? ".ftz" : "";
}

// These are the instructions that NVRTC picks under --prec-div=false and --use_fast_math.
Value* approximateDivision(Builder& builder, Instruction& division, bool fastMath) {
  const APFloat* divisor = nullptr;
  if (PatternMatch::match(division.getOperand(1), PatternMatch::m_APFloat(divisor)) &&
      divisor->getExactInverse(nullptr)) {
    return nullptr;  // The optimiser makes it a multiplication.
  }
  const char* ftz = ftzSuffix(division);
  return forEachLane(builder, division.getType(), operandsOf(division),
                     [&](Type* type, ArrayRef<Value*> x) -> Value* {
                       if (PatternMatch::match(x[0], PatternMatch::m_FPOne())) {
                         return callPtx(builder, Twine("rcp.approx") + ftz + ".f32 {}, {};", type,
                                        x[1]);
                       }
                       const char* name = fastMath ? "div.approx" : "div.full";
                       return callPtx(builder, Twine(name) + ftz + ".f32 {}, {}, {};", type, x);
                     });
}

Value* approximateSqrt(Builder& builder, Instruction& root) {
  const std::string name = std::string("llvm.nvvm.sqrt.approx") + ftzSuffix(root) + ".f";
  return forEachLane(
      builder, root.getType(), operandsOf(root),
      [&](Type* type, ArrayRef<Value*> x) { return callNamed(builder, name, type, x); });
}

}  // namespace

bool flushesDenormals(const Function& function) {
  return function.getDenormalMode(APFloat::IEEEsingle()).Output == DenormalMode::PreserveSign;
}

Reflection reflectionFor(const Module& module, const Settings& settings) {
  const FloatPolicy policy = withFastMathApplied(settings.floats);
  return {settings.sm,
          policy.flushDenormals.value_or(moduleFlag(module, "nvvm-reflect-ftz", false)),
          policy.preciseDivision.value_or(moduleFlag(module, "nvvm-reflect-prec-div", true)),
          policy.preciseSqrt.value_or(moduleFlag(module, "nvvm-reflect-prec-sqrt", true))};
}

void foldReflection(Module& module, const Reflection& reflection) {
  SmallPtrSet<Function*, 8> askers;
  for (const char* name : {"__nvvm_reflect", "__nvvm_reflect_ocl", "llvm.nvvm.reflect"}) {
    Function* reflect = module.getFunction(name);
    if (reflect == nullptr || !reflect->isDeclaration()) continue;
    rewriteCalls(*reflect, [&](Builder& /*builder*/, CallInst& call) -> Value* {
      StringRef question;
      if (call.arg_size() != 1 || !call.getType()->isIntegerTy(32) ||
          !call.getArgOperand(0)->getType()->isPointerTy() ||
          !getConstantStringInfo(call.getArgOperand(0)->stripPointerCasts(), question)) {
        return nullptr;
      }
      askers.insert(call.getFunction());
      return ConstantInt::get(call.getType(), answer(question, reflection));
    });
  }
  for (Function* function : askers) removeDecidedBranches(*function);
}

void applyFloatPolicy(Module& module, const FloatPolicy& asked) {
  const FloatPolicy policy = withFastMathApplied(asked);
  const bool flags = policy.contraction || policy.preciseDivision || policy.preciseSqrt;
  for (Function& function : module) {
    if (function.isDeclaration()) continue;
    setAttributes(function, policy);
    if (!flags) continue;
    const StringRef name = function.getName();
    if (policy.contraction == true &&
        (name.starts_with("__nv_") || name.starts_with("__internal_")))
      keepSharedProductsRounded(function);
    for (Instruction& instruction : instructions(function)) {
      if (isa<FPMathOperator>(instruction)) setFlags(instruction, policy);
    }
  }
  if (policy.contraction == false) {
    rewriteInstructions(
        module, [](const Instruction& i) { return intrinsicOf(i) == Intrinsic::fmuladd; },
        [](Builder& b, Instruction& i) {
          return b.CreateFAdd(b.CreateFMul(i.getOperand(0), i.getOperand(1)), i.getOperand(2));
        });
  }
  if (policy.preciseDivision == false) {
    rewriteInstructions(
        module, [](const Instruction& i) { return isDivision(i) && isSingle(i); },
        [&](Builder& b, Instruction& i) { return approximateDivision(b, i, policy.fastMath); });
  }
  if (policy.preciseSqrt == false) {
    rewriteInstructions(
        module, [](const Instruction& i) { return isSqrt(i) && isSingle(i); }, approximateSqrt);
  }
}

}  // namespace ptxkit::passes
