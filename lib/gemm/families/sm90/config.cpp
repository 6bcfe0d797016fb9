#include "gemm/families/sm90/config.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "gemm/families/sm90/stream_k.h"
#include "gemm/groups.h"
#include "support/arithmetic.h"
#include "support/text.h"

namespace ptxkit::gemm {
namespace {

constexpr int kBlockRowBytes = 128;
constexpr int kMmaTileBytes = 64 * kBlockRowBytes;
constexpr int kMostStages = 24;
constexpr int kOtherRegisters = 36;
constexpr int kBarrierBytes = 2 * kMostStages * 8;

/// Every box of a tile is whole groups of the swizzle. 0 if the tile cannot be loaded.
int boxRows(const Input& input, int rows, int parts, int sharers) {
  if (input.transposed) return rows % (64 * parts) == 0 ? 64 / sharers : 0;
  const int boxes = std::max(parts, sharers);
  // TMA is slow outside a matrix, and rows that are not loaded spoil no stored result.
  if (boxes == 1) return static_cast<int>(std::min<std::int64_t>(rows, input.rows));
  if (parts == 1 && rows > roundUp(input.rows, 8 * boxes)) return 0;
  const bool mayOverlap = parts == 1 && boxes == 2 && rows > 64;
  return mayOverlap || rows % (8 * boxes) == 0 ? static_cast<int>(roundUp(rows / boxes, 8)) : 0;
}

/// A group's tile loads only the boxes that hold its rows.
int groupBoxRows(int tileRows) { return std::gcd(tileRows, tileRows > 128 ? 64 : 32); }

bool readsMatrix(const Problem& problem) { return problem.addend || problem.residual; }

bool allowsStreamK(const Problem& problem) {
  // A helper runs the epilogue too, on sums that it throws away.
  const bool isPure = !readsMatrix(problem) && problem.customEpilogue.empty();
  // FP8 has no registers to spare for the exchange.
  return isPure && !isFp8(problem.input) && problem.batch == 1 && problem.groups == 0;
}

void chooseShifts(const Problem& problem, Sm90Config& config) {
  // An element may be computed twice only if that cannot be seen, as it could when C is D.
  if (readsMatrix(problem) || !problem.customEpilogue.empty() || problem.groups > 0) return;
  const auto canShift = [&](const Input& input, std::int64_t extent, int tile, bool isColumns) {
    const bool needsAlignment =
        input.transposed || (isColumns && (config.tmaStore || !config.stagedStore));
    const bool varies = problem.dynamicM && !isColumns;
    // Its segments would no longer lie within B's blocks.
    if (isColumns && problem.has(Scaling::Block)) return false;
    // Stream-K's tiles would disagree, and only rows can be left out of a store.
    if (isColumns && config.streamK) return false;
    return extent >= tile && ((extent % 8 == 0 && !varies) || !needsAlignment);
  };
  config.shiftX = canShift(config.x, config.x.rows, config.tileX, config.swapped);
  config.shiftY = canShift(config.y, config.swapped ? problem.m : problem.outputColumns(),
                           config.outputY, !config.swapped);
}

/// Only the GPU knows the tiles, so these are the most that there can be, on a full grid.
void divideGroups(const Problem& problem, const Machine& machine, Sm90Config& config) {
  (config.swapped ? config.clusterTilesY : config.clusterTilesX) += problem.groups;
  config.workTiles = config.clusterTilesX * config.clusterTilesY;
  config.clusters = machine.residentClusters[config.clusterSize()];
  config.waves = std::max<std::int64_t>(2, ceilDiv(config.workTiles, config.clusters));
}

void divideWork(const Problem& problem, const Machine& machine, Sm90Config& config) {
  const std::int64_t extentX = config.x.rows;
  const std::int64_t extentY = config.swapped ? config.m() : problem.outputColumns();
  config.clusterTilesX = ceilDiv(extentX, config.tileX * config.clusterX);
  config.clusterTilesY = ceilDiv(extentY, config.outputY * config.clusterY);
  config.steps = ceilDiv(rowBytesOf(problem), kBlockRowBytes * config.blocksPerStage);
  if (problem.groups > 0) return divideGroups(problem, machine, config);
  config.workTiles =
      config.clusterTilesX * config.clusterTilesY * config.globalSplits * problem.batch;
  config.waves = ceilDiv(config.workTiles, machine.residentClusters[config.clusterSize()]);
  // More clusters than this would not end sooner, and even waves share more in L2.
  config.clusters = static_cast<int>(ceilDiv(config.workTiles, config.waves));
}

/// Stores set the pace and overflow L2, while B stays there however often it is read.
bool streamsOutput(const Problem& problem, const Sm90Config& config) {
  constexpr std::int64_t kLongestRowBytes = 1024;
  constexpr double kFewestOutputBytes = 32e6;
  // Where threads store fp32 results themselves, that is slower in this order.
  if (elementBytes(problem.output) != 2 && !config.stagedStore) return false;
  const double outputs =
      static_cast<double>(config.m()) * static_cast<double>(problem.outputColumns());
  return rowBytesOf(problem) <= kLongestRowBytes &&
         static_cast<double>(problem.n * rowBytesOf(problem)) <= kBytesThatStayInL2 &&
         outputs * elementBytes(problem.output) >= kFewestOutputBytes;
}

void chooseRasterGroup(const Problem& problem, Sm90Config& config) {
  if (problem.groups > 0) {
    constexpr int kRowsInRasterGroup = 2048;
    config.rasterGroup = std::max(1, kRowsInRasterGroup / config.clusterRows());
    return;
  }
  // Blocks that start together have their equal requests merged, so they share the larger operand.
  if (config.waves == 1) {
    config.rasterGroup = config.xIsLarger() ? 1 : static_cast<int>(config.clusterTilesX);
    return;
  }
  // Memory takes whole rows of D faster than it takes strips of many rows.
  if (streamsOutput(problem, config)) {
    config.rasterGroup = config.swapped ? static_cast<int>(config.clusterTilesX) : 1;
    return;
  }
  // The raster group that makes a wave's tiles the squarest loads the least.
  const int clusters = config.clusters;
  const auto tilesX = static_cast<int>(std::min<std::int64_t>(config.clusterTilesX, clusters));
  const auto tilesY = static_cast<int>(std::min<std::int64_t>(config.clusterTilesY, clusters));
  int least = std::numeric_limits<int>::max();
  for (int rasterGroup = 1; rasterGroup <= tilesX;) {
    const int along = std::min((clusters + rasterGroup - 1) / rasterGroup, tilesY);
    const int down = std::min((clusters + along - 1) / along, tilesX);
    const int loaded =
        down * config.tileX * config.clusterX + along * config.tileY * config.clusterY;
    if (loaded < least) {
      least = loaded;
      config.rasterGroup = rasterGroup;
    }
    if (along == 1) break;
    // The next that makes the wave narrower.
    rasterGroup = (clusters + along - 2) / (along - 1);
  }
}

void chooseStore(const Problem& problem, Sm90Config& config) {
  constexpr int kFewestRowsToStage = 32;
  const int bytes = elementBytes(problem.output), perVector = 16 / bytes;
  const bool suitsTma = problem.alignment >= 16 && problem.ldd % perVector == 0 &&
                        problem.strideD % perVector == 0 &&
                        problem.outputColumns() % perVector == 0;
  // No instruction transposes fp32 on its way to shared memory, and threads can copy only 16-bit
  // subtiles from there.
  const bool canStage = bytes == 2 || (suitsTma && !config.swapped);
  config.stagedStore = canStage && config.splits() == 1 &&
                       config.tileX == 64 * config.consumers * config.mmaTiles() &&
                       (problem.groups > 0 ? config.tileRows() : problem.m) >= kFewestRowsToStage;
  config.tmaStore = config.stagedStore && suitsTma;
  config.subtileY = 128 / bytes;
  config.tmaAddends = config.tmaStore && readsMatrix(problem);

  // The padding spreads a warp's writes over all banks.
  config.reducePitch =
      config.swapped ? roundUp(config.tileX, 16) + 4 : roundUp(config.tileY, 16) + 8;
}

void layOutScales(const Problem& problem, Sm90Config& config) {
  if (!problem.has(Scaling::Block)) return;
  std::int64_t segment = std::gcd(config.swapped ? config.tileX : config.outputY, kScaleBlock);
  if (problem.activation == Activation::SwiGlu)
    segment = std::gcd(segment, problem.outputColumns());
  // A thread's adjacent columns are 8 apart, so a shorter segment gains nothing.
  config.scaleSegment = segment < 8 ? 1 : static_cast<int>(segment);
  const auto bytesFor = [&](int rows, bool isB) {
    return static_cast<int>(roundUp(ceilDiv(rows, isB ? config.scaleSegment : 1) * 4, 16));
  };
  config.scaleBytesX = bytesFor(64 * config.consumers * config.mmaTiles(), config.swapped);
  config.scaleBytes = config.scaleBytesX + bytesFor(config.tileY, !config.swapped);
}

/// What a consumer thread holds of them during the main loop.
int scaleRegisters(const Problem& problem, const Sm90Config& config) {
  if (problem.has(Scaling::Row)) {
    const auto alongY = productColumnsPerOutput(problem) * ceilDiv(config.outputY, 64);
    return 2 * (config.mmaTiles() + static_cast<int>(alongY));
  }
  if (!problem.has(Scaling::Block)) return 0;
  const bool eachColumn = config.swapped || config.scaleSegment == 1;
  return 2 + config.tileY / (eachColumn ? 4 : config.scaleSegment);
}

bool fitRegisters(const Problem& problem, Sm90Config& config) {
  constexpr int kConsumerRegisters[] = {0, 255, 240, 160};
  config.consumerRegisters = kConsumerRegisters[config.consumers];
  config.producerRegisters = config.consumers == 2 ? 24 : 32;
  // ptxas checks each wgmma against the registers at entry, which for three consumers are 128.
  if (config.consumers == 3 && config.tileY > 192) return false;

  const bool isCustom = !problem.customEpilogue.empty();
  const int epilogue = isCustom || !config.tmaStore ? 16 : 0;
  const int biasAlongY =
      productColumnsPerOutput(problem) * static_cast<int>(ceilDiv(config.outputY, 64));
  const int bias = !problem.bias ? 0 : (config.swapped ? 2 * config.mmaTiles() : biasAlongY);
  const int addends = bias + (config.tmaAddends ? 4 : 0) + scaleRegisters(problem, config);
  const int accumulators = config.mmaTiles() * config.tileY / 2;
  const int promotion = isFp8(problem.input) ? config.tileY / 2 : 0;
  const int spare = config.consumerRegisters - kOtherRegisters - accumulators - promotion - addends;
  // FP8 spends the time between its multiplies on promotion.
  if (config.stagedStore && config.persists() && !isFp8(problem.input)) {
    const bool canHoldAccumulators = accumulators + 16 + epilogue <= spare;
    const bool canHoldRounded =
        config.mmaTiles() * config.outputY * elementBytes(problem.output) / 8 <= spare;
    // Spread among the multiplies, a cheap activation costs more than it does at once. One before
    // a residual has been applied already.
    const bool isPlain = !isCustom && (specialFunctionsPerOutput(problem) < 2 || problem.residual);
    config.deferStores = canHoldAccumulators || canHoldRounded;
    config.holdsRounded = canHoldRounded && (isPlain || !canHoldAccumulators);
  }
  // The warp that loads block scales spills with 24, and FP8's loop leaves some of the estimate.
  if (config.consumers == 2 && problem.has(Scaling::Block) && spare >= 3) {
    config.producerRegisters = 40;
    config.consumerRegisters = 232;
  }
  const int loadsInFlight = readsMatrix(problem) && !config.tmaAddends ? 48 : 0;
  return spare >= 0 && spare + promotion >= std::max(epilogue, loadsInFlight);
}

bool fitSharedMemory(const Problem& problem, const Machine& machine, Sm90Config& config) {
  // The tiles that the producer has found, and two numbers for each group.
  const int groupTableBytes = problem.groups > 0 ? 32 * 16 + 8 * (problem.groups + 1) : 0;
  const int stageScaleBytes = config.scaleBytes * config.blocksPerStage;
  const int stageBytes = config.stageBytes();
  const int subtiles = config.subtiles();
  const int bufferBytes = config.consumers * kMmaTileBytes;
  // wgmma reads whole MMA tiles, even of a shorter tile.
  const int overrun =
      std::max(0, 64 * config.consumers * config.mmaTiles() - config.tileX - config.tileY) *
      kBlockRowBytes;
  const int available =
      static_cast<int>(machine.sharedBytes) - kBarrierBytes - overrun - groupTableBytes;

  const auto stagesBeside = [&](int buffers) {
    return (available - buffers * bufferBytes) / (stageBytes + stageScaleBytes);
  };
  // A shallow tile is over before TMA has sent the last one through a lone buffer. A
  // second is worth a stage, as long as four remain.
  const bool wantsTwo = config.tmaStore && !config.tmaAddends && subtiles > 2 &&
                        config.steps <= std::int64_t{kStepsPerSubtile} * subtiles;
  if (config.stagedStore && config.persists())
    config.stagingBuffers = wantsTwo && stagesBeside(2) >= 4 ? 2 : 1;
  // FP8 stores a tile at once, and the tensor cores would idle while it waits for a buffer.
  if (config.stagingBuffers > 0 && isFp8(problem.input) && config.tmaStore && !config.tmaAddends &&
      stagesBeside(subtiles) >= 3) {
    config.stagingBuffers = subtiles;
  }
  const int fitting = stagesBeside(config.stagingBuffers);
  const std::int64_t forMatrices = config.tmaAddends ? subtiles : 0;
  const std::int64_t used = config.waves * (ceilDiv(config.steps, config.splits()) + forMatrices);
  // The last tile leaves through the stages.
  const std::int64_t forResults =
      config.stagedStore ? ceilDiv(config.consumers * subtiles, stageBytes / kMmaTileBytes) : 0;
  config.stages =
      static_cast<int>(std::min<std::int64_t>({fitting, std::max(used, forResults), kMostStages}));
  if (config.stagingBuffers > 0) {
    config.stagingBuffers = std::min(
        subtiles, (available - config.stages * (stageBytes + stageScaleBytes)) / bufferBytes);
  }

  // A split's accumulators take the place of the stages.
  const int splitBytes = config.splits() > 1 ? config.tileRows() * config.reducePitch * 4 : 0;
  config.stagingOffset =
      std::max(config.stages * stageBytes, static_cast<int>(roundUp(splitBytes, 1024)));
  config.barrierOffset = config.stagingOffset + config.stagingBuffers * bufferBytes + overrun;
  config.scaleOffset = config.barrierOffset + kBarrierBytes;
  config.groupTableOffset = config.scaleOffset + config.stages * stageScaleBytes;
  config.sharedBytes = config.groupTableOffset + groupTableBytes;
  return config.stages >= std::max(std::min<std::int64_t>(3, used), forResults) &&
         config.sharedBytes <= machine.sharedBytes;
}

void chooseStagger(const Problem& problem, Sm90Config& config) {
  // Alone, a warpgroup cannot fill the tensor cores with FP8, or with a narrower tile than this.
  constexpr int kNarrowestTile = 96;
  constexpr int kLongestStagger = 4, kStepsForDeferredStores = 4;
  const bool gains = config.stagedStore && config.consumers > 1 && !config.tmaAddends &&
                     !isFp8(problem.input) && config.tileY >= kNarrowestTile;
  // A ring shorter than a tile keeps a warpgroup from handing over twice before the next takes
  // over.
  if (!gains || (config.persists() && config.steps <= config.stages)) return;
  // The stages that one warpgroup waits with must leave space for the other's loads.
  const std::int64_t longest = std::min<std::int64_t>(
      {kLongestStagger, config.stages - 2, (config.steps - kStepsForDeferredStores) / 2});
  config.stagger = static_cast<int>(std::max<std::int64_t>(longest, 0));
}

/// Large block-scaled tiles gain 3%. With other scales, ptxas spills.
void chooseUnroll(const Problem& problem, Sm90Config& config) {
  constexpr int kSmallestTile = 128 * 160, kMostSteps = 4;
  if (problem.has(Scaling::Block) && !config.swapped && !config.skipsRows && config.stagedStore &&
      config.consumers == 2 && config.tileX * config.tileY >= kSmallestTile) {
    config.unroll = static_cast<int>(std::gcd(config.steps, kMostSteps));
  }
}

}  // namespace

Inputs sm90Inputs(const Problem& problem) {
  const bool wide = !isFp8(problem.input);
  // A box must start at a multiple of 16 bytes, and SwiGLU's up columns start at n / 2.
  const bool upAligned = productColumnsPerOutput(problem) == 1 || problem.outputColumns() % 8 == 0;
  return planInputs(problem, {.transposedA = wide, .transposedB = wide && upAligned});
}

int specialFunctionsPerOutput(const Problem& problem) {
  if (problem.activation <= Activation::Relu) return 0;
  return isGeluByTanh(problem) ? 1 : 2;
}

std::optional<Sm90Config> configure(const Problem& problem, const Inputs& inputs,
                                    const Machine& machine, const Sm90Choice& choice) {
  if (choice.streamK && !allowsStreamK(problem)) return std::nullopt;
  Sm90Config config{choice};
  config.x = choice.swapped ? inputs.b : inputs.a;
  config.y = choice.swapped ? inputs.a : inputs.b;
  config.outputY = choice.tileY / productColumnsPerOutput(problem);
  config.boxRowsX = boxRows(config.x, choice.tileX, 1, choice.clusterY);
  config.boxRowsY =
      boxRows(config.y, choice.tileY, productColumnsPerOutput(problem), choice.clusterX);
  if (problem.groups > 0) {
    (choice.swapped ? config.boxRowsY : config.boxRowsX) = groupBoxRows(choice.tileRows());
  }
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
      config.workTiles > std::numeric_limits<int>::max() / 2) {
    return std::nullopt;
  }
  chooseStore(problem, config);
  chooseRasterGroup(problem, config);
  chooseShifts(problem, config);
  layOutScales(problem, config);
  if (!fitRegisters(problem, config) || !fitSharedMemory(problem, machine, config))
    return std::nullopt;
  chooseStagger(problem, config);
  chooseUnroll(problem, config);
  if (!choice.streamK) return config;
  if (!config.tmaStore) return std::nullopt;
  divideLastWave(machine.residentClusters[config.clusterSize()], config);
  return config;
}

Sm90Config withRows(const Problem& problem, const Machine& machine, Sm90Config config,
                    std::int64_t m) {
  Input& a = config.swapped ? config.y : config.x;
  int& boxRowsA = config.swapped ? config.boxRowsY : config.boxRowsX;
  a.rows = m;
  if (!a.transposed && config.sharersOfA() == 1 && problem.groups == 0)
    boxRowsA = static_cast<int>(std::min<std::int64_t>(boxRowsA, m));
  divideWork(problem, machine, config);
  chooseRasterGroup(problem, config);
  if (config.streamK) divideLastWave(machine.residentClusters[config.clusterSize()], config);
  return config;
}

bool overhangsA(const Sm90Config& config) {
  return config.swapped ? boxRows(config.y, config.tileY, 1, config.clusterX) == 0
                        : boxRows(config.x, config.tileX, 1, config.clusterY) == 0;
}

TileOrder tileOrderOf(const Sm90Config& config) {
  const auto tilesX = static_cast<unsigned>(config.clusterTilesX);
  const auto tilesY = static_cast<unsigned>(config.clusterTilesY);
  const auto height = static_cast<unsigned>(config.rasterGroup);
  const unsigned lastGroup = (tilesX - 1) / height;
  return {.perMatrix = FastDivisor::of(tilesX * tilesY),
          .perGroup = FastDivisor::of(height * tilesY),
          .height = FastDivisor::of(height),
          .lastHeight = FastDivisor::of(tilesX - lastGroup * height),
          .lastGroup = lastGroup,
          .tilesY = tilesY,
          .clusters = config.clusters,
          .workTiles = static_cast<int>(config.workTiles)};
}

std::string describe(const Sm90Choice& choice) {
  std::string text = strFormat("wgmma {}x{} w{}", choice.tileX, choice.tileY, choice.consumers);
  if (choice.blocksPerStage > 1) text += strFormat(" k{}", choice.blocksPerStage);
  if (choice.clusterX * choice.clusterY > 1)
    text += strFormat(" c{}x{}", choice.clusterX, choice.clusterY);
  if (choice.clusterSplits > 1) text += strFormat(" cluster-split{}", choice.clusterSplits);
  if (choice.globalSplits > 1) text += strFormat(" split{}", choice.globalSplits);
  if (choice.streamK) text += " stream-k";
  if (choice.skipsRows) text += " skip";
  if (choice.swapped) text += " swapped";
  return text;
}

ConfigId idOf(const Sm90Choice& choice) {
  ConfigId id{"sm90",
              {{"swap_ab", choice.swapped},
               {"tile_x", choice.tileX},
               {"tile_y", choice.tileY},
               {"consumers", choice.consumers},
               {"cluster_x", choice.clusterX},
               {"cluster_y", choice.clusterY},
               {"cluster_splits", choice.clusterSplits},
               {"global_splits", choice.globalSplits},
               {"blocks_per_stage", choice.blocksPerStage}}};
  if (choice.streamK) id.fields.insert({"stream_k", 1});
  if (choice.skipsRows) id.fields.insert({"skips_rows", 1});
  return id;
}

}  // namespace ptxkit::gemm
