// The way out when k is split. Each block puts its sums where its stages were, as rows of D. Then
// each adds up a share of the cluster's, and stores them in D or among the global partial sums.
#pragma once

#include "hopper_fragments.cuh"

namespace ptxkit {

constexpr int kSplitRows = smaller(kSwapped ? kTileY : kTileX, kM);
constexpr int kSplitColumns = kSwapped ? kTileX : kOutputY;

INLINE u32 splitOffset(int row, int column, bool isUp) {
  return 4 * (row * kReducePitch + (isUp ? kSplitColumns : 0) + column);
}

INLINE void shareSums(const TileSums& sums, int consumer) {
  syncThreads(kSplitBarrier, kConsumerThreads);
  forEachPair(consumer, [&](Pair pair) {
#pragma unroll
    for (int half = 0; half < kHalves; ++half) {
      const Run<2> run = pair.from(sums, half);
      if constexpr (kSwapped) {
        *reinterpret_cast<float*>(shared + splitOffset(pair.y, pair.x, half)) = run.values[0];
        *reinterpret_cast<float*>(shared + splitOffset(pair.y + 1, pair.x, half)) = run.values[1];
      } else {
        *reinterpret_cast<float2*>(shared + splitOffset(pair.x, pair.y, half)) = {run.values[0],
                                                                                  run.values[1]};
      }
    }
  });
  if constexpr (kClusterSplits > 1) {
    syncCluster();
  } else {
    syncThreads(kSplitBarrier, kConsumerThreads);
  }
}

INLINE float4 readShared(u32 offset, int split) {
  if constexpr (kClusterSplits == 1) return *reinterpret_cast<const float4*>(shared + offset);
  const Rank rank;
  return loadFromCluster(inBlockOfCluster(sharedBase() + offset, Rank::of(rank.x, rank.y, split)));
}

INLINE void reduceSplit(const Operands& operands, float scale, const Tile& tile) {
  constexpr int kRunsPerRow = kSplitColumns / 4;
  constexpr int kShare = ceilDiv(kSplitRows * kRunsPerRow, kClusterSplits);
  constexpr int kTurns = ceilDiv(kShare, kConsumerThreads);
  // A read from another block takes long, so many are made before the first store.
  constexpr int kTogether = ceilDiv(kTurns, ceilDiv(kTurns * kClusterSplits * kHalves, 16));
  const u32 first = Rank().split * kShare;
  const u32 end = min(first + kShare, kSplitRows * kRunsPerRow);
  const Position corner = tile.position(0, 0);
#pragma unroll 1
  for (u32 start = first + threadIdx.x; start < end; start += kTogether * kConsumerThreads) {
    Totals totals[kTogether];
#pragma unroll
    for (int i = 0; i < kTogether; ++i) {
      const u32 run = min(start + i * kConsumerThreads, end - 1);
      totals[i] = addParts<kClusterSplits>([&](int split, bool isUp) {
        return readShared(splitOffset(run / kRunsPerRow, run % kRunsPerRow * 4, isUp), split);
      });
    }
#pragma unroll
    for (int i = 0; i < kTogether; ++i) {
      const u32 run = start + i * kConsumerThreads;
      if (run >= end) break;
      const Position at{corner.batch, corner.row + int(run / kRunsPerRow),
                        corner.column + int(run % kRunsPerRow) * 4};
      if constexpr (kGlobalSplits > 1) {
        storePartial(operands, at, tile.globalSplit, totals[i]);
      } else {
        finishTotals(operands, scale, at, totals[i]);
      }
    }
  }
  // A read from a block that has ended is a fault.
  if constexpr (kClusterSplits > 1) syncCluster();
}

}  // namespace ptxkit
