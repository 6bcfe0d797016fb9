// A tile passes through shared memory in subtiles that are 64 long along X and 128 bytes along Y,
// and between there and the registers in strips, four to a subtile. Tiles of fp32 are not swapped.
#pragma once

#include "gemm/kernels/epilogue/output.cuh"
#include "gemm/kernels/ptx/tma.cuh"
#include "gemm/kernels/sm90/mainloop.cuh"

namespace ptxkit::sm90 {

template <class Config>
constexpr int kSubtileY = 128 / sizeof(Element<Config::kOutput>);

/// Maps of a matrix like D for whole subtiles, and for the narrower one that ends a tile along Y.
template <class Config>
struct SubtileMaps {
  ptx::TensorMap whole, rest;

  PTXKIT_DEVICE void prefetch() const {
    if (Config::kOutputY >= kSubtileY<Config>) ptx::prefetchTensorMap(whole);
    if (Config::kOutputY % kSubtileY<Config> != 0) ptx::prefetchTensorMap(rest);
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
constexpr int kSubtilesPerMmaTile = ceilDiv(Config::kOutputY, kSubtileY<Config>);
/// For each consumer.
template <class Config>
constexpr int kSubtiles = Config::kMmaTiles * kSubtilesPerMmaTile<Config>;
constexpr int kStripsPerSubtile = 4;

/// A thread's share of a strip.
struct Strip {
  u32 words[4];
};

template <class Config>
struct Subtile {
  static constexpr int kElementBytes = sizeof(Element<Config::kOutput>);
  static constexpr int kPairsPerStrip = 4 / kWordsPerPair<Config::kOutput>;
  static_assert(kElementBytes == 2 || !Config::kSwapAB);

  int mmaTile, firstY, width;

  PTXKIT_DEVICE explicit Subtile(int index)
      : mmaTile(index / kSubtilesPerMmaTile<Config>),
        firstY(index % kSubtilesPerMmaTile<Config> * kSubtileY<Config>),
        width(smaller(kSubtileY<Config>, Config::kOutputY - firstY)) {}

  PTXKIT_DEVICE Position position(const WorkTile<Config>& tile, int consumer) const {
    return tile.position(placeOfMmaTile<Config>(consumer, mmaTile) * 64, firstY);
  }
  PTXKIT_DEVICE const ptx::TensorMap& map(const SubtileMaps<Config>& maps) const {
    return width == kSubtileY<Config> ? maps.whole : maps.rest;
  }
  PTXKIT_DEVICE int rows() const { return Config::kSwapAB ? width : 64; }
  PTXKIT_DEVICE int columns() const { return Config::kSwapAB ? 64 : width; }
  PTXKIT_DEVICE int bytes() const { return 64 * width * kElementBytes; }

  /// A subtile lies as rows of D, swizzled if their length is a power of two.
  PTXKIT_DEVICE u32 offsetOf(u32 row, u32 column) const {
    const u32 length = columns(), offset = (row * length + column) * kElementBytes;
    if ((length & (length - 1)) != 0) return offset;
    return offset ^ (offset / 128 % (length * kElementBytes / 16) * 16);
  }

  /// How many pairs each thread has in a strip, which is fewer at the end of a tile.
  PTXKIT_DEVICE int pairsIn(int strip) const {
    return smaller(kPairsPerStrip, larger(0, width / 4 - strip * kPairsPerStrip));
  }
  PTXKIT_DEVICE int firstPairOf(int strip) const { return firstY / 4 + strip * kPairsPerStrip; }

  PTXKIT_DEVICE Strip read(u32 address, int strip) const {
    Strip loaded;
    if constexpr (kElementBytes == 2) {
      ptx::ldmatrix<Config::kSwapAB>(address + laneOffset(strip), loaded.words,
                                     pairsIn(strip) == 4);
    } else {
#pragma unroll
      for (int i = 0; i < 2; ++i) {
        const float2 pair = ptx::loadSharedPair(address + pairOffset(strip, i));
        packPair<Config::kOutput>({{pair.x, pair.y}}, loaded.words, i);
      }
    }
    return loaded;
  }

  PTXKIT_DEVICE void write(u32 address, int strip, const Strip& values) const {
    if constexpr (kElementBytes == 2) {
      ptx::stmatrix<Config::kSwapAB>(address + laneOffset(strip), values.words,
                                     pairsIn(strip) == 4);
    } else {
#pragma unroll
      for (int i = 0; i < 2; ++i)
        ptx::storeSharedPair(address + pairOffset(strip, i), values.words + 2 * i);
    }
  }

  /// The row of an 8x8 matrix that this lane names to ldmatrix and stmatrix.
  PTXKIT_DEVICE u32 laneOffset(int strip) const {
    const int lane = threadIdx.x % 32;
    const int x = threadIdx.x / 32 % 4 * 16 + lane / 8 % 2 * 8, y = strip * 16 + lane / 16 * 8;
    return Config::kSwapAB ? offsetOf(y + lane % 8, x) : offsetOf(x + lane % 8, y);
  }

 private:
  PTXKIT_DEVICE u32 pairOffset(int strip, int pair) const {
    return offsetOf(rowInMmaTile() + 8 * pair, strip * 8 + threadIdx.x % 4 * 2);
  }
};

}  // namespace ptxkit::sm90
