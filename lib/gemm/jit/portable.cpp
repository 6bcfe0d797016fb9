#include "gemm/jit/portable.h"

#include <algorithm>
#include <limits>
#include <map>

#include "gemm/jit/jit_plan.h"
#include "support/arithmetic.h"
#include "support/text.h"

namespace ptxkit::gemm {
namespace {

constexpr int kStages = 3;
constexpr int kBlockRowBytes = 128;

struct Tiling {
  int tileM, tileN, warpsM, warpsN;

  int threads() const { return 32 * warpsM * warpsN; }
  int sumPitch() const { return tileN + 8; }
  int stageBytes() const { return (tileM + tileN) * kBlockRowBytes; }
  int sharedBytes() const { return std::max(kStages * stageBytes(), tileM * sumPitch() * 4); }
};

constexpr Tiling kTilings[] = {{128, 256, 2, 4}, {128, 128, 2, 2}, {64, 128, 2, 2},
                               {64, 64, 2, 2},   {32, 64, 1, 4},   {16, 64, 1, 4}};

class PortableRecipe : public Recipe {
 public:
  PortableRecipe(const Problem& problem, const Machine& machine, Tiling tiling)
      : problem_(problem),
        target_(machine.target),
        tiling_(tiling),
        inputs_(planInputs(problem, {})),
        blocks_(ceilDiv(rowBytesOf(problem), kBlockRowBytes)),
        tilesN_(ceilDiv(problem.n, tiling.tileN)) {
    constexpr int kTallestBand = 8;
    constexpr int kFewestBlocksPerSplit = 8;
    const std::int64_t tilesM = ceilDiv(problem.m, tiling.tileM);
    bands_ = ceilDiv(tilesM, kTallestBand);
    band_ = ceilDiv(tilesM, bands_);
    const std::int64_t resident =
        machine.multiprocessors * (machine.sharedBytes / tiling.sharedBytes());
    const std::int64_t idleShare = resident / (tilesM * tilesN_ * problem.batch);
    blocksPerSplit_ = ceilDiv(
        blocks_, std::max<std::int64_t>(1, std::min(idleShare, blocks_ / kFewestBlocksPerSplit)));
    splits_ = static_cast<int>(ceilDiv(blocks_, blocksPerSplit_));
  }

  std::int64_t gridSize() const { return band_ * bands_ * tilesN_ * splits_ * problem_.batch; }

  /// The busiest multiprocessor's cycles, at 1024 multiplies and 32 bytes from L2 a cycle.
  double cost(const Machine& machine) const {
    const double perBlock =
        tiling_.tileM * tiling_.tileN * 64 / 1024.0 + tiling_.stageBytes() / 32.0;
    const double perPartialTile = splits_ > 1 ? 2 * tiling_.tileM * tiling_.tileN * 4 / 32.0 : 0;
    return static_cast<double>(ceilDiv(gridSize(), machine.multiprocessors)) *
           (static_cast<double>(blocksPerSplit_) * perBlock + perPartialTile);
  }

  std::string description() const override {
    return strFormat("mma.sync {}x{}{}", tiling_.tileM, tiling_.tileN,
                     splits_ > 1 ? strFormat(" split{}", splits_) : "");
  }
  const Inputs& inputs() const override { return inputs_; }
  /// A custom epilogue is CUDA C++, so it runs in the finishing kernel.
  int partialSums() const override {
    return splits_ > 1 || !problem_.customEpilogue.empty() ? splits_ : 0;
  }

  KernelCode code() const override {
    Constants constants(problem_);
    addPartialLayout(constants, problem_, splits_);
    addInputLayout(constants, problem_, inputs_);
    addSchedule(constants);
    addTiling(constants);
    addRuns(constants);
    addTypes(constants);
    const std::string text = constants.expand(deviceFile("portable_epilogue.ll")) +
                             constants.expand(deviceFile("portable_gemm.ll"));
    return {Source::llvmIr(text, "portable_gemm.ll"), CompileOptions(target_)};
  }

  Result<void> launch(const Kernel& kernel, const ProductCall& call) const override {
    return kernel.launch(LaunchConfig(gridSize(), tiling_.threads())
                             .stream(call.stream)
                             .sharedBytes(tiling_.sharedBytes()),
                         call.operands);
  }

 private:
  int tileColumns() const { return tiling_.tileN / productColumnsPerOutput(problem_); }

  void addSchedule(Constants& constants) const {
    constants.add("kWholeTilesM", problem_.m % tiling_.tileM == 0)
        .add("kWholeTilesN", problem_.n % tiling_.tileN == 0);
    constants.add("kWholeChunks", rowBytesOf(problem_) / 16)
        .add("kLastChunkBytes", rowBytesOf(problem_) % 16);
    constants.add("kBand", band_).add("kBands", bands_).add("kTilesN", tilesN_);
    constants.add("kBlocks", blocks_).add("kBlocksPerSplit", blocksPerSplit_);
    constants.add("kLeavesPartials", partialSums() > 0);
  }

  void addTiling(Constants& constants) const {
    const int rowsPerPass = tiling_.threads() * 16 / kBlockRowBytes;
    const int warpM = tiling_.tileM / tiling_.warpsM;
    const int warpN = tiling_.tileN / tiling_.warpsN;
    constants.add("kThreads", tiling_.threads()).add("kRowsPerPass", rowsPerPass);
    constants.add("kStages", kStages)
        .add("kStagesAhead", kStages - 1)
        .add("kStagesPending", kStages - 2);
    constants.add("kStageBytes", tiling_.stageBytes()).add("kSumPitch", tiling_.sumPitch());
    constants.add("kTileM", tiling_.tileM).add("kTileColumns", tileColumns());
    constants.add("kPassesA", tiling_.tileM / rowsPerPass)
        .add("kPassesB", tiling_.tileN / rowsPerPass);
    constants.add("kWarpsN", tiling_.warpsN).add("kWarpM", warpM).add("kWarpN", warpN);
    constants.add("kFragmentsA", warpM / 16)
        .add("kFragmentsB", warpN / 16)
        .add("kBlocksAcross", warpN / 8);
    constants.add("kSumBlocks", warpM / 16 * warpN / 8).add("kSumBytes", warpM * warpN * 4 / 32);
  }

  /// A thread finishes four adjacent columns at once, where all such runs are whole and aligned.
  void addRuns(Constants& constants) const {
    const bool wholeRuns = problem_.outputColumns() % 4 == 0 && problem_.ldd % 4 == 0 &&
                           problem_.strideD % 4 == 0 &&
                           problem_.alignment >= 4 * elementBytes(problem_.output);
    const int run = wholeRuns ? 4 : 1;
    const int halves = productColumnsPerOutput(problem_);
    const int runsPerRow = tileColumns() / run;
    constants.add("kRun", run).add("kSumsPerRun", run * halves).add("kLastHalf", halves - 1);
    constants.add("kRunsPerRow", runsPerRow).add("kRowsAtOnce", tiling_.threads() / runsPerRow);
  }

  void addTypes(Constants& constants) const {
    const bool fp8 = isFp8(problem_.input);
    const bool wide = problem_.output == DataType::F32;
    const char* narrowType = problem_.output == DataType::F16 ? "half" : "bfloat";
    constants.add("kFp8", fp8).addText("kOutputType", wide ? "float" : narrowType);
    constants.addText("kWiden", wide ? "bitcast" : "fpext")
        .addText("kNarrow", wide ? "bitcast" : "fptrunc");
    constants.addText("kInstruction", mmaSyncForm(problem_.input));
  }

  Problem problem_;
  Target target_;
  Tiling tiling_;
  Inputs inputs_;
  std::int64_t blocks_, tilesN_;
  std::int64_t bands_, band_, blocksPerSplit_;
  int splits_;
};

}  // namespace

Recipes portableRecipes(const Problem& problem, const Machine& machine) {
  if (!hasMmaSync(machine.target, problem.input)) return {};
  std::multimap<double, std::shared_ptr<const Recipe>> byCost;
  for (const Tiling& tiling : kTilings) {
    // FP8's separate additions need registers that the largest tiles do not leave.
    const bool spills = isFp8(problem.input) && tiling.tileM * tiling.tileN > 64 * 128;
    if (spills || tiling.sharedBytes() > machine.sharedBytes) continue;
    const auto recipe = std::make_shared<PortableRecipe>(problem, machine, tiling);
    if (recipe->gridSize() <= std::numeric_limits<int>::max())
      byCost.emplace(recipe->cost(machine), recipe);
  }
  Recipes recipes;
  for (const auto& [cost, recipe] : byCost) recipes.push_back(recipe);
  return recipes;
}

}  // namespace ptxkit::gemm
