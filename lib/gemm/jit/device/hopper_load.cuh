// The producer: one thread that keeps the ring of stages full.
#pragma once

#include "hopper_tiles.cuh"

namespace ptxkit {

/// One operand's tile, which kSharers blocks need. Each loads a share and sends it to them all.
template <int kRows, int kParts, int kSharers, bool kTransposed, bool kBatched, bool kReadOnce>
struct OperandLoader {
  const TensorMap& map;
  int share;
  u16 sharers;
  u64 policy = cachePolicy<kReadOnce>();

  INLINE static int sourceRow(int origin, int row) {
    constexpr int kPartRows = kRows / kParts;
    return kParts == 1 ? origin + row : origin + row % kPartRows + row / kPartRows * kColumns;
  }

  INLINE void loadOne(u32 to, int3 at, u32 barrier) const {
    if constexpr (kSharers == 1) {
      loadBox(to, map, at, barrier, policy);
    } else {
      multicastBox(to, map, at, barrier, policy, sharers);
    }
  }

  INLINE void load(u32 to, int origin, int k, int batch, u32 barrier) const {
    const int matrix = kBatched ? batch : 0;
    if constexpr (kTransposed) {
      const int firstK = share * (kBlockK / kSharers);
#pragma unroll
      for (int row = 0; row < kRows; row += 64) {
        loadOne(to + (row + firstK) * 128, {sourceRow(origin, row), k + firstK, matrix}, barrier);
      }
    } else {
      constexpr int kBoxes = larger(kParts, kSharers);
#pragma unroll
      for (int box = 0; box < kBoxes; box += kSharers) {
        const int row = (box + share) * (kRows / kBoxes);
        loadOne(to + row * 128, {k, sourceRow(origin, row), matrix}, barrier);
      }
    }
  }
};

INLINE void produce(const TensorMap& mapX, const TensorMap& mapY) {
  const Rank rank;
  u16 sharersOfX = 0, sharersOfY = 0;
  for (int y = 0; y < kClusterY; ++y) sharersOfX |= 1 << Rank::of(rank.x, y, rank.split);
  for (int x = 0; x < kClusterX; ++x) sharersOfY |= 1 << Rank::of(x, rank.y, rank.split);
  const OperandLoader<kTileX, 1, kClusterY, kTransposedX, kBatchedX, kReadOnceX> loaderX{
      mapX, rank.y, sharersOfX};
  const OperandLoader<kTileY, kHalves, kClusterX, kTransposedY, kBatchedY, kReadOnceY> loaderY{
      mapY, rank.x, sharersOfY};

  Slot slot;
  bool backwards = false;
  for (int job = firstJob(); job < kJobs; job += kClusters) {
    const Tile tile = tileOf(job);
#pragma unroll 1
    for (int step = 0; step < tile.steps; ++step, slot.advance()) {
      waitForPhase(slot.emptied(), slot.parity ^ 1);
      arriveExpectingBytes(slot.filled(), kStageBytes);
      int place = backwards ? tile.steps - 1 - step : step;
#ifdef X_STAGGER
      place = (place + job * X_STAGGER) % tile.steps;
#endif
#pragma unroll
      for (int block = 0; block < kBlocksPerStage; ++block) {
        const int k = ((tile.firstStep + place) * kBlocksPerStage + block) * kBlockK;
        const u32 to = slot.data() + block * kBlockBytes;
        loaderX.load(to, tile.x, k, tile.batch, slot.filled());
        loaderY.load(to + kTileX * 128, tile.y, k, tile.batch, slot.filled());
      }
    }
    // The next tile shares an operand with this one, and this end of it is still in L2.
#ifndef X_FORWARD
    backwards = !backwards;
#endif
  }
}

}  // namespace ptxkit
