// The host's side of stream-K: where to cut the last wave's tiles.
#include "gemm/families/sm90/stream_k.h"

#include <algorithm>
#include <cmath>

#include "gemm/families/sm90/cost_constants.h"
#include "support/arithmetic.h"

namespace ptxkit::gemm {
namespace {

constexpr int kMostParts = 7, kSlotsPerCluster = 2;

/// The time to leave or to add one part's sums, counted in steps of the main loop. Both grow with
/// the tile's area.
double exchangeSteps(const Sm90Config& config) {
  const CostConstants c;
  const double area = config.tileX * config.tileY;
  const double step = area / 32 * config.blocksPerStage / c.cyclesPerMicrosecond;
  return (c.exchangeLatency + area * sizeof(float) / c.exchangeRate) / step;
}

}  // namespace

void divideLastWave(int resident, Sm90Config& config) {
  const auto steps = static_cast<int>(config.steps), all = static_cast<int>(config.workTiles);
  const int before = static_cast<int>(config.waves) - 1, tiles = all - before * resident;
  const int whole = before * config.clusters;
  config.lastWave = {.wholeTiles = whole, .tiles = FastDivisor::of(all - whole)};
  config.lastWaveSteps = steps;
  if (tiles == resident) return;

  // A part must outlast the ring of stages, as staggered warpgroups need of any tile.
  const int shortest = std::max(config.stages + 1, 2 * config.stagger + 4);
  const double exchange = exchangeSteps(config);
  for (int parts = 1; parts <= kMostParts && parts * tiles <= kSlotsPerCluster * resident;
       ++parts) {
    const int helpers = std::min(resident - tiles, parts * tiles);
    const auto turns = static_cast<int>(ceilDiv(parts * tiles, helpers));
    // The helpers are to end as the owners do.
    const int each = static_cast<int>(std::lround((steps - turns * exchange) / (parts + turns)));
    if (each < shortest || steps - parts * each < shortest) continue;
    const double time =
        std::max<double>(steps - parts * each, turns * (each + exchange)) + parts * exchange;
    if (time >= config.lastWaveSteps) continue;
    config.lastWaveSteps = time;
    config.lastWave = {before * resident, FastDivisor::of(tiles), helpers, parts, each};
    config.clusters = before > 0 ? resident : tiles + helpers;
  }
}

std::size_t partialSumBytes(const Sm90Config& config, int resident) {
  const std::size_t perWarp = 128 + config.mmaTiles() * config.tileY * 16 * sizeof(float);
  return perWarp * 4 * config.consumers * config.clusterSize() * kSlotsPerCluster * resident;
}

}  // namespace ptxkit::gemm
