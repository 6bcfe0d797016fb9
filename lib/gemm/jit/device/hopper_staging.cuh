// The way out for large tiles of 16-bit results: through shared memory, in pieces of 64 by 64.
#pragma once

#include "hopper_fragments.cuh"

namespace ptxkit {

/// Maps of D for whole pieces, and for the narrower one that ends a tile along Y.
struct OutputMaps {
  TensorMap whole, rest;
};

/// A tile whose sums are complete. It can wait in registers and leave piece by piece while the
/// tensor cores work on the next. With kHoldsRounded it waits finished and rounded, in half the
/// registers; otherwise its epilogue waits too.
class StagedTile {
 public:
  static constexpr int kPiecesPerSlab = ceilDiv(kOutputY, 64);
  static constexpr int kPieces = kSlabs * kPiecesPerSlab;
  static constexpr int kStripsPerPiece = 4;
  /// Fill each strip, send the piece, and rest while its buffer is read.
  static constexpr int kChoresPerPiece = kStripsPerPiece + 2;
  static constexpr int kChores = kPieces * kChoresPerPiece - 1;

  INLINE StagedTile(const Operands& operands, const OutputMaps& maps, int consumer)
      : operands_(operands), maps_(maps), consumer_(consumer) {}

  INLINE void take(const Tile& tile, const TileSums& sums) {
#pragma unroll
    for (int slab = 0; slab < kSlabs; ++slab) {
#pragma unroll
      for (int i = 0; i < (kHoldsRounded ? kPairsPerSlab : kTileY / 2); ++i) {
        if constexpr (kHoldsRounded) {
          rounded_[slab][i] = finishAndRound(tile, sums, slab, i);
        } else {
          sums_[slab][i] = sums[slab][i];
        }
      }
    }
  }

  /// Does one of the kChores that send the tile through this warpgroup's own buffers. Its place is
  /// worked out afresh: ptxas 13.0 can confuse a place kept from a loop's last turn with this
  /// one's.
  INLINE void doChore(int job, int chore) const {
    constexpr int kBuffers = larger(kStagingBuffers, 1);
    const int piece = chore / kChoresPerPiece, phase = chore % kChoresPerPiece;
    const u32 buffer = kStagingOffset + (consumer_ * kBuffers + piece % kBuffers) * kSlabBytes;
    const Tile tile = tileOf(opaque(job));
    if (phase == 0) {
      if (kBulkStore && isLeadingWarp() && electOne()) {
        piece == 0 ? waitForStoreReads<0>() : waitForStoreReads<kBuffers - 1>();
      }
      syncWarpgroup();
    }
    if (phase < kStripsPerPiece) fillStrip(tile, buffer, piece, phase);
    if (phase == kStripsPerPiece) send(tile, buffer, piece);
  }

  /// After the last tile the stages are free, so no piece waits for another's buffer.
  INLINE void sendAllThroughStages(const Tile& tile) const {
    if constexpr (kConsumers > 1)
      syncThreads(1, kConsumerThreads);
    else
      syncWarpgroup();
#pragma unroll
    for (int piece = 0; piece < kPieces; ++piece) {
      const u32 buffer = (consumer_ * kPieces + piece) * kSlabBytes;
#pragma unroll
      for (int strip = 0; strip < kStripsPerPiece; ++strip) fillStrip(tile, buffer, piece, strip);
      send(tile, buffer, piece);
    }
    if (kBulkStore && isLeadingWarp() && electOne()) waitForStoreReads<0>();
  }

 private:
  INLINE static bool isLeadingWarp() { return warpNumber() % 4 == 0; }
  INLINE void syncWarpgroup() const { syncThreads(2 + consumer_, 128); }

  INLINE u32 finishAndRound(const Tile& tile, const TileSums& sums, int slab, int index) const {
    const Run<2> run = finishPair(operands_, tile, sums, Pair(consumer_, slab, index));
    return packPair(run.values[0], run.values[1]);
  }

  /// A piece lies as rows of D, swizzled if their length is a power of two.
  INLINE static u32 offsetInPiece(u32 columns, u32 row, u32 column) {
    const u32 offset = (row * columns + column) * 2;
    return (columns & (columns - 1)) != 0 ? offset : offset ^ (offset / 128 % (columns / 8) * 16);
  }

  INLINE static int firstY(int piece) { return piece % kPiecesPerSlab * 64; }
  INLINE static int widthOf(int piece) { return smaller(64, kOutputY - firstY(piece)); }

  /// A strip is 16 wide along Y, or 8 at the end of a tile.
  INLINE void fillStrip(const Tile& tile, u32 buffer, int piece, int strip) const {
    const int slab = piece / kPiecesPerSlab, y = strip * 16, width = widthOf(piece);
    if (y >= width) return;
    const bool isWhole = y + 16 <= width;
    u32 pairs[4] = {};
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if (i >= 2 && !isWhole) break;
      const int index = (firstY(piece) + y) / 4 + i;
      pairs[i] = kHoldsRounded ? rounded_[slab][index] : finishAndRound(tile, sums_, slab, index);
    }
    const int lane = threadIdx.x % 32;
    const int matrixX = threadIdx.x / 32 % 4 * 16 + lane / 8 % 2 * 8, matrixY = y + lane / 16 * 8;
    const u32 offset = kSwapped ? offsetInPiece(64, matrixY + lane % 8, matrixX)
                                : offsetInPiece(width, matrixX + lane % 8, matrixY);
    storeMatrices<kSwapped>(sharedBase() + buffer + offset, pairs, isWhole);
  }

  INLINE void send(const Tile& tile, u32 buffer, int piece) const {
    if (kBulkStore) fenceForCopyEngine();
    syncWarpgroup();
    const int width = widthOf(piece);
    const Position at =
        tile.position((consumer_ * kSlabs + piece / kPiecesPerSlab) * 64, firstY(piece));
    if constexpr (!kBulkStore) {
      copyPiece(at, buffer, kSwapped ? width : 64, kSwapped ? 64 : width);
    } else if (isLeadingWarp() && electOne()) {
      storeBox(width == 64 ? maps_.whole : maps_.rest, {at.column, at.row, at.batch},
               sharedBase() + buffer);
      commitStores();
    }
  }

  /// For rows that the copy engine cannot address: adjacent threads write adjacent elements.
  INLINE void copyPiece(Position at, u32 buffer, int rows, int columns) const {
    const int column = threadIdx.x % 64, firstRow = threadIdx.x / 64 % 2;
    if (column >= columns || at.column + column >= kColumns) return;
    u16* to = static_cast<u16*>(operands_.d) + rowStart(at) + firstRow * kLdd + at.column + column;
#pragma unroll 8
    for (int row = 0; row < rows; row += 2) {
      const u32 offset = offsetInPiece(columns, firstRow + row, column);
      const u16 bits = *reinterpret_cast<const u16*>(shared + buffer + offset);
      if (at.row + firstRow + row < kM) to[row * kLdd] = bits;
    }
  }

  const Operands& operands_;
  const OutputMaps& maps_;
  int consumer_;
  TileSums sums_;
  u32 rounded_[kSlabs][kPairsPerSlab];
};

}  // namespace ptxkit
