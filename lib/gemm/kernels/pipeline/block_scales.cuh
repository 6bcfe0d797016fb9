// FP8's block scales: one for each row of A and each 128 rows of B, in every block of k. A warp of
// their own copies them beside each stage. TMA would need every tile to start at a multiple of four
// rows, and a group starts anywhere.
#pragma once

#include "gemm/kernels/pipeline/pipeline.cuh"

namespace ptxkit {

/// A tile may lie across B's blocks, so it is cut into segments that do not. Shared memory has a
/// scale for each segment of X, and then for each of Y.
template <class Config>
struct ScaleLayout {
  static constexpr int kSegmentX = Config::kSwapAB ? Config::kScaleSegment : 1;
  static constexpr int kSegmentY = Config::kSwapAB ? 1 : Config::kScaleSegment;

  PTXKIT_DEVICE static u32 x(PipelineState<Config> state, int block) {
    return ptx::sharedBase() + Config::kScaleOffset +
           (state.stage * Config::kBlocksPerStage + block) * Config::kScaleBytes;
  }
  PTXKIT_DEVICE static u32 y(PipelineState<Config> state, int block) {
    return x(state, block) + Config::kScaleBytesX;
  }
};

/// For each lane of a warp, and one tile.
template <class Config>
class ScaleLoader {
 public:
  PTXKIT_DEVICE ScaleLoader(const Params& params, const WorkTile<Config>& tile)
      : params_(params), firstStep_(tile.firstStep) {
    const int row = tile.firstRow() + lane();
    rows_ = min(tile.endOfRows(params) - row, kTileRows<Config> - lane());
    a_ = params.scaleA + row;
    if constexpr (Config::kMaskedGroups) {
      a_ += tile.group *
            (i64{kBlocksOfK} * params.scalePitchA - TileScheduler<Config>::capacity(params));
    }
    a_ = opaque(a_);
#pragma unroll
    for (int turn = 0; turn < kTurnsB; ++turn) {
      blocksB_[turn] = opaque(tile.group * ceilDiv(Config::kN, 128) +
                              blockOfB(tile.firstColumn(), turn * 32 + lane()));
    }
  }

  PTXKIT_DEVICE void loadStep(int step, PipelineState<Config> state) const {
    waitUntilEmpty(state);
#pragma unroll
    for (int block = 0; block < Config::kBlocksPerStage; ++block) {
      // Past the end of k the operands are zeros, whose scale must only be a number.
      const int k = min((firstStep_ + step) * Config::kBlocksPerStage + block, kBlocksOfK - 1);
      const u32 x = Layout::x(state, block) + 4 * lane(), y = Layout::y(state, block) + 4 * lane();
      const float* const a = opaque(a_ + i64{k} * params_.scalePitchA);
#pragma unroll
      for (int row = 0; row < kTileRows<Config>; row += 32) {
        if (row < rows_) ptx::cpAsync((Config::kSwapAB ? y : x) + 4 * row, a + row);
      }
#pragma unroll
      for (int turn = 0; turn < kTurnsB; ++turn) {
        const float* const b = params_.scaleB + k + i64{blocksB_[turn]} * params_.scalePitchB;
        if (turn * 32 + lane() < kSegmentsB)
          ptx::cpAsync((Config::kSwapAB ? x : y) + 128 * turn, b);
      }
    }
    ptx::cpAsyncArrive(state.fullBarrier());
  }

  /// For a stage that holds something other than operands.
  PTXKIT_DEVICE static void skipStep(PipelineState<Config> state) {
    waitUntilEmpty(state);
    ptx::mbarrierArrive(state.fullBarrier());
  }

 private:
  using Layout = ScaleLayout<Config>;
  static constexpr int kBlocksOfK = ceilDiv(Config::kK, 128);
  static constexpr int kTileB = Config::kSwapAB ? Config::kTileX : Config::kTileY;
  static constexpr int kSegmentsB = kTileB / Config::kScaleSegment,
                       kTurnsB = ceilDiv(kSegmentsB, 32);

  PTXKIT_DEVICE static int lane() { return threadIdx.x % 32; }

  PTXKIT_DEVICE static int blockOfB(int firstColumn, u32 segment) {
    constexpr u32 kHalf = kTileB / Config::kHalves;
    const u32 offset = segment * Config::kScaleSegment;
    const u32 column = min(firstColumn + offset % kHalf, u32{Config::kColumns - 1});
    return (column + (Config::kSwiGlu ? offset / kHalf * Config::kColumns : 0)) / 128;
  }

  const Params& params_;
  const float* a_;
  /// The rows of B's scales that this lane copies from.
  int blocksB_[kTurnsB];
  int firstStep_;
  /// How many of the tile's rows there are from this lane's first one on.
  int rows_;
};

/// What one thread multiplies an MMA tile's results by, for one block of k.
template <class Config>
class FragmentScales {
 public:
  /// `x` is the thread's first row in the tile, and its other one is 8 further.
  PTXKIT_DEVICE FragmentScales(PipelineState<Config> state, int block, u32 x) {
    const u32 alongX = Layout::x(state, block), alongY = Layout::y(state, block);
    x_[0] = ptx::loadShared(alongX + x / Layout::kSegmentX * 4);
    x_[1] =
        Layout::kSegmentX >= 16 ? x_[0] : ptx::loadShared(alongX + (x + 8) / Layout::kSegmentX * 4);
#pragma unroll
    for (int i = 0; i < kAlongY; i += kEachColumn ? 2 : 1) {
      if constexpr (kEachColumn) {
        const float2 pair = ptx::loadSharedPair(alongY + (i * 4 + threadIdx.x % 4 * 2) * 4);
        y_[i] = pair.x;
        y_[i + 1] = pair.y;
      } else {
        y_[i] = ptx::loadShared(alongY + i * 4);
      }
    }
  }

  /// For the thread's accumulator of that number.
  PTXKIT_DEVICE float operator[](int i) const {
    return x_[i / 2 % 2] * y_[kEachColumn ? i / 4 * 2 + i % 2 : i / 4 * 8 / Layout::kSegmentY];
  }

 private:
  using Layout = ScaleLayout<Config>;
  static constexpr bool kEachColumn = Layout::kSegmentY == 1;
  static constexpr int kAlongY = Config::kTileY / (kEachColumn ? 4 : Layout::kSegmentY);

  float x_[2], y_[kAlongY];
};

}  // namespace ptxkit
