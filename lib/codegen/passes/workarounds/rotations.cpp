// ptxas takes the sum of a 64-bit `shl` and a signed `shr` for a rotation. And where the low word
// of a register becomes the high word of the same one, it can write the new low word over it first.
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/FormatVariadic.h>

#include "workarounds.h"

namespace ptxkit::passes::workarounds {
namespace {

using namespace llvm;

/// Each is a register and the amount of a `shl` that would complete the rotation.
StringSet<> findSignedShifts(StringRef ptx) {
  StringSet<> shifts;
  scanPtx(ptx, "\tshr.s64 \t", [&](StringRef /*opcode*/, ArrayRef<StringRef> x) {
    if (unsigned amount = 0; !x.back().getAsInteger(10, amount))
      shifts.insert(x[1].str() + ' ' + std::to_string(64 - amount));
  });
  return shifts;
}

}  // namespace

void respellRotations(std::string& ptx) {
  const StringSet<> signedShifts = findSignedShifts(ptx);
  if (signedShifts.empty() && !mentions(ptx, "mov.b64 \t{")) return;
  StringSet<> lowWords;
  rewritePtx(ptx, [&](StringRef opcode, ArrayRef<StringRef> x) -> std::string {
    if (unsigned amount = 0; opcode == "shl.b64" && !x[2].getAsInteger(10, amount) && amount < 64 &&
                             signedShifts.contains(x[1].str() + ' ' + x[2].str())) {
      return formatv("mul.lo.s64 {0}, {1}, {2}; ", x[0], x[1], std::uint64_t{1} << amount);
    }
    if (opcode != "mov.b64" || x.size() != 3) return "";
    if (x[0].starts_with("{")) lowWords.insert(x[0].drop_front());
    if (!x[1].starts_with("{") || !lowWords.contains(x[2].drop_back())) return "";
    return formatv(
        ".reg .b32 %word; .reg .b64 %wide<2>; mov.b32 %word, {1}; cvt.u64.u32 %wide0, %word; "
        "cvt.u64.u32 %wide1, {2}; shl.b64 %wide1, %wide1, 32; or.b64 {0}, %wide1, %wide0; ",
        x[0], x[1].drop_front(), x[2].drop_back());
  });
}

}  // namespace ptxkit::passes::workarounds
