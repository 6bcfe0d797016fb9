// One arm of a branch clears a 64-bit register, and the other puts a wide product in it. ptxas
// predicates both, and then waits only for the product, so a reader can come before the zero is
// written. It clears a register in another way if it cannot see that the value is zero.
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/FormatVariadic.h>

#include "workarounds.h"

namespace ptxkit::passes::workarounds {

void hidePredicatedZeros(std::string& ptx) {
  using namespace llvm;
  if (!mentions(ptx, ".wide.")) return;
  StringSet<> cleared, atRisk;
  StringMap<StringRef> copiedTo;
  scanPtx(ptx, "\tmov.b64 \t", [&](StringRef /*opcode*/, ArrayRef<StringRef> x) {
    if (x.back() == "0") cleared.insert(x[0]);
    copiedTo[x.back()] = x[0];
  });
  if (cleared.empty()) return;
  for (const char* start : {"\tmul.wide.", "\tmad.wide."}) {
    scanPtx(ptx, start, [&](StringRef /*opcode*/, ArrayRef<StringRef> x) {
      for (const StringRef result : {x[0], copiedTo.lookup(x[0])}) {
        // A sum in a loop is cleared before the loop.
        if (cleared.contains(result) && result != x.back()) atRisk.insert(result);
      }
    });
  }
  if (atRisk.empty()) return;
  rewritePtx(ptx, [&](StringRef opcode, ArrayRef<StringRef> x) -> std::string {
    if (opcode != "mov.b64" || x.back() != "0" || !atRisk.contains(x[0])) return "";
    return formatv("{1}mov.b64 {0}, %opaque; ", x[0], hideFromPtxas("0", "64"));
  });
}

}  // namespace ptxkit::passes::workarounds
