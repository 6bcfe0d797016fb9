// ptxas gets several uses of 16-bit registers wrong. It can read the wrong half of a pair that is
// taken apart, drop a sign operation on one that is put together, move a constant out of a sum that
// wraps, and mix up the predicates of `min`. It extends a signed byte parameter to 32 bits, and
// then takes the top 16 to be zero. It loses the second half of a loaded pair that it moves to
// uniform registers, and packs an argument into a register that is still in use. The same work in
// 32 bits comes out right. It also takes the low bits of a widened half for that half, and can put
// a converted float in half of a register while it takes the other half to be zero.
#include <llvm/ADT/DenseSet.h>
#include <llvm/Support/FormatVariadic.h>

#include "workarounds.h"

namespace ptxkit::passes::workarounds {
namespace {

using namespace llvm;

/// `x` is two or four registers in braces, and the address.
std::string loadAsWords(StringRef load, ArrayRef<StringRef> x) {
  const bool two = x.size() == 3;
  std::string text = formatv(".reg .b32 %pair<2>; {0}{1}, {2}; ", load,
                             two ? ".b32 %pair0" : ".v2.b32 {%pair0, %pair1}", x.back());
  for (std::size_t i = 0; i + 1 < x.size(); i += 2) {
    const std::string pair = "%pair" + std::to_string(i / 2);
    text += "{ " + unpackHalves(x[i].ltrim('{'), x[i + 1].rtrim('}'), pair) + "} ";
  }
  return text;
}

/// `x` is the address, and two or four values in braces.
std::string storeAsWords(StringRef store, ArrayRef<StringRef> x) {
  std::string text = ".reg .b32 %pair<2>; ";
  for (std::size_t i = 1; i < x.size(); i += 2) {
    const std::string pair = "%pair" + std::to_string(i / 2);
    text += "{ " + packHalves(pair, x[i].ltrim('{'), x[i + 1].rtrim('}')) + "} ";
  }
  const bool two = x.size() == 3;
  return text + formatv("{0}{1} {2}, {3}; ", store, two ? ".b32" : ".v2.b32", x[0],
                        two ? "%pair0" : "{%pair0, %pair1}")
                    .str();
}

// The statements that take this instruction's place, if any.
std::string inWideRegisters(StringRef opcode, ArrayRef<StringRef> x) {
  if (x.size() == 2 && opcode == "cvt.u64.u16" && x[1].starts_with("%rs")) {
    return formatv(
        ".reg .b32 %wide; cvt.u32.u16 %wide, {1}; prmt.b32 %wide, %wide, 0, 0x4410; "
        "cvt.u64.u32 {0}, %wide; ",
        x[0], x[1]);
  }
  if (opcode == "ld.param.s8" && x[0].starts_with("%rs")) {
    return formatv(".reg .b32 %wide; ld.param.s8 %wide, {1}; cvt.u16.u32 {0}, %wide; ", x[0], x[1]);
  }
  if (StringRef access = opcode; x.size() == 3 ? access.consume_back(".v2.b16")
                                               : x.size() == 5 && access.consume_back(".v4.b16")) {
    if (access.starts_with("ld") && x[0].starts_with("{%rs")) return loadAsWords(access, x);
    if (access.starts_with("st") && x[1].starts_with("{")) return storeAsWords(access, x);
  }
  if (x.size() != 3) return "";
  if (opcode == "mov.b32" && x[0].starts_with("{")) {
    return unpackHalves(x[0].drop_front(), x[1].drop_back(), x[2]);
  }
  if (opcode == "mov.b32" && x[1].starts_with("{")) {
    return packHalves(x[0], x[1].drop_front(), x[2].drop_back());
  }
  if (is_contained({"min.s16", "max.s16", "min.u16", "max.u16"}, opcode) && x[1].starts_with("%") &&
      !x[2].starts_with("%")) {
    return formatv(
        ".reg .b16 %half; .reg .b32 %wide<2>; mov.b16 %half, {2}; cvt.{4}32.{4}16 %wide0, {1}; "
        "cvt.{4}32.{4}16 %wide1, %half; {3}.{4}32 %wide0, %wide0, %wide1; cvt.u16.u32 {0}, "
        "%wide0; ",
        x[0], x[1], x[2], opcode.take_front(3), opcode.substr(4, 1));
  }
  return "";
}

// What does not fit 16 bits is poison in the IR, so it need not saturate. Each instruction has a
// line of its own, for the corrections that follow.
std::string convertThroughWord(StringRef opcode, ArrayRef<StringRef> x) {
  if (!opcode.starts_with("cvt.rzi.")) return "";
  const auto [rounding, source] = opcode.rsplit('.');
  if (!rounding.ends_with(".u16") && !rounding.ends_with(".s16")) return "";
  return formatv(".reg .b32 %whole;\n\t{0}32.{1} \t%whole, {3};\n\tcvt.u16.u32 \t{2}, %whole;\n\t",
                 rounding.drop_back(2), source, x[0], x[1]);
}

}  // namespace

std::string unpackHalves(StringRef low, StringRef high, StringRef pair) {
  std::string text = ".reg .b32 %wide; ";
  if (low != "_") text += formatv("cvt.u16.u32 {0}, {1}; ", low, pair);
  if (high != "_") text += formatv("shr.u32 %wide, {1}, 16; cvt.u16.u32 {0}, %wide; ", high, pair);
  return text;
}

// Where ptxas sees a pair, as it does in a `prmt`, it pairs the instructions that made the halves,
// and can mix up their lanes. It takes a sum of a word's two halves for that word, in whichever
// order they are, so the high one gets bits that the product drops. A sign would not do: ptxas
// extends a constant half by its value as a float.
std::string packHalves(StringRef pair, StringRef low, StringRef high) {
  return formatv(
      ".reg .b16 %half<2>; .reg .b32 %wide<2>; mov.b16 %half0, {1}; mov.b16 %half1, {2}; "
      "cvt.u32.u16 %wide0, %half0; cvt.u32.u16 %wide1, %half1; "
      "or.b32 %wide1, %wide1, 0xffff0000; mad.lo.u32 {0}, %wide1, 65536, %wide0; ",
      pair, low, high);
}

void widenNarrowRegisters(std::string& ptx) {
  if (!mentions(ptx, "%rs")) return;
  if (mentions(ptx, "cvt.rzi.u16") || mentions(ptx, "cvt.rzi.s16"))
    rewritePtx(ptx, convertThroughWord);
  DenseSet<StringRef> widenedHalves, lowBits;
  rewritePtx(ptx, [&](StringRef opcode, ArrayRef<StringRef> x) -> std::string {
    if (opcode == "cvt.f32.f16") {
      widenedHalves.insert(x[0]);
    } else if (opcode == "cvt.u16.u32" || opcode == "mov.b32") {
      if (widenedHalves.contains(x.back())) lowBits.insert(x[0].ltrim('{'));
    } else if (opcode.starts_with("cvt.") && opcode.ends_with(".f16") && lowBits.contains(x[1])) {
      return formatv("{2}{1} {0}, %opaque; ", x[0], opcode, hideFromPtxas(x[1], "16"));
    }
    return inWideRegisters(opcode, x);
  });
}

}  // namespace ptxkit::passes::workarounds
