// How the Hopper kernel divides the work and its shared memory.
//
// X is the operand on wgmma's 64-row side and Y the one on its variable side. They are A and B, or
// B and A if kSwapped. A block of k is 128 bytes wide, and a stage holds kBlocksPerStage of them.
#pragma once

#include "epilogue.cuh"
#include "hopper_ptx.cuh"

namespace ptxkit {

constexpr int kExtentX = kSwapped ? kColumns : kM;
constexpr int kExtentY = kSwapped ? kM : kColumns;
/// With SwiGLU a tile's Y is gate rows, then as many up rows.
constexpr int kOutputY = kTileY / kHalves;

constexpr int kBlockK = 128 / kInputBytes;
constexpr int kSteps = ceilDiv(kK, kBlockK* kBlocksPerStage);
constexpr int kSplits = kClusterSplits * kGlobalSplits;

constexpr int kSharingBlocks = kClusterX * kClusterY;
constexpr int kClusterSize = kSharingBlocks * kClusterSplits;
constexpr int kClusterTilesX = ceilDiv(kExtentX, kTileX* kClusterX);
constexpr int kClusterTilesY = ceilDiv(kExtentY, kOutputY* kClusterY);
constexpr int kJobs = kClusterTilesX * kClusterTilesY * kGlobalSplits * kBatch;

constexpr int kConsumerThreads = 128 * kConsumers;
constexpr int kSlabBytes = 64 * 128;
constexpr int kBlockBytes = (kTileX + kTileY) * 128;
constexpr int kStageBytes = kBlockBytes * kBlocksPerStage;

/// The numbers of the block's named barriers.
constexpr int kStartBarrier = 0, kSplitBarrier = 1, kFirstWarpgroupBarrier = 2;
constexpr int kFirstHandoverBarrier = kFirstWarpgroupBarrier + kConsumers;

extern __shared__ __align__(1024) unsigned char shared[];

INLINE u32 sharedBase() { return __cvta_generic_to_shared(shared); }

/// A place in the ring of stages.
struct Slot {
  int stage = 0;
  u32 parity = 0;

  INLINE u32 data() const { return sharedBase() + stage * kStageBytes; }
  INLINE u32 filled() const { return sharedBase() + kBarrierOffset + stage * 8; }
  INLINE u32 emptied() const { return filled() + kStages * 8; }
  INLINE void advance() {
    if (++stage < kStages) return;
    stage = 0;
    parity ^= 1;
  }
  /// `stages` is less than kStages.
  INLINE Slot after(int stages) const {
    const int ahead = stage + stages;
    return ahead < kStages ? Slot{ahead, parity} : Slot{ahead - kStages, parity ^ 1};
  }
  /// Waits until every consumer has released what the stage held before.
  INLINE void awaitEmpty() const { waitForPhase(emptied(), parity ^ 1); }
};

/// This block's place in its cluster.
struct Rank {
  int x = blockIdx.x % kClusterX;
  int y = blockIdx.x / kClusterX % kClusterY;
  int split = blockIdx.x / kSharingBlocks % kClusterSplits;

  INLINE static int of(int x, int y, int split) { return x + kClusterX * (y + kClusterY * split); }
};

/// This block's part of one job.
struct Tile {
  int batch, x, y;
  int globalSplit, firstStep, steps;

  INLINE Position position(int offsetX, int offsetY) const {
    return kSwapped ? Position{batch, y + offsetY, x + offsetX}
                    : Position{batch, x + offsetX, y + offsetY};
  }
};

INLINE int firstJob() { return blockIdx.x / kClusterSize; }
INLINE bool isLast(int job) { return kJobs <= kClusters || job + kClusters >= kJobs; }

/// Jobs run down bands of kBand cluster tiles and snake from band to band, so that those in flight
/// together share their operands in L2.
INLINE Tile tileOf(u32 job) {
  constexpr u32 kPerMatrix = kClusterTilesX * kClusterTilesY;
  constexpr u32 kLastBand = (kClusterTilesX - 1) / kBand;
  constexpr u32 kLastHeight = kClusterTilesX - kLastBand * kBand;
  const u32 band = job % kPerMatrix / (kBand * kClusterTilesY);
  const u32 inBand = job % kPerMatrix % (kBand * kClusterTilesY);
  const u32 along = band == kLastBand ? inBand / kLastHeight : inBand / kBand;
  const u32 x = band * kBand + (band == kLastBand ? inBand % kLastHeight : inBand % kBand);
  const u32 y = band % 2 == 0 ? along : kClusterTilesY - 1 - along;

  const Rank rank;
  Tile tile;
  tile.batch = kBatch == 1 ? 0 : job / kPerMatrix / kGlobalSplits;
  tile.x = (x * kClusterX + rank.x) * kTileX;
  tile.y = (y * kClusterY + rank.y) * kOutputY;
  // The copy engine is slow outside a matrix, so a tile at the edge moves back over its neighbour.
  if (kShiftX) tile.x = min(tile.x, kExtentX - kTileX);
  if (kShiftY) tile.y = min(tile.y, kExtentY - kOutputY);
  tile.globalSplit = job / kPerMatrix % kGlobalSplits;
  const int split = tile.globalSplit * kClusterSplits + rank.split;
  tile.firstStep = split * (kSteps / kSplits) + min(split, kSteps % kSplits);
  tile.steps = kSteps / kSplits + (kSteps % kSplits > 0 && split < kSteps % kSplits ? 1 : 0);
  return tile;
}

}  // namespace ptxkit
