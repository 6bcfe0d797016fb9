// Plain LLVM IR, as for a CPU. Nothing here knows of libdevice.
#include "code_generator.h"

#include <llvm/IR/IRBuilder.h>

namespace {

using llvm::Value;
using Builder = llvm::IRBuilder<>;

Value* callIntrinsic(Builder& builder, const std::string& name, llvm::Type* type,
                     llvm::ArrayRef<Value*> operands = {}) {
  const std::vector<llvm::Type*> parameters(operands.size(), type);
  llvm::Module& module = *builder.GetInsertBlock()->getModule();
  return builder.CreateCall(
      module.getOrInsertFunction("llvm." + name, llvm::FunctionType::get(type, parameters, false)),
      operands);
}

Value* emit(Builder& builder, const Node& node, const std::vector<Value*>& elements) {
  llvm::Type* type = builder.getFloatTy();
  if (node.kind == Node::Kind::Number) return llvm::ConstantFP::get(type, node.number);
  if (node.kind == Node::Kind::Array) return elements[node.array];
  Value* a = emit(builder, node.operands[0], elements);
  if (node.kind == Node::Kind::Negate) return builder.CreateFNeg(a);
  if (node.kind == Node::Kind::Call)
    return callIntrinsic(builder, std::string(node.function->name) + ".f32", type, a);
  Value* b = emit(builder, node.operands[1], elements);
  switch (node.symbol) {
    case '+':
      return builder.CreateFAdd(a, b);
    case '-':
      return builder.CreateFSub(a, b);
    case '*':
      return builder.CreateFMul(a, b);
    case '/':
      return builder.CreateFDiv(a, b);
    case '%':
      return builder.CreateFRem(a, b);
    default:
      return callIntrinsic(builder, "pow.f32", type, {a, b});
  }
}

Value* threadIndex(Builder& builder) {
  const auto read = [&](const std::string& name) {
    return callIntrinsic(builder, "nvvm.read.ptx.sreg." + name, builder.getInt32Ty());
  };
  Value* block = read("ctaid.x");
  Value* first = builder.CreateMul(block, read("ntid.x"));
  return builder.CreateAdd(first, read("tid.x"));
}

}  // namespace

void addKernel(llvm::Module& module, const Formula& formula) {
  Builder builder(module.getContext());
  std::vector<llvm::Type*> parameters(formula.arrays.size() + 2, builder.getPtrTy());
  parameters[0] = builder.getInt32Ty();
  auto* kernel =
      llvm::Function::Create(llvm::FunctionType::get(builder.getVoidTy(), parameters, false),
                             llvm::Function::ExternalLinkage, kKernelName, module);
  kernel->setCallingConv(llvm::CallingConv::PTX_Kernel);
  auto* entry = llvm::BasicBlock::Create(module.getContext(), "entry", kernel);
  auto* compute = llvm::BasicBlock::Create(module.getContext(), "compute", kernel);
  auto* done = llvm::BasicBlock::Create(module.getContext(), "done", kernel);

  builder.SetInsertPoint(entry);
  Value* index = threadIndex(builder);
  builder.CreateCondBr(builder.CreateICmpULT(index, kernel->getArg(0)), compute, done);

  builder.SetInsertPoint(compute);
  const auto address = [&](llvm::Argument& array) {
    return builder.CreateInBoundsGEP(builder.getFloatTy(), &array, index);
  };
  std::vector<Value*> elements;
  for (llvm::Argument& array : llvm::drop_begin(kernel->args(), 2)) {
    elements.push_back(builder.CreateLoad(builder.getFloatTy(), address(array)));
  }
  Value* result = emit(builder, formula.root, elements);
  builder.CreateStore(result, address(*kernel->getArg(1)));
  builder.CreateBr(done);

  builder.SetInsertPoint(done);
  builder.CreateRetVoid();
}
