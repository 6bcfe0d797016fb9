// The sums as wgmma leaves them in registers, and the ways out that need no staging.
#pragma once

#include "hopper_multiply.cuh"

namespace ptxkit {

constexpr int kLoadsInFlight = 32;

/// Two sums that are adjacent along Y.
struct Pair {
  int slab, index;  // `index` counts pairs in the slab's registers.
  int x, y;         // In the tile.

  INLINE Run<2> from(const TileSums& sums, bool isUp = false) const {
    const float* first = sums[slab] + 2 * index + (isUp ? kOutputY / 2 : 0);
    return {{first[0], first[1]}};
  }
};

template <class Visit>
INLINE void forEachPair(int consumer, Visit visit) {
  const int warp = threadIdx.x / 32 % 4, lane = threadIdx.x % 32;
#pragma unroll
  for (int slab = 0; slab < kSlabs; ++slab) {
#pragma unroll
    for (int index = 0; index < kOutputY / 4; ++index) {
      const int x = (consumer * kSlabs + slab) * 64 + warp * 16 + index % 2 * 8 + lane / 4;
      // A tile may be shorter than its slabs, whose other rows hold nonsense.
      if (kTileX < kConsumers * kSlabs * 64 && x >= kTileX) continue;
      visit(Pair{slab, index, x, index / 2 * 8 + lane % 4 * 2});
    }
  }
}

INLINE void scaleSums(TileSums& sums, float scale) {
  if (scale == 1) return;
#pragma unroll
  for (Sums& slab : sums) {
#pragma unroll
    for (float& sum : slab) sum *= scale;
  }
}

INLINE Run<2> finishPair(const Operands& operands, const Tile& tile, const TileSums& sums,
                         Pair pair) {
  // ptxas starts all of a tile's loads first and then spills; it moves none across a barrier.
  constexpr int kLoadsPerPair =
      (kAddend + kResidual) * (kSwapped || !kWholeRuns<2> ? 2 : 1) * kOutputBytes / 2;
  if (kLoadsPerPair > 0 && kTileX % 64 == 0 &&
      pair.index % (kLoadsInFlight / larger(kLoadsPerPair, 1)) == 0)
    __syncwarp();
  Run<2> run = pair.from(sums);
  if constexpr (kSwapped) {
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      const Run<1> one{{run.values[i]}};
      run.values[i] = finishRun(operands, tile.position(pair.x, pair.y + i), one, one).values[0];
    }
    return run;
  } else {
    return finishRun(operands, tile.position(pair.x, pair.y), run, pair.from(sums, kSwiGlu));
  }
}

INLINE void storeDirectly(const Operands& operands, const Tile& tile, const TileSums& sums,
                          int consumer) {
  forEachPair(consumer, [&](Pair pair) {
    const Run<2> run = finishPair(operands, tile, sums, pair);
    if constexpr (kSwapped) {
      storeRun(operands.d, tile.position(pair.x, pair.y), Run<1>{{run.values[0]}});
      storeRun(operands.d, tile.position(pair.x, pair.y + 1), Run<1>{{run.values[1]}});
    } else {
      storeRun(operands.d, tile.position(pair.x, pair.y), run);
    }
  });
}

/// Writes a pair into a row-major matrix of floats.
INLINE void writePair(float* first, i64 pitch, Run<2> run, bool withSecondRow = true) {
  if constexpr (kSwapped) {
    first[0] = run.values[0];
    if (withSecondRow) first[pitch] = run.values[1];
  } else {
    *reinterpret_cast<float2*>(first) = {run.values[0], run.values[1]};
  }
}

INLINE void storePartials(const Operands& operands, const Tile& tile, const TileSums& sums,
                          int consumer) {
  forEachPair(consumer, [&](Pair pair) {
    const Position at = tile.position(pair.x, pair.y);
    if (at.row >= kM || at.column >= kColumns) return;
#pragma unroll
    for (int half = 0; half < kHalves; ++half) {
      writePair(operands.partials + partialOffset(at, tile.split, half), kPartialPitch,
                pair.from(sums, half), at.row + 1 < kM);
    }
  });
}

/// Each block of a split puts its sums where its stages were, then finishes a share of the tile.
INLINE void reduceInCluster(const Operands& operands, float scale, const Tile& tile,
                            const TileSums& sums, int consumer) {
  constexpr int kRows = smaller(kSwapped ? kTileY : kTileX, kM);
  constexpr int kWidth = kSwapped ? kTileX : kOutputY;
  syncThreads(1, kConsumerThreads);
  forEachPair(consumer, [&](Pair pair) {
    const int row = kSwapped ? pair.y : pair.x, column = kSwapped ? pair.x : pair.y;
#pragma unroll
    for (int half = 0; half < kHalves; ++half) {
      writePair(reinterpret_cast<float*>(shared) + row * kReducePitch + half * kWidth + column,
                kReducePitch, pair.from(sums, half));
    }
  });
  clusterArrive();
  clusterWait();

  constexpr int kRuns = kRows * kWidth / 4;
  constexpr int kShare = ceilDiv(kRuns, kClusterSplits);
  const Rank rank;
  const Position corner = tile.position(0, 0);
#pragma unroll 4
  for (int turn = 0; turn < ceilDiv(kShare, kConsumerThreads); ++turn) {
    const u32 inShare = turn * kConsumerThreads + threadIdx.x;
    const u32 run = rank.split * kShare + inShare;
    if (inShare >= kShare || run >= kRuns) break;
    const int row = run / (kWidth / 4), column = run % (kWidth / 4) * 4;
    const Position at{corner.batch, corner.row + row, corner.column + column};
    finishPartials<kClusterSplits>(operands, scale, at, [&](int split, bool isUp) {
      const u32 address = sharedBase() + 4 * (row * kReducePitch + (isUp ? kWidth : 0) + column);
      return loadFromCluster(inBlockOfCluster(address, Rank::of(rank.x, rank.y, split)));
    });
  }
}

}  // namespace ptxkit
