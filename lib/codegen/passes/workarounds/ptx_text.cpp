#include "ptx_text.h"

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

namespace ptxkit::passes::workarounds {

std::string hideFromPtxas(llvm::StringRef value, llvm::StringRef bits) {
  // The size's top bit is zero.
  return llvm::formatv(
      ".reg .b32 %size; .reg .b{1} %opaque; mov.u32 %size, %dynamic_smem_size; "
      "shr.u32 %size, %size, 31; cvt.u{1}.u32 %opaque, %size; or.b{1} %opaque, %opaque, {0}; ",
      value, bits);
}

void forEachFunction(std::string& ptx, llvm::function_ref<std::string(llvm::StringRef)> rewrite) {
  constexpr llvm::StringLiteral kEnd = "\n}\n";
  for (std::size_t start = 0, end = 0; (end = ptx.find(kEnd, start)) != std::string::npos;) {
    if (const std::string text = rewrite(llvm::StringRef(ptx).slice(start, end)); !text.empty()) {
      ptx.replace(start, end - start, text);
      end = start + text.size();
    }
    start = end + kEnd.size();
  }
}

void scanPtx(llvm::StringRef ptx, llvm::StringRef start,
             llvm::function_ref<void(llvm::StringRef, llvm::ArrayRef<llvm::StringRef>)> visit) {
  for (std::size_t at = 0; (at = ptx.find(start, at)) != llvm::StringRef::npos; ++at) {
    const auto [opcode, rest] = ptx.slice(at + 1, ptx.find(';', at)).split(" \t");
    llvm::SmallVector<llvm::StringRef, 4> operands;
    rest.split(operands, ", ");
    if (operands.size() > 1) visit(opcode, operands);
  }
}

void rewritePtx(
    std::string& ptx,
    llvm::function_ref<std::string(llvm::StringRef, llvm::ArrayRef<llvm::StringRef>)> rewrite) {
  std::string repaired;
  repaired.reserve(ptx.size());
  bool usersOwn = false;
  for (const llvm::StringRef line : llvm::split(ptx, '\n')) {
    if (line.ends_with(" inline asm")) usersOwn = line.ends_with("// begin inline asm");
    const auto [opcode, rest] = line.ltrim().split(" \t");
    std::string statements;
    if (!usersOwn && rest.contains(';')) {
      llvm::SmallVector<llvm::StringRef, 4> operands;
      rest.split(';').first.split(operands, ", ");
      statements = rewrite(opcode, operands);
    }
    if (statements.empty()) {
      repaired.append(line.data(), line.size()).push_back('\n');
    } else {
      repaired += "\t{ " + statements + "}\n";
    }
  }
  repaired.pop_back();
  ptx = std::move(repaired);
}

}  // namespace ptxkit::passes::workarounds
