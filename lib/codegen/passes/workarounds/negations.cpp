// ptxas takes an `abs`, or a 16-bit `neg`, not to overflow, so the least number comes out positive.
// It borrows wrongly where it subtracts a 64-bit `abs` of zero. And where it joins two of `min` or
// `max` into one instruction, it drops a `neg` of the middle operand.
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/FormatVariadic.h>

#include "../rewrite.h"
#include "workarounds.h"

namespace ptxkit::passes::workarounds {

// PTX's `neg` loses the sign of a NaN, and instcombine moves one onto bits that are no float at
// all.
void negateAfterCopysign(Context& context) {
  using namespace llvm;
  using namespace llvm::PatternMatch;
  for (Function& function : context.module) {
    if (function.getIntrinsicID() != Intrinsic::copysign) continue;
    for (User* user : function.users()) {
      auto* call = cast<CallInst>(user);
      Value* sign = nullptr;
      if (!match(call->getArgOperand(1), m_FNeg(m_Value(sign)))) continue;
      call->setArgOperand(1, sign);
      Value* negated = Builder(call->getNextNode()).CreateFNeg(call);
      call->replaceUsesWithIf(negated, [&](const Use& use) { return use.getUser() != negated; });
    }
  }
}

void respellNegations(std::string& ptx) {
  using namespace llvm;
  const auto hasAny = [&](std::initializer_list<const char*> opcodes) {
    return any_of(opcodes, [&](const char* opcode) { return mentions(ptx, opcode); });
  };
  const bool nearMinMax = hasAny({"neg.s32"}) && hasAny({"min.s", "max.s", "min.u", "max.u"});
  if (!nearMinMax && !hasAny({"neg.s16", "abs.s"})) return;
  rewritePtx(ptx, [&](StringRef opcode, ArrayRef<StringRef> x) -> std::string {
    if (opcode == "neg.s16") return formatv("mul.lo.s16 {0}, {1}, -1; ", x[0], x[1]);
    if (opcode == "abs.s16") {
      return formatv(
          ".reg .b32 %wide; cvt.s32.s16 %wide, {1}; abs.s32 %wide, %wide; cvt.u16.u32 {0}, %wide; ",
          x[0], x[1]);
    }
    if (opcode == "abs.s32") return formatv("sad.s32 {0}, {1}, 0, 0; ", x[0], x[1]);
    if (opcode == "abs.s64") {
      return formatv(
          ".reg .pred %below; .reg .b64 %negated; setp.lt.s64 %below, {1}, 0; neg.s64 %negated, "
          "{1}; selp.b64 {0}, %negated, {1}, %below; ",
          x[0], x[1]);
    }
    if (opcode == "neg.s32" && nearMinMax)
      return formatv("not.b32 {0}, {1}; add.s32 {0}, {0}, 1; ", x[0], x[1]);
    return "";
  });
}

}  // namespace ptxkit::passes::workarounds
