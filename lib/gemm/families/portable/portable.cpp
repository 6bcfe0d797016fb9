// The family for any GPU with mma.sync and cp.async. Its kernel is LLVM IR.
#include <algorithm>
#include <limits>

#include "gemm/jit/jit_plan.h"
#include "support/arithmetic.h"
#include "support/text.h"

namespace ptxkit::gemm {
namespace {

static_assert(sizeof(Params) == 208, "portable/epilogue.ll declares the same struct");

constexpr int kStages = 3;
constexpr int kStageRowBytes = 128;

struct Tiling {
  int tileM, tileN, warpsM, warpsN;

  int threads() const { return 32 * warpsM * warpsN; }
  int accumulatorPitch() const { return tileN + 8; }
  int stageBytes() const { return (tileM + tileN) * kStageRowBytes; }
  int sharedBytes() const {
    return std::max(kStages * stageBytes(), tileM * accumulatorPitch() * 4);
  }
};

constexpr Tiling kTilings[] = {{128, 256, 2, 4}, {128, 128, 2, 2}, {64, 128, 2, 2},
                               {64, 64, 2, 2},   {32, 64, 1, 4},   {16, 64, 1, 4}};

/// How one tiling divides one problem.
struct Schedule {
  Schedule(const Problem& problem, const Machine& machine, Tiling tiling)
      : blocks(ceilDiv(rowBytesOf(problem), kStageRowBytes)),
        tilesN(ceilDiv(problem.n, tiling.tileN)) {
    constexpr int kTallestRasterGroup = 8;
    constexpr int kFewestBlocksPerSplit = 8;
    const std::int64_t tilesM = ceilDiv(problem.m, tiling.tileM);
    rasterGroups = ceilDiv(tilesM, kTallestRasterGroup);
    rasterGroup = ceilDiv(tilesM, rasterGroups);
    const std::int64_t resident =
        machine.multiprocessors * (machine.sharedBytes / tiling.sharedBytes());
    const std::int64_t idleShare = resident / (tilesM * tilesN * problem.batch);
    blocksPerSplit = ceilDiv(
        blocks, std::max<std::int64_t>(1, std::min(idleShare, blocks / kFewestBlocksPerSplit)));
    splits = static_cast<int>(ceilDiv(blocks, blocksPerSplit));
    gridSize = rasterGroup * rasterGroups * tilesN * splits * problem.batch;
  }

  /// Of k, 128 bytes each.
  std::int64_t blocks, blocksPerSplit;
  std::int64_t tilesN, rasterGroups, rasterGroup, gridSize;
  int splits;
};

/// The busiest multiprocessor's cycles, at 1024 multiplies and 32 bytes from L2 a cycle.
double estimateCycles(const Machine& machine, Tiling tiling, const Schedule& schedule) {
  const double perBlock = tiling.tileM * tiling.tileN * 64 / 1024.0 + tiling.stageBytes() / 32.0;
  const double perPartialTile =
      schedule.splits > 1 ? 2 * tiling.tileM * tiling.tileN * 4 / 32.0 : 0;
  return static_cast<double>(ceilDiv(schedule.gridSize, machine.multiprocessors)) *
         (static_cast<double>(schedule.blocksPerSplit) * perBlock + perPartialTile);
}

class PortableConfig : public JitConfig {
 public:
  PortableConfig(const Request& request, Tiling tiling, const Schedule& schedule)
      : JitConfig(request, planInputs(request.problem, {}),
                  estimateCycles(request.machine, tiling, schedule)),
        tiling_(tiling),
        schedule_(schedule) {}

  ConfigId id() const override {
    return {"portable",
            {{"tile_m", tiling_.tileM}, {"tile_n", tiling_.tileN}, {"splits", schedule_.splits}}};
  }
  std::string description() const override {
    return strFormat("mma.sync {}x{}{}", tiling_.tileM, tiling_.tileN,
                     schedule_.splits > 1 ? strFormat(" split{}", schedule_.splits) : "");
  }
  /// A custom epilogue is CUDA C++, so it runs in the reduction kernel.
  int partials() const override {
    return schedule_.splits > 1 || !problem().customEpilogue.empty() ? schedule_.splits : 0;
  }

  KernelCode code() const override {
    ConfigFields fields(problem());
    addPartialLayout(fields, problem(), schedule_.splits);
    addInputLayout(fields, problem(), inputs());
    addSchedule(fields);
    addTiling(fields);
    addVectors(fields);
    addTypes(fields);
    const std::string text = fields.expand(kernelFile("portable/epilogue.ll")) +
                             fields.expand(kernelFile("portable/gemm.ll"));
    return {Source::llvmIr(text, "portable_gemm.ll"), CompileOptions(machine().target),
            "portable_gemm"};
  }

  /// With a dynamic m, the blocks past the last row end at once.
  Result<void> launch(const Kernel& kernel, const ProductCall& call) const override {
    return kernel.launch(LaunchConfig(schedule_.gridSize, tiling_.threads())
                             .stream(call.stream)
                             .sharedBytes(tiling_.sharedBytes()),
                         call.params);
  }

 private:
  int tileColumns() const { return tiling_.tileN / productColumnsPerOutput(problem()); }

  void addSchedule(ConfigFields& fields) const {
    fields.set("kWholeTilesM", !problem().dynamicM && problem().m % tiling_.tileM == 0)
        .set("kWholeTilesN", problem().n % tiling_.tileN == 0);
    fields.set("kWholeChunks", rowBytesOf(problem()) / 16)
        .set("kLastChunkBytes", rowBytesOf(problem()) % 16);
    fields.set("kRasterGroup", schedule_.rasterGroup)
        .set("kRasterGroups", schedule_.rasterGroups)
        .set("kTilesN", schedule_.tilesN);
    fields.set("kBlocks", schedule_.blocks).set("kBlocksPerSplit", schedule_.blocksPerSplit);
    fields.set("kLeavesPartials", partials() > 0);
  }

  void addTiling(ConfigFields& fields) const {
    const int rowsPerPass = tiling_.threads() * 16 / kStageRowBytes;
    const int warpM = tiling_.tileM / tiling_.warpsM;
    const int warpN = tiling_.tileN / tiling_.warpsN;
    fields.set("kThreads", tiling_.threads()).set("kRowsPerPass", rowsPerPass);
    fields.set("kStages", kStages)
        .set("kStagesAhead", kStages - 1)
        .set("kStagesPending", kStages - 2);
    fields.set("kStageBytes", tiling_.stageBytes())
        .set("kAccumulatorPitch", tiling_.accumulatorPitch());
    fields.set("kTileM", tiling_.tileM).set("kTileColumns", tileColumns());
    fields.set("kPassesA", tiling_.tileM / rowsPerPass)
        .set("kPassesB", tiling_.tileN / rowsPerPass);
    fields.set("kWarpsN", tiling_.warpsN).set("kWarpM", warpM).set("kWarpN", warpN);
    fields.set("kFragmentsA", warpM / 16)
        .set("kFragmentsB", warpN / 16)
        .set("kBlocksAcross", warpN / 8);
    fields.set("kAccumulatorBlocks", warpM / 16 * warpN / 8)
        .set("kAccumulatorBytes", warpM * warpN * 4 / 32);
  }

  /// A thread finishes four adjacent columns at once, where all such vectors are whole and aligned.
  void addVectors(ConfigFields& fields) const {
    const bool wholeVectors = problem().outputColumns() % 4 == 0 && problem().ldd % 4 == 0 &&
                              problem().strideD % 4 == 0 &&
                              problem().alignment >= 4 * elementBytes(problem().output);
    const int width = wholeVectors ? 4 : 1;
    const int halves = productColumnsPerOutput(problem());
    const int vectorsPerRow = tileColumns() / width;
    fields.set("kVectorWidth", width)
        .set("kAccumulatorsPerVector", width * halves)
        .set("kLastHalf", halves - 1);
    fields.set("kVectorsPerRow", vectorsPerRow)
        .set("kRowsAtOnce", tiling_.threads() / vectorsPerRow);
  }

  void addTypes(ConfigFields& fields) const {
    const bool fp8 = isFp8(problem().input);
    const bool wide = problem().output == DataType::F32;
    const char* narrowType = problem().output == DataType::F16 ? "half" : "bfloat";
    fields.set("kFp8", fp8).setText("kOutputType", wide ? "float" : narrowType);
    fields.setText("kWiden", wide ? "bitcast" : "fpext")
        .setText("kNarrow", wide ? "bitcast" : "fptrunc");
    fields.setText("kInstruction", strFormat("m16n8k{0}.row.col.f32.{1}.{1}.f32", fp8 ? 32 : 16,
                                             typeName(problem().input)));
  }

  Tiling tiling_;
  Schedule schedule_;
};

bool portableCovers(const Problem& problem) {
  return hasNarrowInputs(problem) && problem.groups == 0 && problem.scaling == Scaling::Tensor;
}

Result<Offer> offerPortable(const Request& request) {
  Offer offer;
  for (const Tiling& tiling : kTilings) {
    // FP8's separate additions need registers that the largest tiles do not leave.
    const bool spills = isFp8(request.problem.input) && tiling.tileM * tiling.tileN > 64 * 128;
    if (spills || tiling.sharedBytes() > request.machine.sharedBytes) continue;
    const Schedule schedule(request.problem, request.machine, tiling);
    if (schedule.gridSize > std::numeric_limits<int>::max()) continue;
    offer.configs.push_back(std::make_shared<PortableConfig>(request, tiling, schedule));
  }
  return offer;
}

}  // namespace

constinit const Family kPortableFamily{"portable", GemmBackend::Jit, portableCovers, offerPortable};

}  // namespace ptxkit::gemm
