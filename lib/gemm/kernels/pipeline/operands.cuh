// What a stage holds, and the TMA loads that fill it: kBlocksPerStage blocks of k, each 128 bytes
// wide, with the tile's rows of X and then those of Y.
#pragma once

#include "gemm/kernels/pipeline/pipeline.cuh"
#include "gemm/kernels/ptx/tma.cuh"

namespace ptxkit {

/// Offsets within a stage.
template <class Config>
struct StageLayout {
  static constexpr int kBlockBytes = (Config::kTileX + Config::kTileY) * 128;

  __host__ __device__ static constexpr int x(int block) { return block * kBlockBytes; }
  __host__ __device__ static constexpr int y(int block) { return x(block) + Config::kTileX * 128; }
};

/// One operand's tile, which kSharers blocks need. Each loads a share and sends it to them all. The
/// tile's kParts parts lie kPartStride rows apart in the operand, as SwiGLU's gate and up do.
template <int kRows, int kParts, int kPartStride, int kSharers, int kBoxRows, bool kTransposed,
          bool kBatched>
struct TileLoader {
  static constexpr int kBoxes = larger(kParts, kSharers);

  /// What arrives for one block of k. A lone box may have fewer rows than kBoxRows.
  PTXKIT_DEVICE static int bytes(int boxRows) {
    return (kTransposed ? kRows : kBoxes * boxRows) * 128;
  }

  const ptx::TensorMap& map;
  int share;
  u16 sharers;

  PTXKIT_DEVICE static int sourceRow(int origin, int row) {
    constexpr int kPartRows = kRows / kParts;
    return kParts == 1 ? origin + row : origin + row % kPartRows + row / kPartRows * kPartStride;
  }

  PTXKIT_DEVICE void loadBox(u32 to, int3 at, u32 barrier) const {
    if constexpr (kSharers == 1) {
      ptx::tmaLoad(to, map, at, barrier);
    } else {
      ptx::tmaLoadMulticast(to, map, at, barrier, sharers);
    }
  }

  /// Only the first boxes, for a tile that reaches past the end of its group.
  PTXKIT_DEVICE void loadFirst(int boxes, u32 to, int origin, int k, u32 barrier) const {
#pragma unroll
    for (int turn = 0; turn < ceilDiv(kRows / kBoxRows, kSharers); ++turn) {
      const int box = turn * kSharers + share, row = box * kBoxRows;
      if (box < boxes) loadBox(to + row * 128, {k, origin + row, 0}, barrier);
    }
  }

  PTXKIT_DEVICE void load(u32 to, int origin, int k, int batch, u32 barrier) const {
    const int matrix = kBatched ? batch : 0;
    const auto loadRows = [&](int line, int3 at) { loadBox(to + line * 128, at, barrier); };
    if constexpr (kTransposed) {
      const int firstK = share * kBoxRows;
#pragma unroll
      for (int row = 0; row < kRows; row += 64) {
        loadRows(row + firstK, {sourceRow(origin, row), k + firstK, matrix});
      }
    } else {
#pragma unroll
      for (int box = 0; box < kBoxes; box += kSharers) {
        // Boxes are whole groups of eight rows, so the last may overlap the one before it.
        const int row = kBoxes == 1 ? 0 : min((box + share) * kBoxRows, kRows - kBoxRows);
        loadRows(row, {k, sourceRow(origin, row), matrix});
      }
    }
  }
};

/// Fills stages with X and Y.
template <class Config>
class OperandLoader {
 public:
  PTXKIT_DEVICE OperandLoader(const ptx::TensorMap& mapX, const ptx::TensorMap& mapY,
                              const Params& params)
      : params_(params), x_{mapX, rank_.y, 0}, y_{mapY, rank_.x, 0} {
    for (int y = 0; y < Config::kClusterY; ++y)
      x_.sharers |= 1 << Rank::of(rank_.x, y, rank_.split);
    for (int x = 0; x < Config::kClusterX; ++x)
      y_.sharers |= 1 << Rank::of(x, rank_.y, rank_.split);
  }

  PTXKIT_DEVICE void loadStep(const WorkTile<Config>& tile, int step,
                              PipelineState<Config> state) const {
    if constexpr (kGrouped<Config>) {
      loadGroupStep(tile, step, state);
    } else {
      loadDenseStep(tile, step, state);
    }
  }

 private:
  static constexpr int kBlocks = Config::kBlocksPerStage, kBlockK = 128 / Config::kInputBytes;

  PTXKIT_DEVICE void loadGroupStep(const WorkTile<Config>& tile, int step,
                                   PipelineState<Config> state) const {
    constexpr int kBoxA = Config::kSwapAB ? Config::kBoxRowsY : Config::kBoxRowsX;
    const int bytesB =
        Config::kSwapAB ? LoaderX::bytes(Config::kBoxRowsX) : LoaderY::bytes(Config::kBoxRowsY);
    const int boxes =
        u32(min(max(tile.rowEnd - tile.firstRow(), 0), kTileRows<Config>) + kBoxA - 1) / kBoxA;
    producerAcquire(state, (boxes * kBoxA * 128 + bytesB) * kBlocks);
#pragma unroll
    for (int block = 0; block < kBlocks; ++block) {
      const int k = (step * kBlocks + block) * kBlockK;
      const u32 x = state.data() + Layout::x(block), y = state.data() + Layout::y(block);
      if constexpr (Config::kSwapAB) {
        x_.load(x, tile.x, k, tile.group, state.fullBarrier());
        y_.loadFirst(boxes, y, tile.y, k, state.fullBarrier());
      } else {
        y_.load(y, tile.y, k, tile.group, state.fullBarrier());
        x_.loadFirst(boxes, x, tile.x, k, state.fullBarrier());
      }
    }
  }

  PTXKIT_DEVICE void loadDenseStep(const WorkTile<Config>& tile, int step,
                                   PipelineState<Config> state) const {
    const int rowsX = Config::kDynamicM && !Config::kSwapAB ? params_.boxRowsA : Config::kBoxRowsX;
    const int rowsY = Config::kDynamicM && Config::kSwapAB ? params_.boxRowsA : Config::kBoxRowsY;
    producerAcquire(state, (LoaderX::bytes(rowsX) + LoaderY::bytes(rowsY)) * kBlocks);
#pragma unroll
    for (int block = 0; block < kBlocks; ++block) {
      const int k = ((tile.firstStep + step) * kBlocks + block) * kBlockK;
      x_.load(state.data() + Layout::x(block), tile.x, k, tile.batch, state.fullBarrier());
      y_.load(state.data() + Layout::y(block), tile.y, k, tile.batch, state.fullBarrier());
    }
  }

  using Rank = ClusterRank<Config>;
  using Layout = StageLayout<Config>;
  using LoaderX = TileLoader<Config::kTileX, 1, 0, Config::kClusterY, Config::kBoxRowsX,
                             Config::kTransposedX, Config::kBatchedX>;
  using LoaderY = TileLoader<Config::kTileY, Config::kHalves, Config::kColumns, Config::kClusterX,
                             Config::kBoxRowsY, Config::kTransposedY, Config::kBatchedY>;

  const Params& params_;
  Rank rank_;
  LoaderX x_;
  LoaderY y_;
};

}  // namespace ptxkit
