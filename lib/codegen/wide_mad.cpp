#include "codegen/wide_mad.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Constants.h>
#include <llvm/Support/FormatVariadic.h>

#include <algorithm>

namespace ptxkit::codegen {
namespace {

using namespace llvm;

using Mentions = DenseMap<StringRef, int>;

Mentions countRegisters(StringRef function) {
  Mentions mentions;
  for (std::size_t at = function.find('%'); at != StringRef::npos;) {
    const std::size_t end = function.find_if_not(isAlnum, at + 1);
    ++mentions[function.slice(at, end)];
    at = function.find('%', end);
  }
  return mentions;
}

/// Empty unless `line` has this opcode.
SmallVector<StringRef, 3> operandsAfter(StringRef opcode, StringRef line) {
  SmallVector<StringRef, 3> operands;
  const auto [found, rest] = line.ltrim().split(" \t");
  if (found == opcode) rest.split(';').first.split(operands, ", ");
  return operands;
}

/// The one instruction that does the work of both lines, if there is one.
std::string fusedProduct(StringRef first, StringRef second, const Mentions& mentions) {
  for (const StringRef type : {"s32", "u32"}) {
    const auto product = operandsAfter(("mul.wide." + type).str(), first);
    const auto sum = operandsAfter("add.s64", second);
    if (product.size() != 3 || sum.size() != 3 || mentions.lookup(product[0]) != 2) continue;
    if (sum[1] != product[0] && sum[2] != product[0]) continue;
    return formatv("\tmad.wide.{0} \t{1}, {2}, {3}, {4};", type, sum[0], product[1], product[2],
                   sum[sum[1] == product[0] ? 2 : 1]);
  }
  return "";
}

void appendFused(std::string& ptx, StringRef function) {
  const Mentions mentions = countRegisters(function);
  const SmallVector<StringRef> lines(split(function, '\n'));
  const auto isInstruction = [](StringRef line) { return !line.starts_with("\t.loc"); };
  for (const StringRef* line = lines.begin(); line != lines.end(); ++line) {
    std::string fused;
    if (line->starts_with("\tmul.wide.")) {
      const StringRef* next = std::find_if(line + 1, lines.end(), isInstruction);
      if (next != lines.end()) fused = fusedProduct(*line, *next, mentions);
      while (!fused.empty() && ++line != next) ptx.append(*line).push_back('\n');
    }
    ptx.append(fused.empty() ? *line : StringRef(fused));
    if (line + 1 != lines.end()) ptx.push_back('\n');
  }
}

}  // namespace

void fuseWideProducts(std::string& ptx, const Module& module) {
  const auto* flag =
      mdconst::dyn_extract_or_null<ConstantInt>(module.getModuleFlag("nvptx-mad-wide-opt"));
  if (flag == nullptr || flag->isZero()) return;
  std::string fused;
  fused.reserve(ptx.size());
  // Each function declares its registers anew.
  for (StringRef rest = ptx; !rest.empty();) {
    const StringRef function = rest.take_front(rest.find("\n\t.reg .b64 \t%rd<", 1));
    appendFused(fused, function);
    rest = rest.drop_front(function.size());
  }
  ptx = std::move(fused);
}

}  // namespace ptxkit::codegen
