// ptxas copies a device function's stack pointer to a uniform register to index a local array, and
// can lose that copy. An address that may differ from lane to lane never goes there.
#include <llvm/Support/FormatVariadic.h>

#include "workarounds.h"

namespace ptxkit::passes::workarounds {

void makeStackFramesDivergent(std::string& ptx) {
  using namespace llvm;
  const StringRef text = ptx;
  if (!mentions(ptx, "__local_depot") || !mentions(ptx, ".func")) return;
  rewritePtx(ptx, [&](StringRef opcode, ArrayRef<StringRef> x) -> std::string {
    if (!opcode.starts_with("mov.") || x[0] != "%SPL") return "";
    std::size_t at = opcode.data() - text.data();
    while (at > 0 && !text.substr(at).starts_with(".entry ") &&
           !text.substr(at).starts_with(".func ")) {
      --at;
    }
    if (!text.substr(at).starts_with(".func ")) return "";
    return formatv(
        ".reg .b32 %own, %lower; .reg .b{0} %zero; mov.u32 %own, %lanemask_eq; "
        "mov.u32 %lower, %lanemask_lt; and.b32 %own, %own, %lower; cvt.u{0}.u32 %zero, %own; "
        "mov.b{0} %SPL, {1}; add.s{0} %SPL, %SPL, %zero; ",
        opcode.take_back(2), x[1]);
  });
}

}  // namespace ptxkit::passes::workarounds
