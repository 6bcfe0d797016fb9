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

constexpr StringLiteral kNegativeZero = "0f80000000";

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
  if (!is_contained(x, kNegativeZero)) return "";
  if (name == "selp") return formatv("selp.b32 {0}, {1}, {2}, {3}; ", x[0], x[1], x[2], x[3]);
  // Beside a `min` with 1, it would become a saturation.
  if (name == "max" && x.size() == 3) {
    return formatv("neg.f32 {0}, {1}; min{2} {0}, {0}, 0f00000000; neg.f32 {0}, {0}; ", x[0],
                   x[x[1] == kNegativeZero ? 2 : 1], opcode.drop_front(name.size()));
  }
  return "";
}

}  // namespace

void hideFloatRanges(std::string& ptx) {
  if (!mentions(ptx, kNegativeZero.data()) && !mentions(ptx, "abs.f") &&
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
