// Helpers for the passes that replace one instruction by others.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

namespace ptxkit::passes {

using Builder = llvm::IRBuilder<>;
using Values = llvm::SmallVector<llvm::Value*, 4>;

/// Calls a function or a non-overloaded intrinsic by name, declaring it if need be.
llvm::CallInst* callNamed(Builder& builder, const llvm::Twine& name, llvm::Type* result,
                          llvm::ArrayRef<llvm::Value*> arguments);

enum class Effects {
  None,
  /// It reads and writes memory.
  Memory,
  /// That, and it matters which threads run it together.
  Collective,
};

/// Inline PTX. `{}` in `text` stands for the next operand, results first.
llvm::CallInst* callPtx(Builder& builder, const llvm::Twine& text, llvm::Type* result,
                        llvm::ArrayRef<llvm::Value*> arguments, Effects effects = Effects::None);

/// For an integer type, or a vector of one. ptxas sees that it is zero, but LLVM does not.
llvm::Value* opaqueZero(Builder& builder, llvm::Type* type);

/// `value` as ptxas sees it, but one of which LLVM knows nothing.
llvm::Value* opaqueCopy(Builder& builder, llvm::Value* value);

/// A stack slot in the entry block, as a generic pointer.
llvm::Value* stackSlot(Builder& builder, llvm::Type* type);

llvm::Value* makeStruct(Builder& builder, llvm::Type* type, llvm::ArrayRef<llvm::Value*> fields);

/// Computes a `result` (a scalar, a vector, or a struct of either) one lane at a time. `scalar`
/// gets the lane's result type and operands. Scalar operands go to every lane.
llvm::Value* forEachLane(
    Builder& builder, llvm::Type* result, llvm::ArrayRef<llvm::Value*> operands,
    llvm::function_ref<llvm::Value*(llvm::Type*, llvm::ArrayRef<llvm::Value*>)> scalar);

/// One letter for each type, the result's first: v(oid), b(it), i(32), l (i64), n (another
/// integer), h(alf), f(loat), d(ouble), p(ointer), {...} for a struct and ? for the rest.
std::string signatureCode(const llvm::FunctionType& type);

/// Gives a declaration an inlined body, which returns what `body` makes of the arguments.
void defineAs(llvm::Function& function,
              llvm::function_ref<llvm::Value*(Builder&, llvm::ArrayRef<llvm::Value*>)> body);

/// True if `call` has `type`, or could be given it because only its unused result differs. It may
/// be replaced.
bool adoptResultType(llvm::CallBase& call, llvm::FunctionType& type);

/// `not_intrinsic` for an instruction that calls none.
llvm::Intrinsic::ID intrinsicOf(const llvm::Instruction& instruction);

/// A call's arguments, or another instruction's operands.
Values operandsOf(llvm::Instruction& instruction);

template <class Wanted>
llvm::SmallVector<llvm::Instruction*> findInstructions(llvm::Module& module, Wanted wanted) {
  llvm::SmallVector<llvm::Instruction*> found;
  for (llvm::Function& function : module) {
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      if (wanted(instruction)) found.push_back(&instruction);
    }
  }
  return found;
}

template <class Kind>
llvm::SmallVector<Kind*> findInstructions(llvm::Module& module) {
  llvm::SmallVector<Kind*> found;
  for (llvm::Instruction* instruction :
       findInstructions(module, [](const llvm::Instruction& i) { return llvm::isa<Kind>(i); })) {
    found.push_back(llvm::cast<Kind>(instruction));
  }
  return found;
}

/// Offers each instruction to `rewrite`, with a builder placed before it that has its fast-math
/// flags. A value returned takes the instruction's place. True if any did.
bool rewriteInstructions(llvm::Module& module,
                         llvm::function_ref<bool(const llvm::Instruction&)> wanted,
                         llvm::function_ref<llvm::Value*(Builder&, llvm::Instruction&)> rewrite);

/// The same for the direct calls of one function, which is erased if that leaves it unused.
bool rewriteCalls(llvm::Function& callee,
                  llvm::function_ref<llvm::Value*(Builder&, llvm::CallInst&)> rewrite);

}  // namespace ptxkit::passes
