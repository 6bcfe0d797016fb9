// After a branch has shown that a register equals a constant, ptxas puts the constant in its place.
// Where it has joined a `not` of that register to another instruction, the `not` is then lost.
#include <llvm/ADT/EquivalenceClasses.h>
#include <llvm/Support/FormatVariadic.h>

#include "workarounds.h"

namespace ptxkit::passes::workarounds {

void subtractForComplements(std::string& ptx) {
  using namespace llvm;
  if (!mentions(ptx, "\tnot.b") || !mentions(ptx, "bra \t")) return;
  // The registers that are compared with a constant join this name, and so do their copies.
  constexpr StringLiteral kCompared = "compared";
  EquivalenceClasses<StringRef> same;
  for (const char* start : {"\tsetp.eq.b", "\tsetp.ne.b"}) {
    scanPtx(ptx, start, [&](StringRef /*opcode*/, ArrayRef<StringRef> x) {
      if (!x.back().starts_with("%")) same.unionSets(kCompared, x[1]);
    });
  }
  for (const char* start : {"\tcvt.u", "\tcvt.s", "\tmov.b"}) {
    scanPtx(ptx, start, [&](StringRef /*opcode*/, ArrayRef<StringRef> x) {
      if (x.size() == 2 && x[1].starts_with("%r")) same.unionSets(x[0], x[1]);
    });
  }
  rewritePtx(ptx, [&](StringRef opcode, ArrayRef<StringRef> x) -> std::string {
    if (!opcode.consume_front("not.b") || !same.isEquivalent(kCompared, x[1])) return "";
    return formatv("sub.s{2} {0}, -1, {1}; ", x[0], x[1], opcode);
  });
}

}  // namespace ptxkit::passes::workarounds
