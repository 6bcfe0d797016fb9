// The rest of the C library that device code calls. The driver itself supplies malloc, free,
// vprintf and __assertfail.
#include "legalize.h"
#include "rewrite.h"

namespace ptxkit::passes {
namespace {

using namespace llvm;
using Arguments = ArrayRef<Value*>;

Value* generic(Builder& builder, Value* pointer) {
  return builder.CreateAddrSpaceCast(pointer, builder.getPtrTy());
}

// As C promotes a variadic argument, in case the producer did not.
Value* promote(Builder& builder, Value* value, bool isUnsigned) {
  Type* type = value->getType();
  if (type->isPointerTy()) return generic(builder, value);
  if (type->is16bitFPTy() || type->isFloatTy())
    return builder.CreateFPExt(value, builder.getDoubleTy());
  if (!type->isIntegerTy() || type->getIntegerBitWidth() >= 32) return value;
  return builder.CreateIntCast(value, builder.getInt32Ty(), !isUnsigned && !type->isIntegerTy(1));
}

// vprintf takes its arguments in one buffer, each at its natural alignment.
Value* print(Builder& builder, Value* format, Arguments values) {
  Value* buffer = ConstantPointerNull::get(builder.getPtrTy());
  if (!values.empty()) {
    SmallVector<Type*> types;
    for (const Value* value : values) types.push_back(value->getType());
    StructType* layout = StructType::get(builder.getContext(), types);
    buffer = stackSlot(builder, layout);
    for (unsigned i = 0; i < values.size(); ++i) {
      builder.CreateStore(values[i], builder.CreateStructGEP(layout, buffer, i));
    }
  }
  return callNamed(builder, "vprintf", builder.getInt32Ty(), {generic(builder, format), buffer});
}

Value* lowerPrintf(Builder& builder, CallInst& call) {
  Type* result = call.getType();
  if (call.arg_empty() || !call.getArgOperand(0)->getType()->isPointerTy() ||
      !(result->isIntegerTy(32) || result->isVoidTy())) {
    return nullptr;
  }
  Values values;
  for (unsigned i = 1; i < call.arg_size(); ++i) {
    if (!call.getArgOperand(i)->getType()->isSized()) return nullptr;
    values.push_back(
        promote(builder, call.getArgOperand(i), call.paramHasAttr(i, Attribute::ZExt)));
  }
  return print(builder, call.getArgOperand(0), values);
}

Value* copy(Builder& b, Arguments x) {
  b.CreateMemCpy(x[0], MaybeAlign(), x[1], MaybeAlign(), x[2]);
  return x[0];
}

Value* move(Builder& b, Arguments x) {
  b.CreateMemMove(x[0], MaybeAlign(), x[1], MaybeAlign(), x[2]);
  return x[0];
}

Value* fill(Builder& b, Arguments x) {
  b.CreateMemSet(x[0], b.CreateTrunc(x[1], b.getInt8Ty()), x[2], MaybeAlign());
  return x[0];
}

Value* compare(Builder& b, Arguments x) {
  BasicBlock* entry = b.GetInsertBlock();
  const auto block = [&] { return BasicBlock::Create(b.getContext(), "", entry->getParent()); };
  BasicBlock* test = block();
  BasicBlock* step = block();
  BasicBlock* done = block();
  b.CreateBr(test);

  b.SetInsertPoint(test);
  PHINode* index = b.CreatePHI(x[2]->getType(), 2);
  b.CreateCondBr(b.CreateICmpEQ(index, x[2]), done, step);

  b.SetInsertPoint(step);
  const auto byteOf = [&](Value* bytes) {
    return b.CreateZExt(b.CreateLoad(b.getInt8Ty(), b.CreatePtrAdd(bytes, index)), b.getInt32Ty());
  };
  Value* left = byteOf(x[0]);
  Value* difference = b.CreateSub(left, byteOf(x[1]));
  index->addIncoming(ConstantInt::get(index->getType(), 0), entry);
  index->addIncoming(b.CreateAdd(index, ConstantInt::get(index->getType(), 1)), step);
  b.CreateCondBr(b.CreateIsNull(difference), test, done);

  b.SetInsertPoint(done);
  PHINode* result = b.CreatePHI(b.getInt32Ty(), 2);
  result->addIncoming(b.getInt32(0), test);
  result->addIncoming(difference, step);
  return result;
}

Value* absolute(Builder& b, Arguments x) {
  return b.CreateBinaryIntrinsic(Intrinsic::abs, x[0], b.getFalse());
}

Value* putLine(Builder& b, Arguments x) {
  return print(b, b.CreateGlobalString("%s\n"), generic(b, x[0]));
}

Value* putCharacter(Builder& b, Arguments x) {
  print(b, b.CreateGlobalString("%c"), x);
  return x[0];
}

Value* trap(Builder& b, Arguments /*x*/) { return callNamed(b, "llvm.trap", b.getVoidTy(), {}); }

Value* failAssertion(Builder& b, Arguments x) {
  return callNamed(b, "__assertfail", b.getVoidTy(),
                   {generic(b, x[0]), generic(b, x[1]), x[2], generic(b, x[3]), b.getInt64(1)});
}

struct Definition {
  const char* name;
  /// Those of signatureCode() that it may be declared with, each between spaces.
  StringLiteral signatures;
  Value* (*body)(Builder&, Arguments);
};

constexpr Definition kDefinitions[] = {
    {"memcpy", " pppl pppi vppl vppi ", copy},
    {"memmove", " pppl pppi vppl vppi ", move},
    {"memset", " ppil ppii ppnl vpil vpii vpnl ", fill},
    {"memcmp", " ippl ippi ", compare},
    {"bcmp", " ippl ippi ", compare},
    {"abs", " ii ", absolute},
    {"labs", " ll ", absolute},
    {"llabs", " ll ", absolute},
    {"puts", " ip ", putLine},
    {"putchar", " ii ", putCharacter},
    {"abort", " v ", trap},
    {"__assert_fail", " vppip ", failAssertion},
};

Function* findUsedDeclaration(Module& module, StringRef name) {
  Function* function = module.getFunction(name);
  return function != nullptr && function->isDeclaration() && !function->use_empty() ? function
                                                                                    : nullptr;
}

}  // namespace

void lowerCLibrary(Module& module) {
  for (const Definition& definition : kDefinitions) {
    Function* function = findUsedDeclaration(module, definition.name);
    if (function != nullptr &&
        definition.signatures.contains(" " + signatureCode(*function->getFunctionType()) + " ")) {
      defineAs(*function, definition.body);
    }
  }
  if (Function* function = findUsedDeclaration(module, "printf"))
    rewriteCalls(*function, lowerPrintf);
}

}  // namespace ptxkit::passes
