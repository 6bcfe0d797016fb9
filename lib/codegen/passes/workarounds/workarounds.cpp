#include "workarounds.h"

#include <llvm/ADT/STLExtras.h>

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
