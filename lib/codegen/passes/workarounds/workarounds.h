// Each file of this folder hides one family of LLVM's defects, and says which. A workaround keeps
// the meaning of the IR, and may run on a module any number of times.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringRef.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "../legalize.h"
#include "ptx_text.h"

namespace llvm {
class Function;
class Instruction;
class Loop;
class TargetMachine;
class Type;
}  // namespace llvm

namespace ptxkit::passes::workarounds {

enum class Phase {
  /// For IR that the optimiser would misread.
  BeforeOptimizer,
  /// For IR that the back end gets wrong, which the optimiser may create.
  BeforeBackEnd,
};

/// What a workaround works with, and where it leaves its results.
struct Context {
  llvm::Module& module;
  const Settings& settings;
  /// Second names of variables, to the name that the module keeps.
  Renames aliases;
  std::optional<Error> error;

  void refuse(std::string message, std::string remedy, ErrorCode code = ErrorCode::Unsupported) {
    if (!error) error.emplace(code, std::move(message), std::move(remedy));
  }
};

/// For a pass that misreads IR which earlier passes may create. ptxkit's own optimiser calls the
/// one that fits the pass each time before it. A host's gets `onFunction` once, before it starts.
struct BeforePass {
  std::string_view pass;
  void (*onFunction)(llvm::Function&) = nullptr;
  void (*onLoop)(const llvm::Loop&) = nullptr;
};

struct Workaround {
  /// Its file's name, with hyphens.
  std::string_view name;
  Phase phase = Phase::BeforeOptimizer;
  void (*apply)(Context&) = nullptr;
  /// For the PTX of ptxkit's own back end, where no IR gives the right text.
  void (*correct)(std::string& ptx) = nullptr;
  BeforePass before = {};
  /// For ptxkit's own back end, just before it runs.
  void (*configure)(llvm::TargetMachine&, const llvm::Module&) = nullptr;
};

/// In the order in which they run.
llvm::ArrayRef<Workaround> all();

bool isEnabled(const Settings& settings, std::string_view name);

/// Gives the names that PTX cannot have, each to the name of its variable.
Result<Renames> apply(llvm::Module& module, const Settings& settings, Phase phase);
void configureBackEnd(llvm::TargetMachine& machine, const llvm::Module& module,
                      const Settings& settings);
void correctPtx(std::string& ptx, const Settings& settings);

void exportAliases(Context& context);
void repairCalls(Context& context);
void inferConvergence(Context& context);
void repairLaunchBounds(Context& context);
void resolveUndefinedSymbols(Context& context);
void warnOfImpossibleCasts(Context& context);
void makeAllocasGeneric(Context& context);
void keepStackPointers(Context& context);
void keepVolatileMemsets(Context& context);
void pinMaskedLoads(Context& context);
void repairOddVectors(Context& context);
void declareOddSlotsAsBytes(Context& context);
void keepUnalignedAggregates(Context& context);

void lowerFixedPoint(Context& context);
void lowerVectorIntrinsics(Context& context);
void realignStackSlots(Context& context);
void selectInsertedLanes(Context& context);
void splitPackedWords(Context& context);
void splitWidenedCopysigns(Context& context);
void negateAfterCopysign(Context& context);
void lowerVaArg(Context& context);
void widenParameters(Context& context);
void moveSharedAddressTables(Context& context);
void flattenInitializers(Context& context);
void keepLargeValues(Context& context);
void repairMemoryIntrinsics(Context& context);
void repairOddAccesses(Context& context);
void copyStoredFloats(Context& context);
void splitPackedAdditions(Context& context);
void repairMaskedLoads(Context& context);
void hideNullPointers(Context& context);
void eraseElementTypes(Context& context);
void fuseNarrowFma(Context& context);
void cutPermuteChains(Context& context);
void dropAbsOfBits(Context& context);
void repairAtomicTypes(Context& context);
void pinAcquireLoads(Context& context);
void exposeByValuePointers(Context& context);
void hideNarrowIndices(Context& context);
void repairConversions(Context& context);
void hideAbsoluteDifferences(Context& context);
void keepSignedZeros(Context& context);
void repairShifts(Context& context);
void keepLoadsCoherent(Context& context);
void lowerLocalAtomics(Context& context);
void repairMemoryScopes(Context& context);
void orderAtomics(Context& context);

void clampLargeIntegers(llvm::Function& function);
void hideOverlappingMoves(llvm::Function& function);
void invertSelectsOfZero(llvm::Function& function);
void keepOrderedStores(llvm::Function& function);
void splitFunnelShifts(llvm::Function& function);
void dropNegationFlags(llvm::Function& function);
void hideCastsBetweenHalves(llvm::Function& function);
void dropVectorFlags(llvm::Function& function);
void pinLoopExits(const llvm::Loop& loop);

void expandScalarToVector(llvm::TargetMachine& machine, const llvm::Module& module);
void mergeFreezeChains(llvm::TargetMachine& machine, const llvm::Module& module);

/// Leaves no load or store of a vector whose lanes are no power of two wide.
void accessOddLanesAsIntegers(llvm::Module& module);

/// Gives the users of `load` a frozen copy, which no pass takes for a plain load.
void freezeResult(llvm::Instruction& load);

void gatherParameterBytes(std::string& ptx);
void copyNarrowStoreSources(std::string& ptx);
void splitPackedConstants(std::string& ptx);
void widenNarrowRegisters(std::string& ptx);
void respellNegations(std::string& ptx);
void hideFloatRanges(std::string& ptx);
void subtractForComplements(std::string& ptx);
void splitWideLoads(std::string& ptx);
void avoidSaturation(std::string& ptx);
void respellRotations(std::string& ptx);
void hidePredicatedZeros(std::string& ptx);
void widenHighProducts(std::string& ptx);
void makeStackFramesDivergent(std::string& ptx);
void extractBytesAsFields(std::string& ptx);
void separateMixedComparisons(std::string& ptx);
void capParameterAlignments(std::string& ptx);
void makeParameterLoadsPlain(std::string& ptx);

/// Statements that do a `mov` between a pair and its 16-bit halves, in a way that ptxas gets right.
std::string unpackHalves(llvm::StringRef low, llvm::StringRef high, llvm::StringRef pair);
std::string packHalves(llvm::StringRef pair, llvm::StringRef low, llvm::StringRef high);

/// Whether `type` is an integer, or a vector of one, that is no power of two wide.
bool hasOddLanes(const llvm::Type& type);

/// On a variable whose initial value has addresses of under 8 bytes: its size, then the offset and
/// width of each. They follow its bytes, 8 bytes each, until the PTX is corrected.
inline constexpr const char* kNarrowAddresses = "ptxkit-narrow-addresses";

}  // namespace ptxkit::passes::workarounds
