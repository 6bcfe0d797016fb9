// The cost model. Of the GPU it reads only the memory's rate; the rest is in cost_constants.h.
#include <algorithm>
#include <cmath>

#include "gemm/families/sm90/sm90.h"
#include "support/arithmetic.h"

namespace ptxkit::gemm {
namespace {

/// Equal requests of this many blocks in a row cost L2 as one, unless the blocks form clusters.
constexpr int kNeighbours = 4;

class Estimate {
 public:
  Estimate(const Problem& problem, const Sm90Config& config, const CostConstants& constants)
      : c_(constants),
        problem_(problem),
        config_(config),
        steps_(config.streamK
                   ? static_cast<double>((config.waves - 1) * config.steps) + config.lastWaveSteps
                   : static_cast<double>(config.waves * ceilDiv(config.steps, config.splits()))),
        blocksOfK_(steps_ * config.blocksPerStage),
        rowsX_(std::min<double>(config.tileX, config.x.rows)),
        rowsY_(std::min<double>(config.tileY, config.y.rows)) {
    if (config.clusterSize() > 1) return;
    neighboursY_ = std::min(ceilDiv(kNeighbours, config.rasterGroup), config.clusterTilesY);
    neighboursX_ = std::min<double>(std::ceil(kNeighbours / neighboursY_), config.clusterTilesX);
    if (config.waves > 1) return;
    double& sharingSmaller = config.xIsLarger() ? neighboursX_ : neighboursY_;
    sharingSmaller = 1 + (sharingSmaller - 1) * c_.mergedApart;
  }

  double mainLoop(const Machine& machine) const {
    const double blocks = config_.clusters * config_.clusterSize();
    const auto rowBytes = static_cast<double>(rowBytesOf(problem_));
    const double bytesX = rowBytes * static_cast<double>(config_.x.rows * config_.x.matrices);
    const double bytesY = rowBytes * static_cast<double>(config_.y.rows * config_.y.matrices);
    const double fromMemory = bytesX * crossing(config_.clusterTilesY, neighboursY_) +
                              bytesY * crossing(config_.clusterTilesX, neighboursX_);
    const double rowsFromL2 =
        rowsX_ / config_.clusterY / neighboursY_ + rowsY_ / config_.clusterX / neighboursX_;
    const double rounds = config_.stages < steps_ ? steps_ / std::max(config_.stages - 1, 1) : 0;
    return softMaximum({
        blocksOfK_ * tensorCycles() / c_.cyclesPerMicrosecond * drift(std::min(bytesX, bytesY)),
        blocksOfK_ * sharedMemoryCycles() / c_.cyclesPerMicrosecond,
        blocksOfK_ * (rowsX_ + rowsY_) * 128 / c_.l2RatePerBlock,
        blocksOfK_ * rowsInPartSectors() * 128 / c_.partSectorRatePerBlock,
        blocksOfK_ * blocks * rowsFromL2 * 128 / c_.l2Rate *
            (rereadsUnshared() ? c_.unsharedPenalty : 1) *
            (1 + c_.clusterSplitPenalty * (1 - 1.0 / config_.clusterSplits)),
        (fromMemory * (1 + c_.scatterPerRow * (rowsX_ + rowsY_)) + storedBeforeLastWave()) /
            (c_.memoryEfficiency * machine.bytesPerMicrosecond),
        (bytesX + bytesY) / blocks / c_.memoryRatePerBlock,
        rounds * c_.loadLatency,
    });
  }

  double movement() const {
    const double rows = rowsX_ / config_.clusterY + rowsY_ / config_.clusterX;
    return blocksOfK_ * config_.clusters * config_.clusterSize() * rows * 128 / c_.movementRate;
  }

  /// The time for which results hold up the tensor cores, or follow them.
  double epilogue() const {
    const double accumulators = rowsX_ * rowsY_;
    if (config_.splits() > 1) return reduction(accumulators * sizeof(float));
    const double outputs = accumulators / productColumnsPerOutput(problem_);
    const double bytes = outputs * elementBytes(problem_.output);
    const double stagedRate = config_.consumers == 1 ? c_.loneStagedStoreRate : c_.stagedStoreRate;
    const double rate = config_.stagedStore ? stagedRate / sectorPenalty() : c_.directStoreRate;
    // Copying subtiles out by threads is not quite hidden, and less so where they are not
    // transposed.
    const double copying =
        config_.stagedStore && !config_.tmaStore
            ? bytes / rate * (config_.swapped ? c_.exposedCopySwapped : c_.exposedCopy)
            : 0;
    // The special function units do 16 a cycle.
    const double activation =
        outputs * specialFunctionsPerOutput(problem_) / 16 / c_.cyclesPerMicrosecond;
    const double reads = (problem_.addend ? bytes : 0) + (problem_.residual ? bytes : 0);
    const auto waves = static_cast<double>(config_.waves);
    // The more warpgroups there are, the more of one's deferred work the others cover.
    const bool defersEpilogue = config_.deferStores && !config_.holdsRounded;
    const double exposed =
        defersEpilogue ? (config_.consumers == 3 ? c_.exposedEpilogueOfThree : c_.exposedEpilogue)
                       : 1;
    const double ringRate = c_.readRatePerStage * std::clamp(config_.stages - 2, 1, 4);
    const double reading = reads / (config_.tmaAddends ? ringRate : c_.directReadRate) * waves;
    const double uncovered =
        config_.subtiles() - static_cast<double>(config_.steps) / kStepsPerSubtile;
    const bool waits = config_.tmaStore && config_.stagingBuffers == 1;
    const double waiting = waits ? c_.loneBufferWait * std::max(0.0, uncovered) * (waves - 1) : 0;
    // Buffers take part of a tile that is not deferred.
    return bytes / rate * (config_.deferStores ? 1 : (1 + waves) / 2) + copying * waves +
           activation * (1 + exposed * (waves - 1)) + reading + waiting +
           (config_.tileX % 64 != 0 ? c_.partMmaTile : 0);
  }

 private:
  double crossing(std::int64_t readers, double neighbours) const {
    return 1 + c_.crossing * (1 - 1 / std::ceil(static_cast<double>(readers) / neighbours));
  }

  /// Blocks that load much for what they multiply drift apart from wave to wave, and no longer find
  /// each other's rows in L2.
  double drift(double smallerOperandBytes) const {
    if (config_.waves == 1 || smallerOperandBytes < kBytesThatStayInL2) return 1;
    return 1 + c_.drift * std::max(0.0, 1 / rowsX_ + 1 / rowsY_ - c_.rowsPerOutputWithoutDrift);
  }

  double rowsInPartSectors() const {
    const auto partsSectors = [&](const Input& input) {
      return input.leading * elementBytes(problem_.input) % 32 != 0;
    };
    return (partsSectors(config_.x) ? rowsX_ / config_.clusterY : 0) +
           (partsSectors(config_.y) ? rowsY_ / config_.clusterX : 0);
  }

  double sectorPenalty() const {
    const int perSector = 32 / elementBytes(problem_.output);
    const bool rowsAreWhole = config_.tmaStore && problem_.ldd % perSector == 0;
    const bool tilesPartRows = !config_.swapped && config_.outputY < problem_.outputColumns();
    return rowsAreWhole && tilesPartRows && config_.outputY % perSector != 0 ? c_.partSectors : 1;
  }

  /// The bytes of D that compete with loads for memory.
  double storedBeforeLastWave() const {
    const double elements = static_cast<double>(problem_.batch * config_.m()) *
                            static_cast<double>(problem_.outputColumns());
    const double share = 1 - 1 / static_cast<double>(config_.waves);
    return share * elements * elementBytes(problem_.output) * sectorPenalty();
  }

  bool rereadsUnshared() const {
    const bool xIsLarger = config_.xIsLarger();
    return config_.clusterSize() > 1 && (xIsLarger ? config_.clusterY : config_.clusterX) == 1 &&
           (xIsLarger ? config_.clusterTilesY : config_.clusterTilesX) > 1;
  }

  /// For one block of k. A lone warpgroup has no other to cover its waits.
  double tensorCycles() const {
    const bool alone = config_.consumers == 1;
    const double busy = 2.0 * config_.consumers * config_.mmaTiles() * config_.tileY;
    const double gaps =
        (alone ? c_.tensorGapAlone : 0) + (config_.mmaTiles() > 1 ? c_.tensorGapTwoTiles : 0);
    if (!isFp8(problem_.input)) return busy * (1 + gaps);
    const double lateRelease =
        config_.mmaTiles() > 1 && config_.clusterSize() > 1 ? c_.fp8LateRelease : 0;
    const double promotion =
        alone ? c_.promotionAlone + config_.tileY
              : (config_.consumers * config_.mmaTiles() == 2 ? c_.promotionTwoTiles
                                                             : c_.promotionMoreTiles) /
                    config_.tileY;
    const double scaling =
        config_.consumers * config_.mmaTiles() * blockScaleCycles(problem_, config_);
    return busy * (1 + gaps + lateRelease) + promotion + scaling;
  }

  /// Each MMA tile reads its 64 rows and all of Y, at about a row a cycle.
  double sharedMemoryCycles() const {
    return c_.sharedCyclesPerRowRead * config_.consumers * config_.mmaTiles() *
               (64 + config_.tileY) +
           c_.sharedCyclesPerRowWritten * (rowsX_ + rowsY_) +
           c_.sharedCyclesPerStage / config_.blocksPerStage;
  }

  double reduction(double tileBytes) const {
    const double inCluster =
        config_.clusterSplits > 1 ? c_.clusterReduce + tileBytes / c_.clusterReduceRate : 0;
    if (config_.globalSplits == 1) return inCluster;
    const double elements =
        static_cast<double>(problem_.batch * config_.m()) * static_cast<double>(problem_.n);
    return inCluster + c_.reductionKernel +
           tileBytes / config_.clusterSplits / c_.partialStoreRate +
           config_.globalSplits * elements * sizeof(float) / c_.partialReadRate;
  }

  const CostConstants& c_;
  const Problem& problem_;
  const Sm90Config& config_;
  /// For the busiest block.
  double steps_, blocksOfK_;
  double rowsX_, rowsY_;
  /// The extent in tiles of the blocks that sit side by side.
  double neighboursX_ = 1, neighboursY_ = 1;
};

}  // namespace

double blockScaleCycles(const Problem& problem, const Sm90Config& config) {
  if (!problem.has(Scaling::Block)) return 0;
  // With swap-AB each column has a scale of its own, to load and to multiply by.
  if (config.swapped || config.scaleSegment == 1) return config.tileY * (0.3 + config.tileY / 90.0);
  return 2.5 * config.tileY / config.scaleSegment;
}

double softMaximum(std::initializer_list<double> limits) {
  const double largest = std::max(limits);
  double sum = 0;
  for (const double limit : limits) {
    const double square = limit / largest * limit / largest;
    sum += square * square * square * square * square;
  }
  return largest * std::pow(sum, 0.1);
}

double leastTimeWithTile(const Problem& problem, const Machine& machine, const Sm90Choice& tile) {
  const CostConstants c;
  const std::int64_t x = tile.swapped ? problem.n : problem.m;
  const std::int64_t y = tile.swapped ? problem.m : problem.n;
  const auto tiles = static_cast<double>(ceilDiv(x, tile.tileX) * ceilDiv(y, tile.tileY));
  const double blocksOfK = tiles * static_cast<double>(problem.batch * rowBytesOf(problem)) / 128 /
                           machine.multiprocessors;
  const double mmaTiles = tile.consumers * tile.mmaTiles();
  const double cycles =
      mmaTiles * std::max(2.0 * tile.tileY, c.sharedCyclesPerRowRead * (64 + tile.tileY));
  const auto rows = static_cast<double>(std::min<std::int64_t>(tile.tileX, x) +
                                        std::min<std::int64_t>(tile.tileY, y));
  return c.launch +
         blocksOfK * std::max(cycles / c.cyclesPerMicrosecond, rows * 128 / c.l2RatePerBlock);
}

double estimateTime(const Problem& problem, const Machine& machine, const Sm90Config& config,
                    const CostConstants& constants) {
  const Estimate estimate(problem, config, constants);
  return constants.launch + (config.clusterX * config.clusterY > 1 ? constants.clusterStart : 0) +
         estimate.mainLoop(machine) +
         constants.betweenTiles * static_cast<double>(config.waves - 1) + estimate.movement() +
         estimate.epilogue();
}

}  // namespace ptxkit::gemm
