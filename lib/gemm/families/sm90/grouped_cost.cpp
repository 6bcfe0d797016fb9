// The cost model of a grouped product. It counts the tiles that groups of typical sizes take.
#include <algorithm>
#include <cmath>

#include "gemm/families/sm90/sm90.h"
#include "gemm/groups.h"
#include "support/arithmetic.h"

namespace ptxkit::gemm {
namespace {

/// Equally likely sizes of a group, as multiples of the mean.
constexpr double kSpread[] = {0.37, 0.56, 0.71, 0.85, 1.0, 1.18, 1.42, 1.91};

/// Memory is this much slower for each row of B past 128 that a block reads at once.
constexpr double kScatterPerRow = 0.00026;
/// The share of a group's further tiles that do not find B in L2.
constexpr double kMissed = 0.15;
/// What a stage's barriers add, however little it holds.
constexpr double kCyclesPerStep = 12;

/// Summed over all groups, for one tile's width of B.
struct Work {
  double activeGroups = 0, rows = 0;
  /// Blocks' tiles, and the rows of A that they load.
  double tiles = 0, loadedRows = 0;
};

Work workOf(const Problem& problem, const Sm90Config& config) {
  const double mean = meanGroupRows(problem, config.m());
  // With few rows, some groups get none.
  Work work{.activeGroups = problem.groups * (1 - std::exp(-mean))};
  const double weight = work.activeGroups / std::size(kSpread);
  for (const double share : kSpread) {
    const double exact = share * mean * problem.groups / work.activeGroups;
    const std::int64_t rows = std::clamp<std::int64_t>(
        std::llround(exact), 1,
        std::max<std::int64_t>(1, config.m() / (problem.masked() ? problem.groups : 1)));
    const std::int64_t tiles = roundUp(ceilDiv(rows, config.tileRows()), config.sharersOfB());
    work.rows += weight * static_cast<double>(rows);
    work.tiles += weight * static_cast<double>(tiles);
    work.loadedRows += weight * static_cast<double>(roundUp(rows, config.boxRowsA()));
  }
  return work;
}

/// Of one MMA tile for a block of k. Rows that are skipped save power, but no time.
double tensorCycles(const Problem& problem, const Sm90Config& config, const CostConstants& c) {
  constexpr double kPromotionOfTwoTiles = 85, kPromotionOfMore = 60;
  const double busy = 2.0 * config.tileY;
  if (!isFp8(problem.input)) return std::max(busy, c.sharedCyclesPerRowRead * (64 + config.tileY));
  const int tiles = config.consumers * config.mmaTiles();
  const double promotion = tiles == 1   ? c.promotionAlone + config.tileY
                           : tiles == 2 ? kPromotionOfTwoTiles
                                        : kPromotionOfMore;
  return busy + promotion + blockScaleCycles(problem, config);
}

}  // namespace

bool gainsBySkipping(const Problem& problem, const Sm90Choice& choice, std::int64_t m) {
  return !choice.swapped && choice.tileX > 64 && meanGroupRows(problem, m) < 0.75 * choice.tileX;
}

double estimateGroupedTime(const Problem& problem, const Machine& machine,
                           const Sm90Config& config) {
  const CostConstants c;
  const Work work = workOf(problem, config);
  const int tileB = config.tileRowsOfB();
  const int sharingA = config.sharersOfA(), sharingB = config.sharersOfB();
  const auto across = static_cast<double>(
      sharingA * (config.swapped ? config.clusterTilesX : config.clusterTilesY));
  const double blocks = config.clusters * config.clusterSize();
  const double tiles = work.tiles * across;
  // The busiest block has half a tile more than the mean, and at least one.
  const double waves = std::max(1.0, tiles / blocks + 0.5);
  const double perBlock = across * waves / tiles;
  const auto blocksOfK = static_cast<double>(config.steps * config.blocksPerStage);
  const auto rowBytes = static_cast<double>(rowBytesOf(problem));

  const double wgmmas = work.tiles * config.consumers * config.mmaTiles();
  const double tensor =
      tensorCycles(problem, config, c) * wgmmas * perBlock * blocksOfK / c.cyclesPerMicrosecond;
  const double intoBlock = (work.loadedRows + work.tiles * tileB) * perBlock * rowBytes;
  const double fromL2 =
      (work.loadedRows / sharingA + work.tiles * tileB / sharingB) * across * rowBytes;
  const double outputBytes =
      work.rows * static_cast<double>(problem.outputColumns() * elementBytes(problem.output));
  const double readsOfB =
      work.activeGroups + kMissed * std::max(work.tiles / sharingB - work.activeGroups, 0.0);
  const double fromMemory =
      (readsOfB * static_cast<double>(problem.n) + work.rows) * rowBytes + outputBytes;
  const double storing = outputBytes / blocks /
                         (config.stagedStore ? c.stagedStoreRate : c.directStoreRate) *
                         (config.deferStores ? 0.25 : 1);
  const double rounds = waves * static_cast<double>(config.steps) / std::max(config.stages - 1, 1);
  const double scatter = 1 + kScatterPerRow * std::max(tileB - 128, 0);
  const double drift = config.skipsRows && !gainsBySkipping(problem, config, config.m()) ? 1.1 : 1;
  // Under the power limit, multiplying rows that are not there slows the clock.
  const double waste = config.skipsRows ? 0 : 1 - work.rows / (work.tiles * config.tileRows());
  const double barriers =
      waves * static_cast<double>(config.steps) * kCyclesPerStep / c.cyclesPerMicrosecond;
  // Blocks of a cluster wait for each other.
  const double sharing = config.clusterSize() > 1 ? 1.02 : 1;
  return c.launch + fromL2 / c.movementRate + 0.05 * waste * tensor + barriers +
         drift * sharing *
             softMaximum({tensor + storing + waves * c.betweenTiles / 2,
                          intoBlock / c.l2RatePerBlock, fromL2 / c.l2Rate * 1.2,
                          fromMemory * scatter / (c.memoryEfficiency * machine.bytesPerMicrosecond),
                          fromMemory * waves / tiles / c.memoryRatePerBlock,
                          rounds * c.loadLatency});
}

}  // namespace ptxkit::gemm
