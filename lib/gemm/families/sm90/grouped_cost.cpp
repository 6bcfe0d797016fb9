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

/// Summed over all groups, for one tile's width of B.
struct Work {
  double activeGroups = 0, rows = 0;
  /// Blocks' tiles, the rows of A that they load, and those that they multiply.
  double tiles = 0, loadedRows = 0, multipliedRows = 0;
};

Work workOf(const Problem& problem, const Sm90Config& config) {
  const double mean = meanGroupRows(problem, config.m());
  // With few rows, some groups get none.
  Work work{.activeGroups = problem.groups * (1 - std::exp(-mean))};
  const double weight = work.activeGroups / std::size(kSpread);
  const int alongRows = config.swapped ? config.clusterY : config.clusterX;
  for (const double share : kSpread) {
    const double exact = share * mean * problem.groups / work.activeGroups;
    const std::int64_t rows = std::clamp<std::int64_t>(
        std::llround(exact), 1,
        std::max<std::int64_t>(1, config.m() / (problem.masked() ? problem.groups : 1)));
    const std::int64_t tiles = roundUp(ceilDiv(rows, config.tileRows()), alongRows);
    const std::int64_t multiplied = config.swapped      ? tiles * config.tileY
                                    : config.tileX < 64 ? tiles * 64
                                                        : roundUp(rows, 64);
    work.rows += weight * static_cast<double>(rows);
    work.tiles += weight * static_cast<double>(tiles);
    work.loadedRows += weight * static_cast<double>(roundUp(rows, config.boxRowsA()));
    work.multipliedRows += weight * static_cast<double>(multiplied);
  }
  return work;
}

}  // namespace

double estimateGroupedTime(const Problem& problem, const Machine& machine,
                           const Sm90Config& config) {
  const CostConstants c;
  const Work work = workOf(problem, config);
  const int tileB = config.swapped ? config.tileX : config.tileY;
  const int sharingA = config.swapped ? config.clusterX : config.clusterY;
  const int sharingB = config.clusterSize() / sharingA;
  const auto across = static_cast<double>(
      sharingA * (config.swapped ? config.clusterTilesX : config.clusterTilesY));
  const double blocks = config.clusters * config.clusterSize();
  const double tiles = work.tiles * across;
  // The busiest block has half a tile more than the mean, and at least one.
  const double waves = std::max(1.0, tiles / blocks + 0.5);
  const double perBlock = across * waves / tiles;
  const auto blocksOfK = static_cast<double>(config.steps * config.blocksPerStage);
  const auto rowBytes = static_cast<double>(rowBytesOf(problem));

  const double wgmmas = config.swapped ? work.tiles * config.tileX / 64 : work.multipliedRows / 64;
  double cycles = 2.0 * config.tileY;
  if (isFp8(problem.input)) {
    const bool eachColumn = problem.has(Scaling::Block) && config.swapped;
    const double promotion = c.promotionAlone + config.tileY * (eachColumn ? 1.75 : 1);
    cycles = std::max(cycles + 20, (cycles + promotion) / config.consumers);
  }
  const double tensor = std::max(cycles, c.sharedCyclesPerRowRead * (64 + config.tileY)) * wgmmas *
                        perBlock * blocksOfK / c.cyclesPerMicrosecond;
  const double intoBlock = (work.loadedRows + work.tiles * tileB) * perBlock * rowBytes;
  const double fromL2 =
      (work.loadedRows / sharingA + work.tiles * tileB / sharingB) * across * rowBytes;
  const double outputBytes =
      work.rows * static_cast<double>(problem.outputColumns() * elementBytes(problem.output));
  const double fromMemory =
      (work.activeGroups * static_cast<double>(problem.n) + work.rows) * rowBytes + outputBytes;
  const double storing = outputBytes / blocks /
                         (config.stagedStore ? c.stagedStoreRate : c.directStoreRate) *
                         (config.deferStores ? 0.25 : 1);
  const double rounds = waves * static_cast<double>(config.steps) / std::max(config.stages - 1, 1);
  return c.launch + fromL2 / c.movementRate +
         softMaximum({tensor + storing + waves * c.betweenTiles / 2, intoBlock / c.l2RatePerBlock,
                      fromL2 / c.l2Rate * 2,
                      fromMemory / (c.memoryEfficiency * machine.bytesPerMicrosecond),
                      fromMemory * waves / tiles / c.memoryRatePerBlock, rounds * c.loadLatency});
}

}  // namespace ptxkit::gemm
