#include "rewrite.h"

#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicInst.h>

namespace ptxkit::passes {
namespace {

using namespace llvm;

FunctionType* signature(Type* result, ArrayRef<Value*> arguments) {
  SmallVector<Type*, 4> types;
  for (const Value* argument : arguments) types.push_back(argument->getType());
  return FunctionType::get(result, types, /*isVarArg=*/false);
}

char registerClass(const DataLayout& layout, Type* type) {
  if (type->isFloatTy()) return 'f';
  if (type->isDoubleTy()) return 'd';
  const auto bits = layout.getTypeSizeInBits(type).getFixedValue();
  if (bits == 16) return 'h';
  return bits == 64 ? 'l' : 'r';
}

std::string typeCode(const Type& type) {
  if (type.isStructTy()) {
    std::string code = "{";
    for (const Type* field : type.subtypes()) code += typeCode(*field);
    return code + "}";
  }
  if (type.isIntegerTy(1)) return "b";
  if (type.isIntegerTy(32)) return "i";
  if (type.isIntegerTy()) return type.isIntegerTy(64) ? "l" : "n";
  if (type.isHalfTy()) return "h";
  if (type.isFloatTy()) return "f";
  if (type.isDoubleTy()) return "d";
  if (type.isPointerTy()) return "p";
  return type.isVoidTy() ? "v" : "?";
}

Value* laneOf(Builder& builder, Value* value, unsigned lane) {
  return value->getType()->isVectorTy() ? builder.CreateExtractElement(value, lane) : value;
}

bool replace(Instruction& instruction, function_ref<Value*(Builder&)> rewrite) {
  Builder builder(&instruction);
  if (isa<FPMathOperator>(instruction)) builder.setFastMathFlags(instruction.getFastMathFlags());
  Value* replacement = rewrite(builder);
  if (replacement == nullptr) return false;
  if (!instruction.use_empty()) instruction.replaceAllUsesWith(replacement);
  instruction.eraseFromParent();
  return true;
}

}  // namespace

CallInst* callNamed(Builder& builder, const Twine& name, Type* result, ArrayRef<Value*> arguments) {
  Module& module = *builder.GetInsertBlock()->getModule();
  return builder.CreateCall(module.getOrInsertFunction(name.str(), signature(result, arguments)),
                            arguments);
}

CallInst* callPtx(Builder& builder, const Twine& text, Type* result, ArrayRef<Value*> arguments,
                  Effects effects) {
  const DataLayout& layout = builder.GetInsertBlock()->getModule()->getDataLayout();
  std::string constraints;
  if (!result->isVoidTy()) {
    for (Type* type : result->isStructTy() ? result->subtypes() : ArrayRef<Type*>(result)) {
      constraints += {'=', registerClass(layout, type), ','};
    }
  }
  for (const Value* argument : arguments) {
    constraints += {registerClass(layout, argument->getType()), ','};
  }
  const bool pure = effects == Effects::None;
  if (!pure) constraints += "~{memory},";
  constraints.pop_back();

  std::string code = text.str();
  for (std::size_t at = 0, operand = 0; (at = code.find("{}", at)) != std::string::npos;) {
    code.replace(at, 2, "$" + std::to_string(operand++));
  }
  CallInst* call = builder.CreateCall(
      InlineAsm::get(signature(result, arguments), code, constraints, !pure), arguments);
  call->setDoesNotThrow();
  if (effects == Effects::Collective) call->setConvergent();
  if (pure) {
    call->setDoesNotAccessMemory();
    call->addFnAttr(Attribute::WillReturn);
  }
  return call;
}

Value* opaqueZero(Builder& builder, Type* type) {
  Value* zero = builder.CreateZExtOrTrunc(
      callPtx(builder, "mov.b32 {}, 0;", builder.getInt32Ty(), {}), type->getScalarType());
  const auto* vector = dyn_cast<VectorType>(type);
  return vector != nullptr ? builder.CreateVectorSplat(vector->getElementCount(), zero) : zero;
}

Value* opaqueCopy(Builder& builder, Value* value) {
  return builder.CreateXor(value, opaqueZero(builder, value->getType()));
}

Value* stackSlot(Builder& builder, Type* type) {
  BasicBlock& entry = builder.GetInsertBlock()->getParent()->getEntryBlock();
  Builder top(&entry, entry.begin());
  return builder.CreateAddrSpaceCast(top.CreateAlloca(type), builder.getPtrTy());
}

Value* makeStruct(Builder& builder, Type* type, ArrayRef<Value*> fields) {
  Value* result = PoisonValue::get(type);
  for (unsigned i = 0; i < fields.size(); ++i) {
    result = builder.CreateInsertValue(result, fields[i], i);
  }
  return result;
}

Value* forEachLane(Builder& builder, Type* result, ArrayRef<Value*> operands,
                   function_ref<Value*(Type*, ArrayRef<Value*>)> scalar) {
  const bool several = result->isStructTy();
  const ArrayRef<Type*> parts = several ? result->subtypes() : ArrayRef<Type*>(result);
  const auto* vector = dyn_cast<FixedVectorType>(parts.front());
  if (vector == nullptr) return scalar(result, operands);

  Values built;
  SmallVector<Type*, 2> laneParts;
  for (Type* part : parts) {
    built.push_back(PoisonValue::get(part));
    laneParts.push_back(part->getScalarType());
  }
  Type* laneType = several ? StructType::get(builder.getContext(), laneParts) : laneParts.front();
  for (unsigned lane = 0; lane < vector->getNumElements(); ++lane) {
    Values inputs;
    for (Value* operand : operands) inputs.push_back(laneOf(builder, operand, lane));
    Value* output = scalar(laneType, inputs);
    for (unsigned i = 0; i < built.size(); ++i) {
      Value* part = several ? builder.CreateExtractValue(output, i) : output;
      built[i] = builder.CreateInsertElement(built[i], part, lane);
    }
  }
  return several ? makeStruct(builder, result, built) : built.front();
}

std::string signatureCode(const FunctionType& type) {
  std::string code;
  for (const Type* part : type.subtypes()) code += typeCode(*part);
  return type.isVarArg() ? code + "..." : code;
}

void defineAs(Function& function, function_ref<Value*(Builder&, ArrayRef<Value*>)> body) {
  function.setLinkage(GlobalValue::InternalLinkage);
  function.setDLLStorageClass(GlobalValue::DefaultStorageClass);
  function.clearMetadata();
  function.setAttributes({});
  function.addFnAttr(Attribute::AlwaysInline);
  Builder builder(BasicBlock::Create(function.getContext(), "", &function));
  Value* result = body(builder, Values(make_pointer_range(function.args())));
  Type* type = function.getReturnType();
  if (type->isVoidTy()) {
    builder.CreateRetVoid();
  } else if (type->isIntegerTy()) {
    builder.CreateRet(builder.CreateIntCast(result, type, !result->getType()->isIntegerTy(1)));
  } else {
    builder.CreateRet(type->isPointerTy() ? builder.CreateAddrSpaceCast(result, type) : result);
  }
}

bool adoptResultType(CallBase& call, FunctionType& type) {
  const FunctionType& own = *call.getFunctionType();
  if (&own == &type) return true;
  if (!isa<CallInst>(call) || !call.use_empty() || own.params() != type.params() ||
      own.isVarArg() != type.isVarArg()) {
    return false;
  }
  CallInst* next = Builder(&call).CreateCall(&type, call.getCalledOperand(), operandsOf(call));
  next->setCallingConv(call.getCallingConv());
  next->setAttributes(
      call.getAttributes().removeAttributesAtIndex(call.getContext(), AttributeList::ReturnIndex));
  call.eraseFromParent();
  return true;
}

Intrinsic::ID intrinsicOf(const Instruction& instruction) {
  const auto* call = dyn_cast<IntrinsicInst>(&instruction);
  return call != nullptr ? call->getIntrinsicID() : Intrinsic::not_intrinsic;
}

Values operandsOf(Instruction& instruction) {
  auto* call = dyn_cast<CallBase>(&instruction);
  const auto operands = call != nullptr ? call->args() : instruction.operands();
  return {operands.begin(), operands.end()};
}

bool rewriteInstructions(Module& module, function_ref<bool(const Instruction&)> wanted,
                         function_ref<Value*(Builder&, Instruction&)> rewrite) {
  bool changed = false;
  for (Instruction* instruction : findInstructions(module, wanted)) {
    changed |= replace(*instruction, [&](Builder& b) { return rewrite(b, *instruction); });
  }
  return changed;
}

bool rewriteCalls(Function& callee, function_ref<Value*(Builder&, CallInst&)> rewrite) {
  SmallVector<CallInst*> calls;
  for (const Use& use : callee.uses()) {
    auto* call = dyn_cast<CallInst>(use.getUser());
    if (call != nullptr && call->isCallee(&use)) calls.push_back(call);
  }
  bool changed = false;
  for (CallInst* call : reverse(calls)) {
    changed |= replace(*call, [&](Builder& builder) { return rewrite(builder, *call); });
  }
  if (callee.use_empty()) callee.eraseFromParent();
  return changed;
}

}  // namespace ptxkit::passes
