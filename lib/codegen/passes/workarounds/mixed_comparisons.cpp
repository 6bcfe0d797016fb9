// After a branch on a 32-bit `setp`, ptxas takes one with the same relation and operands to give
// the same answer, whether its type is signed, unsigned or float. It tells 64-bit ones apart.
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/FormatVariadic.h>

#include "workarounds.h"

namespace ptxkit::passes::workarounds {
namespace {

using namespace llvm;

// A constant goes by its bits.
std::string operandKey(StringRef operand) {
  std::int64_t value = 0;
  const unsigned radix = operand.consume_front("0f") ? 16 : 10;
  if (operand.getAsInteger(radix, value)) return operand.str();
  return std::to_string(static_cast<std::uint32_t>(value));
}

// All but the type. Empty for any other instruction.
std::string comparisonKey(StringRef opcode, ArrayRef<StringRef> x) {
  if (x.size() != 3 || !opcode.consume_front("setp.") || !opcode.ends_with("32")) return "";
  return opcode.split('.').first.str() + ' ' + operandKey(x[1]) + ' ' + operandKey(x[2]);
}

std::string compareIn64Bits(StringRef opcode, ArrayRef<StringRef> x) {
  return formatv(
      ".reg .b32 %narrow<2>; .reg .b64 %wide<2>; mov.b32 %narrow0, {1}; mov.b32 %narrow1, {2}; "
      "cvt.{3}64.{3}32 %wide0, %narrow0; cvt.{3}64.{3}32 %wide1, %narrow1; "
      "{4}{3}64 {0}, %wide0, %wide1; ",
      x[0], x[1], x[2], opcode.ends_with("s32") ? "s" : "u", opcode.drop_back(strlen("s32")));
}

// The keys of comparisons that come with two types.
StringSet<> findMixedComparisons(StringRef function) {
  StringMap<StringRef> types;
  StringSet<> mixed;
  scanPtx(function, "\tsetp.", [&](StringRef opcode, ArrayRef<StringRef> operands) {
    const std::string key = comparisonKey(opcode, operands);
    const StringRef type = opcode.take_back(strlen("s32"));
    if (!key.empty() && types.try_emplace(key, type).first->second != type) mixed.insert(key);
  });
  return mixed;
}

}  // namespace

void separateMixedComparisons(std::string& ptx) {
  // Each function has registers of its own.
  forEachFunction(ptx, [](StringRef text) -> std::string {
    const StringSet<> mixed = findMixedComparisons(text);
    if (mixed.empty()) return "";
    std::string function = text.str();
    rewritePtx(function, [&](StringRef opcode, ArrayRef<StringRef> x) -> std::string {
      if (opcode.ends_with("f32") || !mixed.contains(comparisonKey(opcode, x))) return "";
      return compareIn64Bits(opcode, x);
    });
    return function;
  });
}

}  // namespace ptxkit::passes::workarounds
