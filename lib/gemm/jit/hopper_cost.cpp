// The cost model. Times are in microseconds and rates in bytes a microsecond. The figures are
// fitted to timings on an H200 and an H100; only the memory's rate is read from the GPU.
#include <algorithm>
#include <cmath>

#include "gemm/jit/hopper.h"
#include "support/arithmetic.h"

namespace ptxkit::gemm {
namespace {

constexpr double kLaunch = 2.3;
/// Under the power limit, which large products reach.
constexpr double kCyclesPerMicrosecond = 1380;
constexpr double kClusterStart = 0.52;
constexpr double kBetweenTiles = 0.6;

constexpr double kL2Rate = 11.5e6;
constexpr double kL2RatePerBlock = 133e3;
/// For the rows that a block asks for itself, if every other one starts inside a 32-byte sector.
constexpr double kPartSectorRatePerBlock = 51e3;
constexpr double kMemoryEfficiency = 0.94;
constexpr double kMemoryRatePerBlock = 46e3;
constexpr double kLoadLatency = 0.8;
/// Equal requests of this many blocks in a row cost L2 as one, unless the blocks form clusters.
constexpr int kNeighbours = 4;
/// In a single wave, requests for the smaller operand are not adjacent, and this share is merged.
constexpr double kMergedApart = 0.45;
/// L2 is this much slower if several clusters read the larger operand without multicast.
constexpr double kUnsharedPenalty = 1.25;
/// The extra cost of a line that is wanted in both halves of L2.
constexpr double kCrossing = 0.58;
/// Memory is this much slower for each row that a block reads at once.
constexpr double kScatterPerRow = 0.06 / 128;

constexpr double kRowsPerSumWithoutDrift = 0.0135;
constexpr double kDrift = 40;

constexpr double kMovementRate = 275e6;

constexpr double kStagedStoreRate = 32e3;
constexpr double kLoneStagedStoreRate = 20e3;
constexpr double kDirectStoreRate = 10e3;
/// Stores take this much longer if every other tile starts in the middle of a 32-byte sector.
constexpr double kPartSectors = 1.6;
/// The wait for a lone staging buffer, for each piece that the next tile's steps do not cover.
constexpr double kLoneBufferWait = 0.15;
/// The extra time of a tile that ends inside a slab.
constexpr double kPartSlab = 0.3;
/// C and the residual arrive this much faster with each stage of the ring, from three to six.
constexpr double kReadRatePerStage = 22e3;
constexpr double kClusterReduce = 0.4;
constexpr double kClusterReduceRate = 17e3;
constexpr double kFinishKernel = 2.5;
constexpr double kPartialStoreRate = 78e3;
constexpr double kPartialReadRate = 1.7e6;

/// The largest of the limits, and a little more where others come close to it.
double softMaximum(std::initializer_list<double> limits) {
  const double largest = std::max(limits);
  double sum = 0;
  for (const double limit : limits) {
    const double square = limit / largest * limit / largest;
    sum += square * square * square * square * square;
  }
  return largest * std::pow(sum, 0.1);
}

class Estimate {
 public:
  Estimate(const Problem& problem, const HopperConfig& config)
      : problem_(problem),
        config_(config),
        steps_(config.waves * ceilDiv(config.steps, config.splits())),
        blocksOfK_(steps_ * config.blocksPerStage),
        rowsX_(std::min<double>(config.tileX, config.x.rows)),
        rowsY_(std::min<double>(config.tileY, config.y.rows)) {
    if (config.clusterSize() > 1) return;
    neighboursY_ = std::min(ceilDiv(kNeighbours, config.band), config.clusterTilesY);
    neighboursX_ = std::min<double>(std::ceil(kNeighbours / neighboursY_), config.clusterTilesX);
    if (config.waves > 1) return;
    double& sharingSmaller = config.xIsLarger() ? neighboursX_ : neighboursY_;
    sharingSmaller = 1 + (sharingSmaller - 1) * kMergedApart;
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
        blocksOfK_ * tensorCycles() / kCyclesPerMicrosecond * drift(std::min(bytesX, bytesY)),
        blocksOfK_ * sharedMemoryCycles() / kCyclesPerMicrosecond,
        blocksOfK_ * (rowsX_ + rowsY_) * 128 / kL2RatePerBlock,
        blocksOfK_ * rowsInPartSectors() * 128 / kPartSectorRatePerBlock,
        blocksOfK_ * blocks * rowsFromL2 * 128 / kL2Rate *
            (rereadsUnshared() ? kUnsharedPenalty : 1),
        (fromMemory * (1 + kScatterPerRow * (rowsX_ + rowsY_)) + storedBeforeLastWave()) /
            (kMemoryEfficiency * machine.bytesPerMicrosecond),
        (bytesX + bytesY) / blocks / kMemoryRatePerBlock,
        rounds * kLoadLatency,
    });
  }

  /// Under the power limit, what is moved slows the clock even where it is not the bottleneck.
  double movement() const {
    const double rows = rowsX_ / config_.clusterY + rowsY_ / config_.clusterX;
    return blocksOfK_ * config_.clusters * config_.clusterSize() * rows * 128 / kMovementRate;
  }

  /// The time for which results hold up the tensor cores, or follow them.
  double wayOut() const {
    const double sums = rowsX_ * rowsY_;
    if (config_.splits() > 1) return reduction(sums * sizeof(float));
    const double outputs = sums / productColumnsPerOutput(problem_);
    const double bytes = outputs * elementBytes(problem_.output);
    const double stagedRate = config_.consumers == 1 ? kLoneStagedStoreRate : kStagedStoreRate;
    const double rate = config_.staged ? stagedRate / sectorPenalty() : kDirectStoreRate;
    // Copying pieces out by hand is not quite hidden, and less so where they are not transposed.
    const double copying =
        config_.staged && !config_.bulkStore ? bytes / rate * (config_.swapped ? 0.2 : 0.4) : 0;
    // The special function units do 16 a cycle.
    const double activation =
        outputs * specialFunctionsPerOutput(problem_) / 16 / kCyclesPerMicrosecond;
    const double reads = (problem_.addend ? bytes : 0) + (problem_.residual ? bytes : 0);
    const auto waves = static_cast<double>(config_.waves);
    // The more warpgroups there are, the more of one's deferred work the others cover.
    const bool defersEpilogue = config_.deferStores && !config_.holdsRounded;
    const double exposed = defersEpilogue ? (config_.consumers == 3 ? 0.55 : 0.7) : 1;
    const double ringRate = kReadRatePerStage * std::clamp(config_.stages - 2, 1, 4);
    const double reading = reads / (config_.loadsMatrices ? ringRate : kDirectStoreRate) * waves;
    const double uncovered = config_.pieces() - static_cast<double>(config_.steps) / kStepsPerPiece;
    const bool waits = config_.bulkStore && config_.stagingBuffers == 1;
    const double waiting = waits ? kLoneBufferWait * std::max(0.0, uncovered) * (waves - 1) : 0;
    // Buffers take part of a tile that is not deferred.
    return bytes / rate * (config_.deferStores ? 1 : (1 + waves) / 2) + copying * waves +
           activation * (1 + exposed * (waves - 1)) + reading + waiting +
           (config_.tileX % 64 != 0 ? kPartSlab : 0);
  }

 private:
  static double crossing(std::int64_t readers, double neighbours) {
    return 1 + kCrossing * (1 - 1 / std::ceil(static_cast<double>(readers) / neighbours));
  }

  /// Blocks that load much for what they multiply drift apart from wave to wave, and no longer find
  /// each other's rows in L2.
  double drift(double smallerOperandBytes) const {
    if (config_.waves == 1 || smallerOperandBytes < kBytesThatStayInL2) return 1;
    return 1 + kDrift * std::max(0.0, 1 / rowsX_ + 1 / rowsY_ - kRowsPerSumWithoutDrift);
  }

  double rowsInPartSectors() const {
    const auto partsSectors = [&](const Input& input) {
      return input.leading * elementBytes(problem_.input) % 32 != 0;
    };
    return (partsSectors(config_.x) ? rowsX_ / config_.clusterY : 0) +
           (partsSectors(config_.y) ? rowsY_ / config_.clusterX : 0);
  }

  double sectorPenalty() const {
    const bool rowsAreWhole = config_.bulkStore && problem_.ldd % 16 == 0;
    const bool tilesPartRows = !config_.swapped && config_.outputY < problem_.outputColumns();
    return rowsAreWhole && tilesPartRows && config_.outputY % 16 != 0 ? kPartSectors : 1;
  }

  /// The bytes of D that compete with loads for memory.
  double storedBeforeLastWave() const {
    const double elements = static_cast<double>(problem_.batch * problem_.m) *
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
    const double busy = 2.0 * config_.consumers * config_.slabs() * config_.tileY;
    const double gaps = (alone ? 0.045 : 0) + (config_.slabs() > 1 ? 0.011 : 0);
    if (!isFp8(problem_.input)) return busy * (1 + gaps);
    // With FP8, two slabs free a stage late, which hurts more when other blocks wait for it.
    const double lateRelease = config_.slabs() > 1 && config_.clusterSize() > 1 ? 0.035 : 0;
    const double promotion =
        alone ? 95 + config_.tileY
              : (config_.consumers * config_.slabs() == 2 ? 8000.0 : 5000.0) / config_.tileY;
    return busy * (1 + gaps + lateRelease) + promotion;
  }

  /// Each slab reads its 64 rows and all of Y, at about a row a cycle.
  double sharedMemoryCycles() const {
    return 0.85 * config_.consumers * config_.slabs() * (64 + config_.tileY) +
           0.036 * (rowsX_ + rowsY_) + 25.0 / config_.blocksPerStage;
  }

  double reduction(double tileBytes) const {
    const double inCluster =
        config_.clusterSplits > 1 ? kClusterReduce + tileBytes / kClusterReduceRate : 0;
    if (config_.globalSplits == 1) return inCluster;
    const double elements =
        static_cast<double>(problem_.batch * problem_.m) * static_cast<double>(problem_.n);
    return inCluster + kFinishKernel + tileBytes / config_.clusterSplits / kPartialStoreRate +
           config_.globalSplits * elements * sizeof(float) / kPartialReadRate;
  }

  const Problem& problem_;
  const HopperConfig& config_;
  /// For the busiest block.
  double steps_, blocksOfK_;
  double rowsX_, rowsY_;
  /// The extent in tiles of the blocks that sit side by side.
  double neighboursX_ = 1, neighboursY_ = 1;
};

}  // namespace

double estimateTime(const Problem& problem, const Machine& machine, const HopperConfig& config) {
  const Estimate estimate(problem, config);
  return kLaunch + (config.clusterX * config.clusterY > 1 ? kClusterStart : 0) +
         estimate.mainLoop(machine) + kBetweenTiles * static_cast<double>(config.waves - 1) +
         estimate.movement() + estimate.wayOut();
}

}  // namespace ptxkit::gemm
