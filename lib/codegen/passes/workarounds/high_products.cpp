// ptxas joins a 32-bit `mul.hi` to a subtraction with a borrow, and then borrows wrongly whenever
// the low word of what it subtracts is zero. It leaves the top half of a wide product alone.
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/FormatVariadic.h>

#include "workarounds.h"

namespace ptxkit::passes::workarounds {

void widenHighProducts(std::string& ptx) {
  using namespace llvm;
  if (!mentions(ptx, "mul.hi.u32") && !mentions(ptx, "mul.hi.s32")) return;
  if (!mentions(ptx, "sub.s64") && !mentions(ptx, "neg.s64") && !mentions(ptx, "sub.cc")) return;
  // It does not leave a product with the least integer alone.
  StringSet<> least = {"-2147483648"};
  rewritePtx(ptx, [&](StringRef opcode, ArrayRef<StringRef> x) -> std::string {
    if (opcode == "mov.b32" && least.contains(x.back())) least.insert(x[0]);
    if (opcode != "mul.hi.u32" && opcode != "mul.hi.s32") return "";
    const std::size_t hidden = least.contains(x[1]) ? 1 : 2;
    const bool hides = least.contains(x[hidden]);
    return formatv(
        "{4}.reg .b64 %product; mul.wide.{3} %product, {1}, {2}; shr.u64 %product, %product, 32; "
        "cvt.u32.u64 {0}, %product; ",
        x[0], x[3 - hidden], hides ? "%opaque" : x[2], opcode.rsplit('.').second,
        hides ? hideFromPtxas(x[hidden]) : "");
  });
}

}  // namespace ptxkit::passes::workarounds
