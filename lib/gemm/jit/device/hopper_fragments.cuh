// The sums as wgmma leaves them in registers, and the way from there straight to D.
#pragma once

#include "hopper_multiply.cuh"

namespace ptxkit {

constexpr int kPairsPerSlab = kOutputY / 4;

/// The steps before this one are applied to a whole tile in place, and the rest as pairs leave.
constexpr Step kFirstLateStep = !kLoadsMatrices ? Step::Addend
                                : kResidual     ? Step::Custom
                                                : Step::Activation;

/// Two sums that are adjacent along Y.
struct Pair {
  int slab, index;  // In the registers.
  int x, y;         // In the tile.

  INLINE Pair(int consumer, int slab, int index)
      : slab(slab),
        index(index),
        x((consumer * kSlabs + slab) * 64 + threadIdx.x / 32 % 4 * 16 + index % 2 * 8 +
          threadIdx.x % 32 / 4),
        y(index / 2 * 8 + threadIdx.x % 4 * 2) {}

  INLINE Run<2> from(const TileSums& sums, bool isUp = false) const {
    const float* first = sums[slab] + 2 * (index + (isUp ? kPairsPerSlab : 0));
    // Otherwise a deferred epilogue is lifted out of the main loop, as it does not depend on it.
    return {{opaque(first[0]), opaque(first[1])}};
  }
};

template <class Visit>
INLINE void forEachPair(int consumer, Visit visit) {
#pragma unroll
  for (int slab = 0; slab < kSlabs; ++slab) {
#pragma unroll
    for (int index = 0; index < kPairsPerSlab; ++index) {
      const Pair pair(consumer, slab, index);
      // A tile may be shorter than its slabs, whose other rows hold nonsense.
      if (kTileX == kConsumers * kSlabs * 64 || pair.x < kTileX) visit(pair);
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
  Run<2> run = pair.from(sums);
  if constexpr (kSwapped) {
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      const Run<1> one{{run.values[i]}};
      run.values[i] =
          finishRun<kFirstLateStep>(operands, tile.position(pair.x, pair.y + i), one, one)
              .values[0];
    }
    return run;
  } else {
    return finishRun<kFirstLateStep>(operands, tile.position(pair.x, pair.y), run,
                                     pair.from(sums, kSwiGlu));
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

}  // namespace ptxkit
