#include "gemm/jit/hopper_config.h"

#include <algorithm>
#include <limits>

#include "support/arithmetic.h"
#include "support/text.h"

namespace ptxkit::gemm {
namespace {

constexpr int kBlockRowBytes = 128;
constexpr int kSlabBytes = 64 * kBlockRowBytes;
constexpr int kMostStages = 24;
constexpr int kOtherRegisters = 36;
constexpr int kBarrierBytes = 2 * kMostStages * 8;

/// Every box of a tile is whole groups of the swizzle. 0 if the tile cannot be loaded.
int boxRows(const Input& input, int rows, int parts, int sharers) {
  if (input.transposed) return rows % (64 * parts) == 0 ? 64 / sharers : 0;
  const int boxes = std::max(parts, sharers);
  // The copy engine is slow outside a matrix, and rows that are not loaded spoil no stored sum.
  if (boxes == 1) return static_cast<int>(std::min<std::int64_t>(rows, input.rows));
  if (parts == 1 && rows > roundUp(input.rows, 8 * boxes)) return 0;
  const bool mayOverlap = parts == 1 && boxes == 2 && rows > 64;
  return mayOverlap || rows % (8 * boxes) == 0 ? static_cast<int>(roundUp(rows / boxes, 8)) : 0;
}

bool readsMatrix(const Problem& problem) { return problem.addend || problem.residual; }

void chooseShifts(const Problem& problem, HopperConfig& config) {
  // An element may be computed twice only if that cannot be seen, as it could when C is D.
  if (readsMatrix(problem) || !problem.customEpilogue.empty()) return;
  const auto canShift = [&](const Input& input, std::int64_t extent, int tile, bool isColumns) {
    const bool needsAlignment =
        input.transposed || (isColumns && (config.bulkStore || !config.staged));
    return extent >= tile && (extent % 8 == 0 || !needsAlignment);
  };
  config.shiftX = canShift(config.x, config.x.rows, config.tileX, config.swapped);
  config.shiftY = canShift(config.y, config.swapped ? problem.m : problem.outputColumns(),
                           config.outputY, !config.swapped);
}

void divideWork(const Problem& problem, const Machine& machine, HopperConfig& config) {
  const std::int64_t extentX = config.swapped ? problem.n : problem.m;
  const std::int64_t extentY = config.swapped ? problem.m : problem.outputColumns();
  config.clusterTilesX = ceilDiv(extentX, config.tileX * config.clusterX);
  config.clusterTilesY = ceilDiv(extentY, config.outputY * config.clusterY);
  config.steps = ceilDiv(rowBytesOf(problem), kBlockRowBytes * config.blocksPerStage);
  config.jobs = config.clusterTilesX * config.clusterTilesY * config.globalSplits * problem.batch;
  config.waves = ceilDiv(config.jobs, machine.residentClusters[config.clusterSize()]);
  // More clusters than this would not end sooner, and even waves share more in L2.
  config.clusters = static_cast<int>(ceilDiv(config.jobs, config.waves));
}

/// Stores set the pace and overflow L2, while B stays there however often it is read.
bool streamsOutput(const Problem& problem) {
  constexpr std::int64_t kLongestRowBytes = 1024;
  constexpr double kFewestOutputBytes = 32e6;
  // Threads store fp32 results themselves, and that is slower in this order.
  if (elementBytes(problem.output) != 2) return false;
  const double outputs =
      static_cast<double>(problem.m) * static_cast<double>(problem.outputColumns());
  return rowBytesOf(problem) <= kLongestRowBytes &&
         static_cast<double>(problem.n * rowBytesOf(problem)) <= kBytesThatStayInL2 &&
         outputs * elementBytes(problem.output) >= kFewestOutputBytes;
}

void chooseBand(const Problem& problem, HopperConfig& config) {
  // Blocks that start together have their equal requests merged, so they share the larger operand.
  if (config.waves == 1) {
    config.band = config.xIsLarger() ? 1 : static_cast<int>(config.clusterTilesX);
    return;
  }
  // Memory takes whole rows of D faster than it takes strips of many rows.
  if (streamsOutput(problem)) {
    config.band = config.swapped ? static_cast<int>(config.clusterTilesX) : 1;
    return;
  }
  // The band that makes a wave's tiles the squarest loads the least.
  const auto loaded = [&](std::int64_t band) {
    const std::int64_t along = std::min(ceilDiv(config.clusters, band), config.clusterTilesY);
    const std::int64_t down = std::min(ceilDiv(config.clusters, along), config.clusterTilesX);
    return down * config.tileX * config.clusterX + along * config.tileY * config.clusterY;
  };
  for (int band = 2; band <= std::min<std::int64_t>(config.clusterTilesX, config.clusters);
       ++band) {
    if (loaded(band) < loaded(config.band)) config.band = band;
  }
}

void chooseWayOut(const Problem& problem, HopperConfig& config) {
  constexpr int kFewestRowsToStage = 32;
  config.staged = config.splits() == 1 && elementBytes(problem.output) == 2 &&
                  config.tileX == 64 * config.consumers * config.slabs() &&
                  problem.m >= kFewestRowsToStage;
  config.bulkStore = config.staged && problem.alignment >= 16 && problem.ldd % 8 == 0 &&
                     problem.strideD % 8 == 0 && problem.outputColumns() % 8 == 0;
  config.loadsMatrices = config.bulkStore && readsMatrix(problem);

  // The padding spreads a warp's writes over all banks.
  config.reducePitch =
      config.swapped ? roundUp(config.tileX, 16) + 4 : roundUp(config.tileY, 16) + 8;
}

bool fitRegisters(const Problem& problem, HopperConfig& config) {
  constexpr int kConsumerRegisters[] = {0, 255, 240, 160};
  config.consumerRegisters = kConsumerRegisters[config.consumers];
  config.producerRegisters = config.consumers == 2 ? 24 : 32;
  // ptxas checks each wgmma against the registers at entry, which for three consumers are 128.
  if (config.consumers == 3 && config.tileY > 192) return false;

  const bool threadsReadMatrix = readsMatrix(problem) && !config.loadsMatrices;
  const bool isCustom = !problem.customEpilogue.empty();
  const int epilogue = threadsReadMatrix ? 48 : (isCustom || !config.bulkStore ? 16 : 0);
  const int biasAlongY =
      productColumnsPerOutput(problem) * static_cast<int>(ceilDiv(config.outputY, 64));
  const int bias = !problem.bias ? 0 : (config.swapped ? 2 * config.slabs() : biasAlongY);
  const int addends = bias + (config.loadsMatrices ? 4 : 0);
  const int sums = config.slabs() * config.tileY / 2;
  const int promotion = isFp8(problem.input) ? config.tileY / 2 : 0;
  const int spare = config.consumerRegisters - kOtherRegisters - sums - promotion - addends;
  // FP8 spends the time between its multiplies on promotion.
  if (config.staged && config.waves > 1 && !isFp8(problem.input)) {
    const bool canHoldSums = sums + 16 + epilogue <= spare;
    const bool canHoldRounded = !threadsReadMatrix && config.slabs() * config.outputY / 4 <= spare;
    // Spread among the multiplies, a cheap activation costs more than it does at once. One before
    // a residual has been applied already.
    const bool isPlain = !isCustom && (specialFunctionsPerOutput(problem) < 2 || problem.residual);
    config.deferStores = canHoldSums || canHoldRounded;
    config.holdsRounded = canHoldRounded && (isPlain || !canHoldSums);
  }
  return spare >= 0 && spare + promotion >= epilogue;
}

bool fitSharedMemory(const Machine& machine, HopperConfig& config) {
  const int stageBytes = (config.tileX + config.tileY) * kBlockRowBytes * config.blocksPerStage;
  const int pieces = config.pieces();
  const int bufferBytes = config.consumers * kSlabBytes;
  // wgmma reads whole slabs, even of a shorter tile.
  const int overrun =
      std::max(0, 64 * config.consumers * config.slabs() - config.tileX - config.tileY) *
      kBlockRowBytes;
  const int room = static_cast<int>(machine.sharedBytes) - kBarrierBytes - overrun;

  const auto stagesBeside = [&](int buffers) {
    return (room - buffers * bufferBytes) / stageBytes;
  };
  // A shallow tile is over before the copy engine has sent the last one through a lone buffer. A
  // second is worth a stage, as long as four remain.
  const bool wantsTwo = config.bulkStore && !config.loadsMatrices && pieces > 2 &&
                        config.steps <= std::int64_t{kStepsPerPiece} * pieces;
  if (config.staged && config.waves > 1)
    config.stagingBuffers = wantsTwo && stagesBeside(2) >= 4 ? 2 : 1;
  const int fitting = stagesBeside(config.stagingBuffers);
  const std::int64_t forMatrices = config.loadsMatrices ? pieces : 0;
  const std::int64_t used = config.waves * (ceilDiv(config.steps, config.splits()) + forMatrices);
  // The last tile leaves through the stages.
  const std::int64_t forResults =
      config.staged ? ceilDiv(config.consumers * pieces, stageBytes / kSlabBytes) : 0;
  config.stages =
      static_cast<int>(std::min<std::int64_t>({fitting, std::max(used, forResults), kMostStages}));
  if (config.stagingBuffers > 0) {
    config.stagingBuffers = std::min(pieces, (room - config.stages * stageBytes) / bufferBytes);
  }

  // A split's sums take the place of the stages.
  const int splitRows = config.swapped ? config.tileY : config.tileX;
  const int splitBytes = config.splits() > 1 ? splitRows * config.reducePitch * 4 : 0;
  config.stagingOffset =
      std::max(config.stages * stageBytes, static_cast<int>(roundUp(splitBytes, 1024)));
  config.barrierOffset = config.stagingOffset + config.stagingBuffers * bufferBytes + overrun;
  config.sharedBytes = config.barrierOffset + kBarrierBytes;
  return config.stages >= std::max(std::min<std::int64_t>(3, used), forResults) &&
         config.sharedBytes <= machine.sharedBytes;
}

void chooseLead(const Problem& problem, HopperConfig& config) {
  // Alone, a warpgroup cannot fill the tensor cores with FP8, or with a narrower tile than this.
  constexpr int kNarrowestTile = 96;
  constexpr int kLongestLead = 4, kStepsForChores = 4;
  const bool gains = config.staged && config.consumers > 1 && !config.loadsMatrices &&
                     !isFp8(problem.input) && config.tileY >= kNarrowestTile;
  // A ring shorter than a tile keeps a warpgroup from handing over twice before the next takes
  // over.
  if (!gains || (config.waves > 1 && config.steps <= config.stages)) return;
  // The stages that one warpgroup waits with must leave room for the other's loads.
  const std::int64_t longest = std::min<std::int64_t>(
      {kLongestLead, config.stages - 2, (config.steps - kStepsForChores) / 2});
  config.lead = static_cast<int>(std::max<std::int64_t>(longest, 0));
}

}  // namespace

Inputs hopperInputs(const Problem& problem) {
  const bool wide = !isFp8(problem.input);
  // A box must start at a multiple of 16 bytes, and SwiGLU's up columns start at n / 2.
  const bool upAligned = productColumnsPerOutput(problem) == 1 || problem.outputColumns() % 8 == 0;
  return planInputs(problem, {.transposedA = wide, .transposedB = wide && upAligned});
}

int specialFunctionsPerOutput(const Problem& problem) {
  if (problem.activation <= Activation::Relu) return 0;
  return isGeluByTanh(problem) ? 1 : 2;
}

std::optional<HopperConfig> configure(const Problem& problem, const Inputs& inputs,
                                      const Machine& machine, const HopperChoice& choice) {
  HopperConfig config{choice};
  config.x = choice.swapped ? inputs.b : inputs.a;
  config.y = choice.swapped ? inputs.a : inputs.b;
  config.outputY = choice.tileY / productColumnsPerOutput(problem);
  config.boxRowsX = boxRows(config.x, choice.tileX, 1, choice.clusterY);
  config.boxRowsY =
      boxRows(config.y, choice.tileY, productColumnsPerOutput(problem), choice.clusterX);
  if ((choice.swapped && problem.activation == Activation::SwiGlu) ||
      choice.clusterSize() > kLargestCluster ||
      machine.residentClusters[choice.clusterSize()] == 0 || config.boxRowsX == 0 ||
      config.boxRowsY == 0) {
    return std::nullopt;
  }
  divideWork(problem, machine, config);
  // The reduction overwrites the stages, so no second tile may be loading.
  const bool reducesTooLate = choice.splits() > 1 && config.waves > 1;
  if (reducesTooLate || config.steps < choice.splits() ||
      config.jobs > std::numeric_limits<int>::max() / 2) {
    return std::nullopt;
  }
  chooseBand(problem, config);
  chooseWayOut(problem, config);
  chooseShifts(problem, config);
  if (!fitRegisters(problem, config) || !fitSharedMemory(machine, config)) return std::nullopt;
  chooseLead(problem, config);
  return config;
}

std::string describe(const HopperChoice& choice) {
  std::string text = strFormat("wgmma {}x{} w{}", choice.tileX, choice.tileY, choice.consumers);
  if (choice.blocksPerStage > 1) text += strFormat(" k{}", choice.blocksPerStage);
  if (choice.clusterX * choice.clusterY > 1)
    text += strFormat(" c{}x{}", choice.clusterX, choice.clusterY);
  if (choice.clusterSplits > 1) text += strFormat(" cluster-split{}", choice.clusterSplits);
  if (choice.globalSplits > 1) text += strFormat(" split{}", choice.globalSplits);
  if (choice.swapped) text += " swapped";
  return text;
}

}  // namespace ptxkit::gemm
