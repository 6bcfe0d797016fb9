// The accumulators as wgmma leaves them in registers, and the last steps of their epilogue.
#pragma once

#include "gemm/kernels/epilogue/epilogue.cuh"
#include "gemm/kernels/sm90/mainloop.cuh"

namespace ptxkit::sm90 {

template <class Config>
constexpr int kPairsPerMmaTile = Config::kOutputY / 4;

/// The steps before this one are applied to a whole tile in place, and the rest as pairs leave.
template <class Config>
constexpr EpilogueStep kFirstLateStep =
    Config::kResidual ? EpilogueStep::Custom : EpilogueStep::Activation;

/// Two accumulators that are adjacent along Y.
template <class Config>
struct Pair {
  int mmaTile, index;  // In the registers.
  int x, y;            // In the tile.

  PTXKIT_DEVICE Pair(int consumer, int mmaTile, int index)
      : mmaTile(mmaTile),
        index(index),
        x(placeOfMmaTile<Config>(consumer, mmaTile) * 64 + threadIdx.x / 32 % 4 * 16 +
          index % 2 * 8 + threadIdx.x % 32 / 4),
        y(index / 2 * 8 + threadIdx.x % 4 * 2) {}

  PTXKIT_DEVICE Vector<2> from(const Accumulators<Config>& acc, bool isUp = false) const {
    const float* first = acc[mmaTile] + 2 * (index + (isUp ? kPairsPerMmaTile<Config> : 0));
    if constexpr (Config::kDeferStores && !Config::kHoldsRounded) {
      // Otherwise the epilogue is lifted out of the main loop, as it does not depend on it.
      return {{opaque(first[0]), opaque(first[1])}};
    } else {
      return {{first[0], first[1]}};
    }
  }
};

template <class Config, class Visit>
PTXKIT_DEVICE void forEachPair(int consumer, Visit visit) {
  constexpr bool kWholeMmaTiles = Config::kTileX == Config::kConsumers * Config::kMmaTiles * 64;
#pragma unroll
  for (int mmaTile = 0; mmaTile < Config::kMmaTiles; ++mmaTile) {
#pragma unroll
    for (int index = 0; index < kPairsPerMmaTile<Config>; ++index) {
      const Pair<Config> pair(consumer, mmaTile, index);
      // A tile may be shorter than its MMA tiles, whose other rows hold nonsense.
      if (kWholeMmaTiles || pair.x < Config::kTileX) visit(pair);
    }
  }
}

template <class Config>
PTXKIT_DEVICE void scaleAccumulators(Accumulators<Config>& acc, float scale) {
  if (scale == 1) return;
#pragma unroll
  for (auto& fragment : acc) {
#pragma unroll
    for (float& value : fragment) value *= scale;
  }
}

/// Applies the late steps of the epilogue.
template <class Config>
PTXKIT_DEVICE Vector<2> finishPair(const Params& params, const WorkTile<Config>& tile,
                                   const Accumulators<Config>& acc, Pair<Config> pair) {
  constexpr EpilogueStep kFirst = kFirstLateStep<Config>;
  Vector<2> vector = pair.from(acc);
  if constexpr (Config::kSwapAB) {
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      const Vector<1> one{{vector.values[i]}};
      vector.values[i] =
          applyEpilogue<Config, kFirst>(params, tile.position(pair.x, pair.y + i), one, one)
              .values[0];
    }
    return vector;
  } else {
    return applyEpilogue<Config, kFirst>(params, tile.position(pair.x, pair.y), vector,
                                         pair.from(acc, Config::kSwiGlu));
  }
}

}  // namespace ptxkit::sm90
