#include "llvm_versions.h"

#include <llvm/Config/llvm-config.h>
#include <llvm/IR/AutoUpgrade.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>

namespace ptxkit::passes {

using namespace llvm;

std::string gpuDataLayout() {
  const std::string tensorMemory = LLVM_VERSION_MAJOR >= 21 ? "-p6:32:32" : "";
  const std::string widest = LLVM_VERSION_MAJOR >= 22 ? "-i256:256" : "";
  return "e" + tensorMemory + "-i64:64-i128:128" + widest + "-v16:16-v32:32-n16:32:64";
}

#if LLVM_VERSION_MAJOR >= 21

std::string tripleOf(const Module& module) { return module.getTargetTriple().str(); }

void setTriple(Module& module, const std::string& triple) {
  module.setTargetTriple(Triple(triple));
}

void adoptKernelAnnotations(Module& module) { UpgradeNVVMAnnotations(module); }

#else

std::string tripleOf(const Module& module) { return module.getTargetTriple(); }

void setTriple(Module& module, const std::string& triple) { module.setTargetTriple(triple); }

namespace {

void annotate(Function& function, const Twine& key, unsigned value) {
  LLVMContext& context = function.getContext();
  Metadata* fields[] = {ValueAsMetadata::get(&function), MDString::get(context, key.str()),
                        ValueAsMetadata::get(ConstantInt::get(Type::getInt32Ty(context), value))};
  NamedMDNode* annotations = function.getParent()->getOrInsertNamedMetadata("nvvm.annotations");
  MDNode* node = MDNode::get(context, fields);
  if (!is_contained(annotations->operands(), node)) annotations->addOperand(node);
}

void annotateLaunchBounds(Function& function) {
  struct Bound {
    const char* attribute;
    const char* key;
    bool perAxis;
  };
  constexpr Bound kBounds[] = {
      {"nvvm.maxntid", "maxntid", true},          {"nvvm.reqntid", "reqntid", true},
      {"nvvm.cluster_dim", "cluster_dim_", true}, {"nvvm.minctasm", "minctasm", false},
      {"nvvm.maxnreg", "maxnreg", false},         {"nvvm.maxclusterrank", "maxclusterrank", false}};
  for (const Bound& bound : kBounds) {
    StringRef values = function.getFnAttribute(bound.attribute).getValueAsString();
    for (const char* axis : {"x", "y", "z"}) {
      const auto [first, rest] = values.split(',');
      unsigned value = 0;
      if (first.trim().getAsInteger(10, value)) break;
      annotate(function, Twine(bound.key) + (bound.perAxis ? axis : ""), value);
      values = rest;
    }
  }
}

void markKernel(const MDNode& annotation) {
  for (unsigned i = 1; i + 1 < annotation.getNumOperands(); i += 2) {
    auto* function = mdconst::dyn_extract_or_null<Function>(annotation.getOperand(0));
    const auto* key = dyn_cast_or_null<MDString>(annotation.getOperand(i));
    const auto* value = mdconst::dyn_extract_or_null<ConstantInt>(annotation.getOperand(i + 1));
    if (function != nullptr && key != nullptr && key->getString() == "kernel" && value != nullptr &&
        !value->isZero()) {
      function->setCallingConv(CallingConv::PTX_Kernel);
    }
  }
}

}  // namespace

void adoptKernelAnnotations(Module& module) {
  if (const NamedMDNode* annotations = module.getNamedMetadata("nvvm.annotations")) {
    for (const MDNode* annotation : annotations->operands()) markKernel(*annotation);
  }
  for (Function& function : module) annotateLaunchBounds(function);
}

#endif

}  // namespace ptxkit::passes
