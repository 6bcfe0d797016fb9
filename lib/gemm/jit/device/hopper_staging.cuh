// The way out for large tiles of 16-bit results: through shared memory, in pieces of 64 by 64.
#pragma once

#include "hopper_fragments.cuh"

namespace ptxkit {

/// A finished tile, rounded and held in half the registers of its sums. It can wait there and leave
/// piece by piece while the tensor cores work on the next tile.
class StagedTile {
 public:
  static constexpr int kPiecesPerSlab = ceilDiv(kOutputY, 64);
  static constexpr int kPieces = kSlabs * kPiecesPerSlab;

  INLINE StagedTile(const Operands& operands, const TensorMap& map, int consumer)
      : operands_(operands), map_(map), consumer_(consumer) {}

  INLINE void take(const Tile& tile, const TileSums& sums) {
    tile_ = tile;
    forEachPair(consumer_, [&](Pair pair) {
      const Run<2> run = finishPair(operands_, tile, sums, pair);
      pairs_[pair.slab][pair.index] = packPair(run.values[0], run.values[1]);
    });
  }

  /// Sends a piece through this warpgroup's own buffers.
  INLINE void send(int piece) const {
    constexpr int kBuffers = larger(kStagingBuffers, 1);
    if (kBulkStore && isLeader()) {
      piece == 0 ? waitForStoreReads<0>() : waitForStoreReads<kBuffers - 1>();
    }
    syncWarpgroup();
    sendThrough(kStagingOffset + (consumer_ * kBuffers + piece % kBuffers) * kSlabBytes, piece);
  }

  /// After the last tile the stages are free, so no piece waits for another's buffer.
  INLINE void sendAllThroughStages() const {
    syncThreads(1, kConsumerThreads);
#pragma unroll
    for (int piece = 0; piece < kPieces; ++piece) {
      sendThrough((consumer_ * kPieces + piece) * kSlabBytes, piece);
    }
    if (kBulkStore && isLeader()) waitForStoreReads<0>();
  }

 private:
  // A piece is made of boxes of 64 along X by kBoxY along Y, laid out as rows of D.
  static constexpr int kBoxRows = kSwapped ? kBoxY : 64;
  static constexpr int kBoxColumns = kSwapped ? 64 : kBoxY;
  static constexpr int kBoxBytes = 64 * kBoxY * 2;

  INLINE static bool isLeader() { return threadIdx.x % 128 == 0; }
  INLINE void syncWarpgroup() const { syncThreads(2 + consumer_, 128); }

  /// The offset in a box under the swizzle that is as wide as its rows.
  INLINE static u32 swizzled(u32 row, u32 column) {
    const u32 offset = (row * kBoxColumns + column) * 2;
    return offset ^ (offset / 128 % (kBoxColumns / 8) * 16);
  }

  INLINE void sendThrough(u32 buffer, int piece) const {
    const int slab = piece / kPiecesPerSlab, firstY = piece % kPiecesPerSlab * 64;
    const int width = smaller(64, kOutputY - firstY);
    const int warp = threadIdx.x / 32 % 4, lane = threadIdx.x % 32;
    const int matrixX = warp * 16 + lane / 8 % 2 * 8;
#pragma unroll
    for (int y = 0; y < 64; y += 16) {
      if (y >= width) break;
      const int matrixY = y % kBoxY + lane / 16 * 8;
      const u32 inBox =
          kSwapped ? swizzled(matrixY + lane % 8, matrixX) : swizzled(matrixX + lane % 8, matrixY);
      storeMatrices<kSwapped>(sharedBase() + buffer + y / kBoxY * kBoxBytes + inBox,
                              pairs_[slab] + (firstY + y) / 4);
    }
    if (kBulkStore) fenceForCopyEngine();
    syncWarpgroup();
    if (kBulkStore && !isLeader()) return;
#pragma unroll
    for (int y = 0; y < 64; y += kBoxY) {
      if (y >= width) break;
      const Position at = tile_.position((consumer_ * kSlabs + slab) * 64, firstY + y);
      const u32 box = buffer + y / kBoxY * kBoxBytes;
      kBulkStore ? storeBox(map_, {at.column, at.row, at.batch}, sharedBase() + box)
                 : copyBox(at, box);
    }
    if (kBulkStore) commitStores();
  }

  /// For rows that the copy engine cannot address: adjacent threads write adjacent elements.
  INLINE void copyBox(Position at, u32 box) const {
    constexpr int kRowsAtOnce = 128 / kBoxColumns;
    const int column = threadIdx.x % kBoxColumns, firstRow = threadIdx.x % 128 / kBoxColumns;
    if (at.column + column >= kColumns) return;
    u16* to = static_cast<u16*>(operands_.d) + rowStart(at) + firstRow * kLdd + at.column + column;
#pragma unroll 8
    for (int row = 0; row < kBoxRows; row += kRowsAtOnce) {
      const u16 bits =
          *reinterpret_cast<const u16*>(shared + box + swizzled(firstRow + row, column));
      if (at.row + firstRow + row < kM) to[row * kLdd] = bits;
    }
  }

  const Operands& operands_;
  const TensorMap& map_;
  int consumer_;
  Tile tile_;
  u32 pairs_[kSlabs][kOutputY / 4];
};

}  // namespace ptxkit
