// From sm_100 on, LLVM loads 32 bytes at once. ptxas crashes on such a load in a function that is
// called through a pointer. Kernels keep theirs, and other functions load two halves.
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

#include "workarounds.h"

namespace ptxkit::passes::workarounds {
namespace {

using namespace llvm;

/// `x` is the registers in braces, and the address.
std::string loadHalves(StringRef opcode, ArrayRef<StringRef> x) {
  const bool words = opcode.consume_back(".v8.b32");
  if (!opcode.starts_with("ld.") || (!words && !opcode.consume_back(".v4.b64"))) return "";
  const ArrayRef<StringRef> registers = x.drop_back();
  const std::size_t count = registers.size() / 2;
  const std::string low = join(registers.take_front(count), ", ") + "}";
  const std::string high = "{" + join(registers.drop_front(count), ", ");
  const auto [base, offsetText] = x.back().trim("[]").split('+');
  std::int64_t offset = 0;
  if (!offsetText.empty() && offsetText.getAsInteger(10, offset)) return "";
  const StringRef type = words ? ".v4.b32" : ".v2.b64";
  const std::string first = formatv("{0}{1} {2}, {3}; ", opcode, type, low, x.back());
  const std::string second =
      formatv("{0}{1} {2}, [{3}+{4}]; ", opcode, type, high, base, offset + 16);
  // The half that overwrites the address goes last.
  return StringRef(low).contains(base) ? second + first : first + second;
}

}  // namespace

void splitWideLoads(std::string& ptx) {
  if (!mentions(ptx, ".v8.b32") && !mentions(ptx, ".v4.b64")) return;
  forEachFunction(ptx, [](StringRef text) -> std::string {
    // Declarations come before the function's own heading.
    if (!text.rsplit(".entry ").second.contains(".func ") && text.contains(".entry ")) return "";
    std::string function = text.str();
    rewritePtx(function, loadHalves);
    return function;
  });
}

}  // namespace ptxkit::passes::workarounds
