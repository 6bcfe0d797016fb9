// ptxas joins `min` with 1 and `max` with 0 into a saturation, in either order and for either zero.
// That gives +0 for NaN and for -0, which is right only if the `max` comes first, and is with +0.
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/FormatVariadic.h>

#include "workarounds.h"

namespace ptxkit::passes::workarounds {
namespace {

using namespace llvm;

bool isOne(StringRef operand) {
  return is_contained({"0x3C00", "0f3F800000", "0d3FF0000000000000"}, operand);
}

bool isPositiveZero(StringRef operand) {
  return is_contained({"0x0000", "0f00000000", "0d0000000000000000"}, operand);
}

std::string negateMaximum(StringRef opcode, ArrayRef<StringRef> x) {
  const StringRef bits = opcode.take_back(2);
  return formatv(
      ".reg .b{3} %negated<2>; neg.f{3} %negated0, {1}; neg.f{3} %negated1, {2}; "
      "max{4} {0}, %negated0, %negated1; neg.f{3} {0}, {0}; ",
      x[0], x[1], x[2], bits, opcode.drop_front(strlen("min")));
}

}  // namespace

void avoidSaturation(std::string& ptx) {
  if (!mentions(ptx, "0x3C00;") && !mentions(ptx, "0f3F800000") &&
      !mentions(ptx, "0d3FF0000000000000"))
    return;
  // A half's constants are in registers. Functions reuse names, so a new value replaces the old.
  StringMap<StringRef> constants;
  StringSet<> clampedBelow, testsOfOne;
  const auto valueOf = [&](StringRef operand) {
    const StringRef constant = constants.lookup(operand);
    return constant.empty() ? operand : constant;
  };
  rewritePtx(ptx, [&](StringRef opcode, ArrayRef<StringRef> x) -> std::string {
    if (opcode == "mov.b16") constants[x[0]] = x.back();
    const auto [name, modifiers] = opcode.split('.');
    const bool isFloat = is_contained({".f16", ".f32", ".f64"}, opcode.take_back(4));
    const bool follows =
        x.size() == 3 && (clampedBelow.contains(x[1]) || clampedBelow.contains(x[2]));
    clampedBelow.erase(x[0]);
    // `.NaN` is never joined, and `.xorsign.abs` is no plain `min`, so a `max` cannot stand for it.
    if (!isFloat || x.size() < 3 || modifiers.contains("NaN") || modifiers.contains("abs"))
      return "";
    const bool hasOne = isOne(valueOf(x[1])) || isOne(valueOf(x[2]));
    if (name == "max" && isPositiveZero(valueOf(x[2]))) clampedBelow.insert(x[0]);
    if (name == "min" && hasOne && x.size() == 3 && !follows) return negateMaximum(opcode, x);
    // It makes a `min` of a comparison and a select too.
    if (name == "setp" && hasOne) testsOfOne.insert(x[0]);
    if (name == "selp" && hasOne && testsOfOne.contains(x[3]))
      return formatv("selp.b{4} {0}, {1}, {2}, {3}; ", x[0], x[1], x[2], x[3], opcode.take_back(2));
    return "";
  });
}

}  // namespace ptxkit::passes::workarounds
