// LLVM 22's instcombine makes one masked load of a masked load and a select on its mask. It puts
// that where the select was, past any store between them.
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/IntrinsicInst.h>

#include "../rewrite.h"
#include "workarounds.h"

namespace ptxkit::passes::workarounds {

void pinMaskedLoads(Context& context) {
  using namespace llvm;
  if (LLVM_VERSION_MAJOR < 22) return;
  for (IntrinsicInst* load : findInstructions<IntrinsicInst>(context.module)) {
    if (load->getIntrinsicID() == Intrinsic::masked_load) freezeResult(*load);
  }
}

}  // namespace ptxkit::passes::workarounds
