// What the workarounds that correct PTX use to read and rewrite its text.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/StringRef.h>

#include <cstring>
#include <string>

namespace ptxkit::passes::workarounds {

/// Statements that put `value` in the new register `%opaque`, of which ptxas then knows nothing.
std::string hideFromPtxas(llvm::StringRef value, llvm::StringRef bits = "32");

/// Most corrections begin by finding that they have nothing to do, and strstr is the quickest way.
inline bool mentions(const std::string& ptx, const char* text) {
  return std::strstr(ptx.c_str(), text) != nullptr;
}

/// Offers `rewrite` each function, with the declarations before it. Text that it returns takes
/// their place.
void forEachFunction(std::string& ptx, llvm::function_ref<std::string(llvm::StringRef)> rewrite);

/// Gives `visit` the opcode and operands of each instruction that begins with `start`, a tab first.
/// It is far quicker than rewritePtx().
void scanPtx(llvm::StringRef ptx, llvm::StringRef start,
             llvm::function_ref<void(llvm::StringRef, llvm::ArrayRef<llvm::StringRef>)> visit);

/// Offers `rewrite` the opcode and operands of each instruction that the back end wrote itself.
/// Statements that it returns take that instruction's place, in a scope of their own.
void rewritePtx(
    std::string& ptx,
    llvm::function_ref<std::string(llvm::StringRef, llvm::ArrayRef<llvm::StringRef>)> rewrite);

}  // namespace ptxkit::passes::workarounds
