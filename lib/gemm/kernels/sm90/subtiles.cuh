// A tile of 16-bit elements passes through shared memory in subtiles of 64 by 64, and between there
// and the registers in strips that are 16 wide along Y.
#pragma once

#include "gemm/kernels/ptx/tma.cuh"
#include "gemm/kernels/sm90/mainloop.cuh"

namespace ptxkit::sm90 {

/// Maps of a matrix like D for whole subtiles, and for the narrower one that ends a tile along Y.
template <class Config>
struct SubtileMaps {
  ptx::TensorMap whole, rest;

  PTXKIT_DEVICE void prefetch() const {
    if (Config::kOutputY >= 64) ptx::prefetchTensorMap(whole);
    if (Config::kOutputY % 64 != 0) ptx::prefetchTensorMap(rest);
  }
};

/// D's maps, then C's and the residual's if they come through the stages.
template <class Config>
struct EpilogueMaps {
  static constexpr int kAddends = Config::kTmaAddends ? Config::kAddend + Config::kResidual : 0;

  SubtileMaps<Config> of[1 + kAddends];

  PTXKIT_DEVICE const SubtileMaps<Config>& d() const { return of[0]; }
  PTXKIT_DEVICE const SubtileMaps<Config>& c() const { return of[kAddends > 0 && Config::kAddend]; }
  PTXKIT_DEVICE const SubtileMaps<Config>& residual() const { return of[kAddends]; }
};

template <class Config>
constexpr int kSubtilesPerMmaTile = ceilDiv(Config::kOutputY, 64);
/// For each consumer.
template <class Config>
constexpr int kSubtiles = Config::kMmaTiles * kSubtilesPerMmaTile<Config>;
constexpr int kStripsPerSubtile = 4;

template <class Config>
struct Subtile {
  int mmaTile, firstY, width;

  PTXKIT_DEVICE explicit Subtile(int index)
      : mmaTile(index / kSubtilesPerMmaTile<Config>),
        firstY(index % kSubtilesPerMmaTile<Config> * 64),
        width(smaller(64, Config::kOutputY - firstY)) {}

  PTXKIT_DEVICE Position position(const WorkTile<Config>& tile, int consumer) const {
    return tile.position(placeOfMmaTile<Config>(consumer, mmaTile) * 64, firstY);
  }
  PTXKIT_DEVICE const ptx::TensorMap& map(const SubtileMaps<Config>& maps) const {
    return width == 64 ? maps.whole : maps.rest;
  }
  PTXKIT_DEVICE int rows() const { return Config::kSwapAB ? width : 64; }
  PTXKIT_DEVICE int columns() const { return Config::kSwapAB ? 64 : width; }

  /// A subtile lies as rows of D, swizzled if their length is a power of two.
  PTXKIT_DEVICE u32 offsetOf(u32 row, u32 column) const {
    const u32 length = columns(), offset = (row * length + column) * 2;
    return (length & (length - 1)) != 0 ? offset : offset ^ (offset / 128 % (length / 8) * 16);
  }

  /// How many pairs each thread has in a strip: 4, or fewer at the end of a tile.
  PTXKIT_DEVICE int pairsIn(int strip) const {
    return smaller(4, larger(0, width / 4 - strip * 4));
  }
  PTXKIT_DEVICE int firstPairOf(int strip) const { return firstY / 4 + strip * 4; }

  /// The row of an 8x8 matrix that this lane names to ldmatrix and stmatrix.
  PTXKIT_DEVICE u32 laneOffset(int strip) const {
    const int lane = threadIdx.x % 32;
    const int x = threadIdx.x / 32 % 4 * 16 + lane / 8 % 2 * 8, y = strip * 16 + lane / 16 * 8;
    return Config::kSwapAB ? offsetOf(y + lane % 8, x) : offsetOf(x + lane % 8, y);
  }
};

}  // namespace ptxkit::sm90
