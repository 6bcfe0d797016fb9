// The cost model's constants, fitted to timings on an H200 and an H100. Times are in microseconds
// and rates in bytes a microsecond. `scripts/fit-gemm-cost-model --write` replaces the values.
#pragma once

namespace ptxkit::gemm {

/// Only positive doubles: the fit treats this as an array.
struct CostConstants {
  double launch = 2.3;
  /// Under the power limit, which large products reach.
  double cyclesPerMicrosecond = 1380;
  double clusterStart = 0.52;
  double betweenTiles = 0.6;

  /// The tensor cores' idle share with one warpgroup, and with two MMA tiles for each.
  double tensorGapAlone = 0.045;
  double tensorGapTwoTiles = 0.011;
  /// With FP8, two MMA tiles free a stage late, which hurts more when other blocks wait for it.
  double fp8LateRelease = 0.035;
  /// Cycles of FP8 promotion for a block of k: beyond the tile's width for one warpgroup, and
  /// times that width for two MMA tiles in all, and for more.
  double promotionAlone = 95;
  double promotionTwoTiles = 8000;
  double promotionMoreTiles = 5000;
  /// Cycles of shared memory.
  double sharedCyclesPerRowRead = 0.85;
  double sharedCyclesPerRowWritten = 0.036;
  double sharedCyclesPerStage = 25;

  double l2Rate = 11.5e6;
  double l2RatePerBlock = 133e3;
  /// For the rows that a block asks for itself, if every other one starts inside a 32-byte sector.
  double partSectorRatePerBlock = 51e3;
  double memoryEfficiency = 0.94;
  double memoryRatePerBlock = 46e3;
  double loadLatency = 0.8;
  /// In a single wave, requests for the smaller operand are not adjacent, and this share is merged.
  double mergedApart = 0.45;
  /// L2 is this much slower if several clusters read the larger operand without multicast.
  double unsharedPenalty = 1.25;
  /// L2 is up to this much slower where a cluster splits k, so that neighbours share no request.
  double clusterSplitPenalty = 0.7;
  /// The extra cost of a line that is wanted in both halves of L2.
  double crossing = 0.58;
  /// Memory is this much slower for each row that a block reads at once.
  double scatterPerRow = 0.00046875;
  /// Blocks that load more rows than this for each output lose each other's rows in L2.
  double rowsPerOutputWithoutDrift = 0.0135;
  double drift = 40;
  /// Under the power limit, what is moved slows the clock even where it is not the bottleneck.
  double movementRate = 275e6;

  double stagedStoreRate = 32e3;
  double loneStagedStoreRate = 20e3;
  double directStoreRate = 10e3;
  /// The share that is not hidden when threads copy subtiles out, with and without swap-AB.
  double exposedCopySwapped = 0.2;
  double exposedCopy = 0.4;
  /// The share of a deferred epilogue that three warpgroups do not cover, and that fewer do not.
  double exposedEpilogueOfThree = 0.55;
  double exposedEpilogue = 0.7;
  /// Stores take this much longer if every other tile starts in the middle of a 32-byte sector.
  double partSectors = 1.6;
  /// The wait for a lone staging buffer, for each subtile that the next tile's steps do not cover.
  double loneBufferWait = 0.15;
  /// The extra time of a tile that ends inside an MMA tile.
  double partMmaTile = 0.3;
  /// C and the residual arrive this much faster with each stage of the ring, from three to six.
  double readRatePerStage = 22e3;
  /// Where threads load them.
  double directReadRate = 25e3;

  double clusterReduce = 0.4;
  double clusterReduceRate = 17e3;
  double reductionKernel = 2.5;
  double partialStoreRate = 78e3;
  double partialReadRate = 1.7e6;
  /// For stream-K's helper to leave a tile's sums, and again for the owner to add them.
  double exchangeLatency = 2;
  double exchangeRate = 40e3;
};

}  // namespace ptxkit::gemm
