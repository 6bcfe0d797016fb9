// A scale for each row of A and each row of B, asked for before a tile's main loop.
#pragma once

#include "gemm/kernels/sm90/accumulators.cuh"

namespace ptxkit::sm90 {

/// Along Y each warp holds one copy, spread over its lanes.
template <class Config>
class TileRowScales {
 public:
  PTXKIT_DEVICE TileRowScales(const Params& params, const WorkTile<Config>& tile, int consumer) {
    if constexpr (Config::kRowScaled) {
      const auto scaleAt = [&](Position at, bool ofA, int half) {
        return ofA ? rowScale<Config>(params, at.row)
                   : columnScale<Config>(params, tile.group * Config::kHalves + half, at.column);
      };
#pragma unroll
      for (int i = 0; i < 2 * Config::kMmaTiles; ++i) {
        const int x = Pair<Config>(consumer, i / 2, i % 2).x;
        x_[i] = scaleAt(tile.position(x, 0), !Config::kSwapAB, 0);
      }
#pragma unroll
      for (int i = 0; i < Config::kHalves * kAcross; ++i) {
#pragma unroll
        for (int j = 0; j < 2; ++j) {
          const int y = i % kAcross * 64 + threadIdx.x % 32 * 2 + j;
          y_[i][j] = scaleAt(tile.position(0, y), Config::kSwapAB, i / kAcross);
        }
      }
    }
  }

  PTXKIT_DEVICE void applyTo(Accumulators<Config>& acc) const {
    if constexpr (Config::kRowScaled) {
#pragma unroll
      for (int group = 0; group < Config::kTileY / 8; ++group) {
        const int half = group / (Config::kOutputY / 8), inHalf = group % (Config::kOutputY / 8);
#pragma unroll
        for (int j = 0; j < 2; ++j) {
          const float alongY = __shfl_sync(~0U, y_[half * kAcross + inHalf / 8][j],
                                           inHalf % 8 * 4 + threadIdx.x % 4);
#pragma unroll
          for (int i = 0; i < 2 * Config::kMmaTiles; ++i) {
            float& value = acc[i / 2][group * 4 + i % 2 * 2 + j];
            value = value * x_[i] * alongY;
          }
        }
      }
    }
  }

 private:
  static constexpr int kAcross = ceilDiv(Config::kOutputY, 64);

  float x_[2 * Config::kMmaTiles], y_[Config::kHalves * kAcross][2];
};

}  // namespace ptxkit::sm90
