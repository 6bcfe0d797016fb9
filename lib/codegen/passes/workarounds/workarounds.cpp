#include "workarounds.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

#include "../rewrite.h"

namespace ptxkit::passes::workarounds {

llvm::ArrayRef<Workaround> all() {
  static constexpr Workaround kAll[] = {
      {"aliases", Phase::BeforeOptimizer, exportAliases},
      {"calls", Phase::BeforeOptimizer, repairCalls},
      {"undefined-symbols", Phase::BeforeOptimizer, resolveUndefinedSymbols},
      {"launch-bounds", Phase::BeforeOptimizer, repairLaunchBounds},
      {"convergence", Phase::BeforeOptimizer, inferConvergence},
      {"impossible-casts", Phase::BeforeOptimizer, warnOfImpossibleCasts},
      {"local-allocas", Phase::BeforeOptimizer, makeAllocasGeneric},
      {"stack-pointers", Phase::BeforeOptimizer, keepStackPointers},
      {.name = "loop-exits", .before = {.pass = "IndVarSimplifyPass", .onLoop = pinLoopExits}},
      {"fixed-point", Phase::BeforeOptimizer, lowerFixedPoint},
      {"vector-intrinsics", Phase::BeforeOptimizer, lowerVectorIntrinsics},
      {.name = "large-integers", .before = {"InstCombinePass", clampLargeIntegers}},
      {.name = "merged-stores", .before = {"DSEPass", keepOrderedStores}},
      {.name = "negation-flags", .before = {"InstCombinePass", dropNegationFlags}},
      {.name = "vector-flags", .before = {"VectorCombinePass", dropVectorFlags}},
      {.name = "memset-copies",
       .apply = keepVolatileMemsets,
       .before = {"MemCpyOptPass", hideOverlappingMoves}},
      {"masked-selects", Phase::BeforeOptimizer, pinMaskedLoads},
      {"odd-vectors", Phase::BeforeOptimizer, repairOddVectors},
      {"odd-slots", Phase::BeforeOptimizer, declareOddSlotsAsBytes},
      {"unaligned-aggregates", Phase::BeforeOptimizer, keepUnalignedAggregates},
      {"stack-alignment", Phase::BeforeBackEnd, realignStackSlots},
      {"va-arg", Phase::BeforeBackEnd, lowerVaArg},
      {"parameters", Phase::BeforeBackEnd, widenParameters, capParameterAlignments},
      {"shared-address-tables", Phase::BeforeBackEnd, moveSharedAddressTables},
      {"initializers", Phase::BeforeBackEnd, flattenInitializers},
      {"large-values", Phase::BeforeBackEnd, keepLargeValues},
      {"odd-accesses", Phase::BeforeBackEnd, repairOddAccesses},
      {"parameter-bytes", Phase::BeforeBackEnd, nullptr, gatherParameterBytes},
      {"narrow-stores", Phase::BeforeBackEnd, copyStoredFloats, copyNarrowStoreSources},
      {"packed-constants", Phase::BeforeBackEnd, splitPackedAdditions, splitPackedConstants},
      {"predicated-zeros", Phase::BeforeBackEnd, nullptr, hidePredicatedZeros},
      {"complements", Phase::BeforeBackEnd, nullptr, subtractForComplements},
      {"wide-loads", Phase::BeforeBackEnd, nullptr, splitWideLoads},
      {"rotations", Phase::BeforeBackEnd, nullptr, respellRotations},
      {"narrow-registers", Phase::BeforeBackEnd, nullptr, widenNarrowRegisters},
      {"negations", Phase::BeforeBackEnd, negateAfterCopysign, respellNegations},
      {"float-ranges", Phase::BeforeBackEnd, nullptr, hideFloatRanges},
      {"saturation", Phase::BeforeBackEnd, nullptr, avoidSaturation},
      {"high-products", Phase::BeforeBackEnd, nullptr, widenHighProducts},
      {"stack-frames", Phase::BeforeBackEnd, nullptr, makeStackFramesDivergent},
      {"byte-extracts", Phase::BeforeBackEnd, nullptr, extractBytesAsFields},
      {"mixed-comparisons", Phase::BeforeBackEnd, nullptr, separateMixedComparisons},
      {"memory-intrinsics", Phase::BeforeBackEnd, repairMemoryIntrinsics},
      {"inserted-lanes", Phase::BeforeBackEnd, selectInsertedLanes},
      {"packed-words", Phase::BeforeBackEnd, splitPackedWords},
      {.name = "scalar-to-vector",
       .phase = Phase::BeforeBackEnd,
       .apply = splitWidenedCopysigns,
       .configure = expandScalarToVector},
      {"masked-loads", Phase::BeforeBackEnd, repairMaskedLoads},
      {"element-types", Phase::BeforeBackEnd, eraseElementTypes},
      {"narrow-indices", Phase::BeforeBackEnd, hideNarrowIndices},
      {.name = "conversions",
       .phase = Phase::BeforeBackEnd,
       .apply = repairConversions,
       .before = {"InstCombinePass", hideCastsBetweenHalves}},
      {"narrow-fma", Phase::BeforeBackEnd, fuseNarrowFma},
      {.name = "shifts",
       .phase = Phase::BeforeBackEnd,
       .apply = repairShifts,
       .before = {"InstCombinePass", splitFunnelShifts}},
      {"absolute-differences", Phase::BeforeBackEnd, hideAbsoluteDifferences},
      {.name = "signed-zeros",
       .phase = Phase::BeforeBackEnd,
       .apply = keepSignedZeros,
       .before = {"InstCombinePass", invertSelectsOfZero}},
      {"permute-chains", Phase::BeforeBackEnd, cutPermuteChains},
      {.name = "freeze-chains",
       .phase = Phase::BeforeBackEnd,
       .apply = dropAbsOfBits,
       .configure = mergeFreezeChains},
      {"noncoherent-loads", Phase::BeforeBackEnd, keepLoadsCoherent},
      {"atomic-types", Phase::BeforeBackEnd, repairAtomicTypes},
      {"local-atomics", Phase::BeforeBackEnd, lowerLocalAtomics, makeParameterLoadsPlain},
      {"memory-scopes", Phase::BeforeBackEnd, repairMemoryScopes},
      {"atomics", Phase::BeforeBackEnd, orderAtomics},
      {"acquire-loads", Phase::BeforeBackEnd, pinAcquireLoads},
      {"null-pointers", Phase::BeforeBackEnd, hideNullPointers},
      {"byval-pointers", Phase::BeforeBackEnd, exposeByValuePointers},
  };
  return kAll;
}

void freezeResult(llvm::Instruction& load) {
  using namespace llvm;
  load.setMetadata(LLVMContext::MD_noundef, nullptr);
  if (auto* call = dyn_cast<CallInst>(&load)) call->removeRetAttr(Attribute::NoUndef);
  Value* frozen = Builder(load.getNextNode()).CreateFreeze(&load);
  load.replaceUsesWithIf(frozen, [&](const Use& use) { return use.getUser() != frozen; });
}

std::string hideFromPtxas(llvm::StringRef value, llvm::StringRef bits) {
  // The size's top bit is zero.
  return llvm::formatv(
      ".reg .b32 %size; .reg .b{1} %opaque; mov.u32 %size, %dynamic_smem_size; "
      "shr.u32 %size, %size, 31; cvt.u{1}.u32 %opaque, %size; or.b{1} %opaque, %opaque, {0}; ",
      value, bits);
}

void forEachFunction(std::string& ptx, llvm::function_ref<std::string(llvm::StringRef)> rewrite) {
  constexpr llvm::StringLiteral kEnd = "\n}\n";
  for (std::size_t start = 0, end = 0; (end = ptx.find(kEnd, start)) != std::string::npos;) {
    if (const std::string text = rewrite(llvm::StringRef(ptx).slice(start, end)); !text.empty()) {
      ptx.replace(start, end - start, text);
      end = start + text.size();
    }
    start = end + kEnd.size();
  }
}

void scanPtx(llvm::StringRef ptx, llvm::StringRef start,
             llvm::function_ref<void(llvm::StringRef, llvm::ArrayRef<llvm::StringRef>)> visit) {
  for (std::size_t at = 0; (at = ptx.find(start, at)) != llvm::StringRef::npos; ++at) {
    const auto [opcode, rest] = ptx.slice(at + 1, ptx.find(';', at)).split(" \t");
    llvm::SmallVector<llvm::StringRef, 4> operands;
    rest.split(operands, ", ");
    if (operands.size() > 1) visit(opcode, operands);
  }
}

void rewritePtx(
    std::string& ptx,
    llvm::function_ref<std::string(llvm::StringRef, llvm::ArrayRef<llvm::StringRef>)> rewrite) {
  std::string repaired;
  repaired.reserve(ptx.size());
  bool usersOwn = false;
  for (const llvm::StringRef line : llvm::split(ptx, '\n')) {
    if (line.ends_with(" inline asm")) usersOwn = line.ends_with("// begin inline asm");
    const auto [opcode, rest] = line.ltrim().split(" \t");
    std::string statements;
    if (!usersOwn && rest.contains(';')) {
      llvm::SmallVector<llvm::StringRef, 4> operands;
      rest.split(';').first.split(operands, ", ");
      statements = rewrite(opcode, operands);
    }
    if (statements.empty()) {
      repaired.append(line.data(), line.size()).push_back('\n');
    } else {
      repaired += "\t{ " + statements + "}\n";
    }
  }
  repaired.pop_back();
  ptx = std::move(repaired);
}

bool isEnabled(const Settings& settings, std::string_view name) {
  return !llvm::is_contained(settings.disabledWorkarounds, name);
}

void configureBackEnd(llvm::TargetMachine& machine, const llvm::Module& module,
                      const Settings& settings) {
  for (const Workaround& workaround : all()) {
    if (workaround.configure != nullptr && isEnabled(settings, workaround.name))
      workaround.configure(machine, module);
  }
}

void correctPtx(std::string& ptx, const Settings& settings) {
  for (const Workaround& workaround : all()) {
    if (workaround.correct != nullptr && isEnabled(settings, workaround.name))
      workaround.correct(ptx);
  }
}

Result<Renames> apply(llvm::Module& module, const Settings& settings, Phase phase) {
  Context context{module, settings, {}, {}};
  for (const Workaround& workaround : all()) {
    if (workaround.phase != phase || workaround.apply == nullptr ||
        !isEnabled(settings, workaround.name))
      continue;
    workaround.apply(context);
    if (context.error) return *context.error;
  }
  if (phase == Phase::BeforeOptimizer && !settings.ownBackEnd) {
    for (const Workaround& workaround : all()) {
      if (workaround.before.onFunction != nullptr && isEnabled(settings, workaround.name))
        llvm::for_each(module, workaround.before.onFunction);
    }
  }
  return context.aliases;
}

}  // namespace ptxkit::passes::workarounds
