#include "gemm/jit/hopper_config.h"

#include <algorithm>
#include <limits>

#include "support/arithmetic.h"
#include "support/text.h"

namespace ptxkit::gemm {
namespace {

constexpr int kBlockRowBytes = 128;
constexpr int kSlabBytes = 64 * kBlockRowBytes;
constexpr int kMostStages = 32;
constexpr int kBarrierBytes = 2 * kMostStages * 8;

/// Every box of a tile must be whole groups of the swizzle.
bool loadable(const Input& input, int rows, int parts, int sharers) {
  if (input.transposed) return rows / parts % 64 == 0;
  const int boxes = std::max(parts, sharers);
  return rows % (8 * boxes) == 0 && rows / boxes <= 256;
}

void divideWork(const Problem& problem, const Machine& machine, HopperConfig& config) {
  const std::int64_t extentX = config.swapped ? problem.n : problem.m;
  const std::int64_t extentY = config.swapped ? problem.m : problem.outputColumns();
  config.clusterTilesX = ceilDiv(extentX, config.tileX * config.clusterX);
  config.clusterTilesY = ceilDiv(extentY, config.outputY * config.clusterY);
  config.steps =
      ceilDiv(problem.k * elementBytes(problem.input), kBlockRowBytes * config.blocksPerStage);
  config.jobs = config.clusterTilesX * config.clusterTilesY * config.globalSplits * problem.batch;
  config.waves = ceilDiv(config.jobs, machine.residentClusters[config.clusterSize()]);
  // More clusters than this would not end sooner, and even waves share more in L2.
  config.clusters = static_cast<int>(ceilDiv(config.jobs, config.waves));

  // The band that makes one wave's tiles the squarest loads the least.
  const auto loaded = [&](std::int64_t band) {
    const std::int64_t along = std::min(ceilDiv(config.clusters, band), config.clusterTilesY);
    return std::min(ceilDiv(config.clusters, along), config.clusterTilesX) * config.tileX *
               config.clusterX +
           along * config.tileY * config.clusterY;
  };
  for (int band = 2; band <= std::min<std::int64_t>(config.clusterTilesX, config.clusters);
       ++band) {
    if (loaded(band) <= loaded(config.band)) config.band = band;
  }
}

void chooseWayOut(const Problem& problem, HopperConfig& config) {
  constexpr int kFewestRowsToStage = 32;
  config.staged = config.splits() == 1 && elementBytes(problem.output) == 2 &&
                  config.tileX == 64 * config.consumers * config.slabs() &&
                  config.outputY % 16 == 0 && problem.m >= kFewestRowsToStage;
  config.bulkStore = config.staged && problem.alignment >= 16 && problem.ldd % 8 == 0 &&
                     problem.strideD % 8 == 0 && problem.outputColumns() % 8 == 0;
  while (config.boxY < 64 && config.outputY % (2 * config.boxY) == 0) config.boxY *= 2;
  // The padding spreads a warp's writes over all banks.
  config.reducePitch =
      config.swapped ? roundUp(config.tileX, 16) + 4 : roundUp(config.tileY, 16) + 8;
}

bool fitRegisters(const Problem& problem, HopperConfig& config) {
  constexpr int kOtherRegisters = 34;
  constexpr int kEpilogueRegisters = 24;
  constexpr int kConsumerRegisters[] = {0, 255, 240, 160};
  config.consumerRegisters = kConsumerRegisters[config.consumers];
  config.producerRegisters = config.consumers == 2 ? 24 : 32;
  // ptxas checks each wgmma against the registers at entry, which for three consumers are 128.
  if (config.consumers == 3 && config.tileY > 192) return false;
  // Reading a whole matrix in the epilogue spills in larger tiles.
  if ((problem.addend || problem.residual) && config.slabs() * config.tileY > 224) return false;
  const bool readsMore =
      problem.addend || problem.residual || problem.bias || !problem.customEpilogue.empty();
  const int sums = (config.slabs() + (isFp8(problem.input) ? 1 : 0)) * config.tileY / 2;
  const int spare = config.consumerRegisters - kOtherRegisters - sums;
  config.deferStores =
      config.staged && config.waves > 1 && config.slabs() * config.outputY / 4 <= spare;
  return spare >= (readsMore && !isFp8(problem.input) ? kEpilogueRegisters : 0);
}

bool fitSharedMemory(const Machine& machine, HopperConfig& config) {
  const int stageBytes = (config.tileX + config.tileY) * kBlockRowBytes * config.blocksPerStage;
  const int pieces = config.slabs() * static_cast<int>(ceilDiv(config.outputY, 64));
  const int bufferBytes = config.consumers * kSlabBytes;
  // wgmma reads whole slabs, even of a shorter tile.
  const int overrun =
      std::max(0, 64 * config.consumers * config.slabs() - config.tileX - config.tileY) *
      kBlockRowBytes;
  const int room = static_cast<int>(machine.sharedBytes) - kBarrierBytes - overrun;

  config.stagingBuffers = config.staged && config.waves > 1 ? 1 : 0;
  const int fitting = (room - config.stagingBuffers * bufferBytes) / stageBytes;
  const std::int64_t used = config.waves * ceilDiv(config.steps, config.splits());
  config.stages = static_cast<int>(std::min<std::int64_t>({fitting, used, kMostStages}));
  if (config.stagingBuffers > 0) {
    config.stagingBuffers = std::min(pieces, (room - config.stages * stageBytes) / bufferBytes);
  }

  int reused = config.staged ? pieces * bufferBytes : 0;
  if (config.clusterSplits > 1)
    reused = (config.swapped ? config.tileY : config.tileX) * config.reducePitch * 4;
  // The last tile reuses the stages while the staging buffers behind them may still be in use.
  config.stagingOffset =
      std::max(config.stages * stageBytes, static_cast<int>(roundUp(reused, 1024)));
  config.barrierOffset = config.stagingOffset + config.stagingBuffers * bufferBytes + overrun;
  config.sharedBytes = config.barrierOffset + kBarrierBytes;
  return config.stages >= std::min<std::int64_t>(3, used) &&
         config.sharedBytes <= machine.sharedBytes;
}

}  // namespace

Inputs hopperInputs(const Problem& problem) {
  const bool wide = !isFp8(problem.input);
  // A box must start at a multiple of 16 bytes, and SwiGLU's up columns start at n / 2.
  const bool upAligned = productColumnsPerOutput(problem) == 1 || problem.outputColumns() % 8 == 0;
  return planInputs(problem, {.transposedA = wide, .transposedB = wide && upAligned});
}

std::optional<HopperConfig> configure(const Problem& problem, const Inputs& inputs,
                                      const Machine& machine, const HopperChoice& choice) {
  HopperConfig config{choice};
  config.x = choice.swapped ? inputs.b : inputs.a;
  config.y = choice.swapped ? inputs.a : inputs.b;
  config.outputY = choice.tileY / productColumnsPerOutput(problem);
  if ((choice.swapped && productColumnsPerOutput(problem) == 2) ||
      choice.clusterSize() > kLargestCluster ||
      machine.residentClusters[choice.clusterSize()] == 0 ||
      !loadable(config.x, choice.tileX, 1, choice.clusterY) ||
      !loadable(config.y, choice.tileY, productColumnsPerOutput(problem), choice.clusterX)) {
    return std::nullopt;
  }
  divideWork(problem, machine, config);
  // The reduction overwrites the stages, so no second tile may be loading.
  const bool reducesTooLate = choice.clusterSplits > 1 && config.waves > 1;
  if (reducesTooLate || config.steps < choice.splits() ||
      config.jobs > std::numeric_limits<int>::max() / 2) {
    return std::nullopt;
  }
  chooseWayOut(problem, config);
  if (!fitRegisters(problem, config) || !fitSharedMemory(machine, config)) return std::nullopt;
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
