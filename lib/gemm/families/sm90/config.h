// The choices that make one Hopper kernel, and what follows from them. X and Y are explained in
// kernels/scheduler/tile_scheduler.cuh.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "gemm/jit/inputs.h"
#include "gemm/machine.h"
#include "gemm/plan.h"

namespace ptxkit::gemm {

/// About how long a staging buffer takes to send one subtile.
inline constexpr int kStepsPerSubtile = 3;
/// An operand up to this size is still in L2 when the next wave reads it.
inline constexpr double kBytesThatStayInL2 = 12e6;

struct Sm90Choice {
  bool swapped = false;
  int tileX = 128, tileY = 128;
  /// Warpgroups that multiply.
  int consumers = 2;
  /// Blocks along X and Y that share their loads.
  int clusterX = 1, clusterY = 1;
  /// k is divided among the blocks of a cluster, and among clusters that meet in global memory.
  int clusterSplits = 1, globalSplits = 1;
  int blocksPerStage = 1;
  /// Clusters that the last wave would leave idle take parts of its tiles.
  bool streamK = false;
  /// MMA tiles past a group's end are not multiplied. Tiles then take unequal times, so it is only
  /// for small groups: blocks that drift apart each read B from memory.
  bool skipsRows = false;

  /// Of 64 rows of X, for each consumer.
  int mmaTiles() const { return (tileX + 64 * consumers - 1) / (64 * consumers); }
  int clusterSize() const { return clusterX * clusterY * clusterSplits; }
  int stageBytes() const { return (tileX + tileY) * 128 * blocksPerStage; }
  /// A block's rows of A and of B, and the blocks of a cluster that share them.
  int tileRows() const { return swapped ? tileY : tileX; }
  int tileRowsOfB() const { return swapped ? tileX : tileY; }
  int sharersOfA() const { return swapped ? clusterX : clusterY; }
  int sharersOfB() const { return swapped ? clusterY : clusterX; }
  /// A cluster's rows of A.
  int clusterRows() const { return tileRows() * sharersOfB(); }
  int splits() const { return clusterSplits * globalSplits; }
};

struct Sm90Config : Sm90Choice {
  Input x, y;
  /// A tile's extent along Y in D, and a subtile's.
  int outputY = 0, subtileY = 64;
  std::int64_t clusterTilesX = 0, clusterTilesY = 0;
  /// Stages' worth of k, over all splits.
  std::int64_t steps = 0;
  /// Work tiles are counted by cluster, and once for each global split. Each cluster does up to
  /// `waves` of them.
  std::int64_t workTiles = 0, waves = 0;
  int clusters = 0;
  /// With stream-K: its cuts, and its time in steps with the exchange of sums.
  StreamK lastWave{};
  double lastWaveSteps = 0;
  /// Cluster tiles along X in a raster group.
  int rasterGroup = 1;

  /// Rows in one box of a load; for a transposed operand, rows of k.
  int boxRowsX = 0, boxRowsY = 0;
  /// A tile at the edge moves back inside the matrix, and repeats some of its neighbour's results.
  bool shiftX = false, shiftY = false;

  /// Results leave through shared memory, and by TMA if `tmaStore`.
  bool stagedStore = false, tmaStore = false;
  /// C and the residual come through the ring of stages, not by each thread's own loads.
  bool tmaAddends = false;
  /// Results leave during the next tile. Until then they are held as accumulators, or else rounded.
  bool deferStores = false, holdsRounded = false;
  int stagingBuffers = 0;
  int reducePitch = 0;

  int stages = 0;
  /// Each warpgroup ends a tile this many steps before the next one does.
  int stagger = 0;
  /// Steps in one turn of the main loop.
  int unroll = 1;
  int stagingOffset = 0, barrierOffset = 0, sharedBytes = 0;
  /// With block scales: the rows of B's tile that are sure to share one, and the bytes of a block
  /// of k's scales, of which X's come first.
  int scaleSegment = 0, scaleBytes = 0, scaleBytesX = 0;
  int scaleOffset = 0, groupTableOffset = 0;
  int producerRegisters = 0, consumerRegisters = 0;

  /// A warpgroup's part of a tile passes through shared memory in this many subtiles.
  int subtiles() const { return mmaTiles() * ((outputY + subtileY - 1) / subtileY); }
  /// Whether the kernel is built to take one tile after another.
  bool persists() const { return waves > 1 || streamK; }
  bool xIsLarger() const { return x.rows > y.rows; }
  std::int64_t m() const { return swapped ? y.rows : x.rows; }
  int boxRowsA() const { return swapped ? boxRowsY : boxRowsX; }
};

Inputs sm90Inputs(const Problem& problem);

/// One for a tanh, and two for a sigmoid.
int specialFunctionsPerOutput(const Problem& problem);

/// Empty if the kernel cannot be built that way.
std::optional<Sm90Config> configure(const Problem& problem, const Inputs& inputs,
                                    const Machine& machine, const Sm90Choice& choice);

/// How the kernel of `config` runs with a dynamic m that is less than its own. Only what is no part
/// of the kernel's code changes: A's rows and box, and the tiles, clusters and raster group.
Sm90Config withRows(const Problem& problem, const Machine& machine, Sm90Config config,
                    std::int64_t m);

/// Whether whole groups of rows in A's boxes lie past its end, where TMA is slow.
bool overhangsA(const Sm90Config& config);

TileOrder tileOrderOf(const Sm90Config& config);

/// Such as "wgmma 128x256 w2 c2x1".
std::string describe(const Sm90Choice& choice);

ConfigId idOf(const Sm90Choice& choice);

}  // namespace ptxkit::gemm
