// ptxas joins a `prmt` that takes out a byte to one that widens it, even if a predicated
// instruction has written the first one's register in between. It gets `bfe` right.
#include <llvm/Support/FormatVariadic.h>

#include "workarounds.h"

namespace ptxkit::passes::workarounds {

void extractBytesAsFields(std::string& ptx) {
  using namespace llvm;
  if (!mentions(ptx, ", 0, 0x")) return;
  static constexpr StringLiteral kSelectors[] = {"0x7770U", "0x7771U", "0x7772U", "0x7773U",
                                                 "0x8880U", "0x9991U", "0xaaa2U", "0xbbb3U"};
  rewritePtx(ptx, [](StringRef opcode, ArrayRef<StringRef> x) -> std::string {
    if (opcode != "prmt.b32" || x[2] != "0") return "";
    const std::size_t index = find(kSelectors, x[3]) - std::begin(kSelectors);
    if (index == std::size(kSelectors)) return "";
    return formatv("bfe.{0}32 {1}, {2}, {3}, 8; ", index < 4 ? "u" : "s", x[0], x[1],
                   index % 4 * 8);
  });
}

}  // namespace ptxkit::passes::workarounds
