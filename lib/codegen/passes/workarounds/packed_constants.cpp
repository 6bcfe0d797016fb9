// Where ptxas 13.0 works out one lane of a packed 16-bit addition again, it can lose that lane of a
// constant operand. It can also drop a packed `max` with zero altogether. So an operation on such a
// pair and a constant is done lane by lane.
#include <llvm/ADT/DenseMap.h>
#include <llvm/Support/FormatVariadic.h>

#include "../rewrite.h"
#include "workarounds.h"

namespace ptxkit::passes::workarounds {
namespace {

using namespace llvm;

constexpr int kFirstSmWithPackedIntegers = 90;

std::string splitIntoLanes(StringRef opcode, ArrayRef<StringRef> x) {
  std::string scalar = opcode.drop_back(strlen("x2")).str(), clamp;
  // One lane has no `.relu`.
  if (const std::size_t relu = scalar.find(".relu"); relu != std::string::npos) {
    scalar.erase(relu, strlen(".relu"));
    clamp = ".reg .b32 %wide; ";
    for (const StringRef lane : {"%lane0", "%lane1"})
      clamp += formatv("cvt.s32.s16 %wide, {0}; max.s32 %wide, %wide, 0; cvt.u16.u32 {0}, %wide; ",
                       lane);
  }
  return formatv(
      ".reg .b16 %lane<4>; {{ {1}} {{ {2}} {0} %lane0, %lane0, %lane2; {0} %lane1, %lane1, %lane3; "
      "{{ {3}} {4}",
      scalar, unpackHalves("%lane0", "%lane1", x[1]), unpackHalves("%lane2", "%lane3", x[2]), clamp,
      packHalves(x[0], "%lane0", "%lane1"));
}

/// Where ptxas pairs 16-bit float instructions again, it can swap lanes between two pairs.
std::string splitIntoFloats(StringRef opcode, ArrayRef<StringRef> x) {
  const StringRef type = opcode.rsplit('.').second;
  const auto widen = [&](StringRef name, StringRef pair) -> std::string {
    if (type == "bf16x2")
      return formatv("shl.b32 {0}0, {1}, 16; and.b32 {0}1, {1}, 0xffff0000; ", name, pair);
    return formatv("{{ {1}} cvt.f32.f16 {0}0, %lane0; cvt.f32.f16 {0}1, %lane1; ", name,
                   unpackHalves("%lane0", "%lane1", pair));
  };
  return formatv(
      ".reg .b16 %lane<2>; .reg .b32 %left<2>, %right<2>; {0}{1}{2}f32 %left0, %left0, %right0; "
      "{2}f32 %left1, %left1, %right1; cvt.rn.{3}.f32 {4}, %left1, %left0; ",
      widen("%left", x[1]), widen("%right", x[2]), opcode.drop_back(type.size()), type, x[0]);
}

}  // namespace

void splitPackedConstants(std::string& ptx) {
  if (!mentions(ptx, "16x2 \t")) return;
  // By register. One may be written again, or be another function's, so this only says that it may
  // hold the constant: a rewrite must still read it.
  DenseMap<StringRef, StringRef> constants;
  rewritePtx(ptx, [&](StringRef opcode, ArrayRef<StringRef> x) -> std::string {
    if (opcode == "mov.b32" && x.size() == 2 && !x[1].contains('%')) constants[x[0]] = x[1];
    if (x.size() != 3 || !opcode.ends_with("16x2")) return "";
    const bool integers = opcode.ends_with(".s16x2") || opcode.ends_with(".u16x2");
    const auto isAtRisk = [&](StringRef name) {
      return integers ? constants.contains(name)
                      : opcode.starts_with("max.") && constants.lookup(name) == "0";
    };
    if (none_of(x.drop_front(), isAtRisk)) return "";
    // `.ftz` and `.xorsign` would mean something else for a float.
    if (integers || opcode.contains(".ftz") || opcode.contains(".xorsign")) {
      return splitIntoLanes(opcode, x);
    }
    return splitIntoFloats(opcode, x);
  });
}

// A host's PTX cannot be corrected, so there the IR is.
void splitPackedAdditions(Context& context) {
  if (context.settings.ownBackEnd || context.settings.sm < kFirstSmWithPackedIntegers) return;
  rewriteInstructions(
      context.module,
      [](const Instruction& i) {
        return is_contained({Instruction::Add, Instruction::Sub}, i.getOpcode()) &&
               isa<FixedVectorType>(i.getType()) && i.getType()->getScalarSizeInBits() <= 16 &&
               (isa<Constant>(i.getOperand(0)) || isa<Constant>(i.getOperand(1)));
      },
      [](Builder& b, Instruction& i) {
        return forEachLane(b, i.getType(), operandsOf(i), [&](Type* /*lane*/, ArrayRef<Value*> x) {
          return b.CreateNAryOp(i.getOpcode(), x);
        });
      });
}

}  // namespace ptxkit::passes::workarounds
