// ptxas works out the range of some floats, such as those from `abs` and `ex2`, but forgets that
// they can be NaN, and that zero has two signs. So it folds an ordered comparison to true, drops an
// `abs`, or gives +0 for -0.
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/Support/FormatVariadic.h>

#include "workarounds.h"

namespace ptxkit::passes::workarounds {
namespace {

using namespace llvm;

constexpr const char* kNegativeZero = "0f80000000";

/// The registers whose range ptxas may know.
class Ranged {
 public:
  bool contains(StringRef operand) const { return registers_.contains(operand); }

  void record(StringRef name, ArrayRef<StringRef> x) {
    const auto isKnown = [&](StringRef operand) {
      return operand.starts_with("0f") || contains(operand);
    };
    if (is_contained({"abs", "ex2", "sin", "cos", "tanh"}, name) ||
        (is_contained({"mov", "neg", "min", "max", "selp"}, name) &&
         all_of(x.drop_front().drop_back(name == "selp" ? 1 : 0), isKnown))) {
      registers_.insert(x[0]);
    }
  }

 private:
  DenseSet<StringRef> registers_;
};

/// The same instruction in the end, but too late to be folded.
std::string negateOpposite(StringRef opcode, ArrayRef<StringRef> x) {
  const auto [relation, rest] = opcode.split('.').second.split('.');
  const StringRef opposite = StringSwitch<StringRef>(relation)
                                 .Case("lt", "geu")
                                 .Case("le", "gtu")
                                 .Case("gt", "leu")
                                 .Case("ge", "ltu")
                                 .Default("");
  if (opposite.empty()) return "";
  return formatv("setp.{3}.{4} {0}, {1}, {2}; not.pred {0}, {0}; ", x[0], x[1], x[2], opposite,
                 rest);
}

std::string respell(StringRef name, StringRef opcode, ArrayRef<StringRef> x, const Ranged& ranged) {
  if (name == "setp" && x.size() == 3 && (ranged.contains(x[1]) || ranged.contains(x[2])))
    return negateOpposite(opcode, x);
  if (opcode == "abs.f32" && ranged.contains(x[1]))
    return formatv("and.b32 {0}, {1}, 0x7fffffff; ", x[0], x[1]);
  if (name == "selp" && is_contained(x, kNegativeZero))
    return formatv("selp.b32 {0}, {1}, {2}, {3}; ", x[0], x[1], x[2], x[3]);
  return "";
}

bool choosesConstants(StringRef ptx) {
  bool found = false;
  scanPtx(ptx, "\tselp.", [&](StringRef /*opcode*/, ArrayRef<StringRef> x) {
    found |= x.size() == 4 && !x[1].starts_with("%") && !x[2].starts_with("%");
  });
  return found;
}

/// It also works on each arm of a choice between constants. Where it negates, a zero keeps its
/// sign. Where it converts a float, it takes the bits 1 and -1 for those numbers.
void hideChoices(std::string& ptx) {
  DenseSet<StringRef> choices, flags;
  const auto isKnown = [&](StringRef operand) {
    return !operand.starts_with("%") || choices.contains(operand);
  };
  const auto isFlag = [](StringRef operand) {
    return is_contained({"1", "-1", "0x0001", "0xFFFF", "0f00000001", "0fFFFFFFFF",
                         "0d0000000000000001", "0dFFFFFFFFFFFFFFFF"},
                        operand);
  };
  rewritePtx(ptx, [&](StringRef opcode, ArrayRef<StringRef> x) -> std::string {
    const bool converts = opcode.starts_with("cvt.") && x.size() == 2;
    if (converts && choices.contains(x[1])) choices.insert(x[0]);
    if (opcode.starts_with("selp.") && isKnown(x[1]) && isKnown(x[2])) {
      choices.insert(x[0]);
      if (isFlag(x[1]) || isFlag(x[2])) flags.insert(x[0]);
    }
    if (converts && is_contained({"f16", "f32", "f64"}, opcode.take_back(3)) &&
        flags.contains(x[1]))
      return formatv("{2}{1} {0}, %opaque; ", x[0], opcode,
                     hideFromPtxas(x[1], opcode.take_back(2)));
    if ((opcode != "neg.f32" && opcode != "neg.f64") || !choices.contains(x[1])) return "";
    return opcode == "neg.f32" ? formatv("xor.b32 {0}, {1}, 0x80000000; ", x[0], x[1])
                               : formatv("xor.b64 {0}, {1}, 0x8000000000000000; ", x[0], x[1]);
  });
}

}  // namespace

void hideFloatRanges(std::string& ptx) {
  if (choosesConstants(ptx)) hideChoices(ptx);
  if (!mentions(ptx, kNegativeZero) && !mentions(ptx, "abs.f") &&
      !(mentions(ptx, ".approx") && mentions(ptx, "setp."))) {
    return;
  }
  // Functions reuse the names of registers, which only makes it respell more than it must.
  Ranged ranged;
  rewritePtx(ptx, [&](StringRef opcode, ArrayRef<StringRef> x) -> std::string {
    if (!opcode.ends_with(".f32") && opcode != "mov.b32") return "";
    const StringRef name = opcode.split('.').first;
    std::string statements = respell(name, opcode, x, ranged);
    ranged.record(name, x);
    return statements;
  });
}

}  // namespace ptxkit::passes::workarounds
