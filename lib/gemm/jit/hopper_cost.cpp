#include <algorithm>
#include <cmath>

#include "gemm/jit/hopper.h"
#include "support/arithmetic.h"

namespace ptxkit::gemm {

double estimateTime(const Problem& problem, const Machine& /*machine*/, const HopperConfig& c) {
  const double blocks =
      static_cast<double>(c.waves * ceilDiv(c.steps, c.splits()) * c.blocksPerStage);
  const double active = c.clusters * c.clusterSize();
  const double slabs = c.consumers * c.slabs();
  const double tensor =
      blocks * slabs * 4 *
      std::max({c.tileY / 2.0, 16 + c.tileY / 4.0, c.consumers == 1 ? 28.0 : 0.0}) / 1650;
  const double ingest = blocks * (c.tileX + c.tileY) * 128 / 85e3;
  const double l2 =
      blocks * active * (1.0 * c.tileX / c.clusterY + 1.0 * c.tileY / c.clusterX) * 128 / 6e6;
  const double dram = static_cast<double>(problem.m + problem.n) * problem.k * problem.batch *
                      elementBytes(problem.input) / 3e6;
  const double main = std::pow(
      std::pow(tensor, 5) + std::pow(ingest, 5) + std::pow(l2, 5) + std::pow(dram, 5), 0.2);
  const double tile = 1.0 * c.tileX * c.outputY;
  double tail = tile * 2 / 25e3 * (c.staged ? 1 : 3);
  if (c.clusterSplits > 1) tail = 0.6 + tile * 4 / 35e3;
  if (c.globalSplits > 1) tail = 1.8 + tile * 4 / 20e3;
  return 2.5 + main + tail * (c.deferStores ? 1 : c.waves) + 0.2 * c.waves +
         (c.clusterSize() > 1 ? 0.3 : 0);
}

}  // namespace ptxkit::gemm
