#include "codegen/input_limits.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>

#include "codegen/passes/messages.h"
#include "support/text.h"

namespace ptxkit::codegen {
namespace {

using namespace llvm;

// Measures types and constants, each once, and keeps the first excess that it meets.
class Surveyor {
 public:
  std::string excess;

  void storedType(Type* type) { measure(type, 0); }

  void valueType(Type* type) {
    if (type->isIntegerTy(32) || type->isPointerTy() || type->isFloatingPointTy()) return;
    if (measure(type, 0).scalars > kMostScalarsInValue) {
      note(strFormat("a value of more than {} elements", kMostScalarsInValue));
    }
  }

  void function(const Function& function) {
    for (Type* type : function.getFunctionType()->subtypes()) valueType(type);
    for (const Argument& argument : function.args()) {
      if (Type* pointee = argument.getPointeeInMemoryValueType()) storedType(pointee);
    }
    for (const Instruction& instruction : instructions(function)) {
      valueType(instruction.getType());
      memoryType(instruction);
      for (const Value* operand : instruction.operands()) {
        const auto* value = dyn_cast<Constant>(operand);
        if (value == nullptr) continue;
        valueType(value->getType());
        constant(*value, 0);
      }
    }
  }

  void global(const GlobalVariable& global) {
    storedType(global.getValueType());
    if (!global.hasInitializer() || !excess.empty()) return;
    const Constant& value = *global.getInitializer();
    constant(value, 0);
    if (!value.isNullValue() && !isa<UndefValue>(value) && value.getType()->isSized() &&
        global.getDataLayout().getTypeAllocSize(value.getType()).getKnownMinValue() >
            kLargestInitializer) {
      note(strFormat("an initial value of more than {} MiB", kLargestInitializer >> 20));
    }
  }

 private:
  struct Extent {
    int height = 0;
    std::uint64_t scalars = 0;
  };

  void note(std::string text) {
    if (excess.empty()) excess = std::move(text);
  }

  bool tooDeep(int depth, const char* what) {
    if (depth > kDeepestNesting)
      note(strFormat("{} nested more than {} deep", what, kDeepestNesting));
    return !excess.empty();
  }

  void memoryType(const Value& value) {
    if (const auto* address = dyn_cast<GEPOperator>(&value)) {
      storedType(address->getSourceElementType());
    } else if (const auto* slot = dyn_cast<AllocaInst>(&value)) {
      storedType(slot->getAllocatedType());
    }
  }

  Extent measure(Type* type, int depth) {
    if (type->getNumContainedTypes() == 0) {
      if (type->isIntegerTy() && type->getIntegerBitWidth() > kWidestInteger) {
        note(strFormat("an integer of more than {} bits", kWidestInteger));
      }
      return {0, 1};
    }
    Extent extent = types_.lookup(type);
    if (tooDeep(depth + extent.height, "a type") || extent.height != 0) return extent;
    for (Type* part : type->subtypes()) {
      const Extent inner = measure(part, depth + 1);
      extent = {std::max(extent.height, inner.height + 1),
                SaturatingAdd(extent.scalars, inner.scalars)};
    }
    std::uint64_t copies = type->isArrayTy() ? type->getArrayNumElements() : 1;
    if (const auto* vector = dyn_cast<FixedVectorType>(type)) copies = vector->getNumElements();
    extent.scalars = SaturatingMultiply(extent.scalars, copies);
    return types_[type] = extent;
  }

  int constant(const Constant& value, int depth) {
    if (value.getNumOperands() == 0 || isa<GlobalValue>(value)) return 0;
    int height = constants_.lookup(&value);
    if (tooDeep(depth + height, "a constant") || height != 0) return height;
    memoryType(value);
    for (const Value* operand : value.operands()) {
      const auto* inner = dyn_cast<Constant>(operand);
      height = std::max(height, 1 + (inner != nullptr ? constant(*inner, depth + 1) : 0));
    }
    return constants_[&value] = height;
  }

  DenseMap<Type*, Extent> types_;
  DenseMap<const Constant*, int> constants_;
};

}  // namespace

Result<void> checkLimits(const Module& module) {
  Surveyor surveyor;
  for (const GlobalObject& object : module.global_objects()) {
    if (const auto* function = dyn_cast<Function>(&object)) surveyor.function(*function);
    if (const auto* global = dyn_cast<GlobalVariable>(&object)) surveyor.global(*global);
    if (surveyor.excess.empty()) continue;
    return Error(ErrorCode::LimitExceeded,
                 strFormat("{}: {} has {}, which is past the limit", module.getModuleIdentifier(),
                           passes::quoted(object), surveyor.excess),
                 "keep large data in memory and work on it in loops; flatten deep nesting");
  }
  return {};
}

}  // namespace ptxkit::codegen
