// The way out for large tiles of 16-bit results: through shared memory, piece by piece.
#pragma once

#include "hopper_fragments.cuh"
#include "hopper_pieces.cuh"

namespace ptxkit {

/// A tile whose sums are complete. It can wait in registers and leave piece by piece while the
/// tensor cores work on the next. With kHoldsRounded it waits finished and rounded, in half the
/// registers; otherwise its epilogue waits too.
class StagedTile {
 public:
  /// Fill each strip, send the piece, and rest while its buffer is read.
  static constexpr int kChoresPerPiece = kStripsPerPiece + 2;
  static constexpr int kChores = kPieces * kChoresPerPiece - 1;

  INLINE StagedTile(const Operands& operands, const PieceMaps& maps, int consumer)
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

  /// Does some of the kChores that send the tile through this warpgroup's own buffers. Its place is
  /// worked out afresh: ptxas 13.0 can confuse a place kept from a loop's last turn with this
  /// one's.
  template <int kChore, int kEnd>
  INLINE void doChores(int job) const {
    constexpr int kBuffers = larger(kStagingBuffers, 1);
    constexpr int kPiece = kChore / kChoresPerPiece, kPhase = kChore % kChoresPerPiece;
    const u32 buffer = kStagingOffset + (consumer_ * kBuffers + kPiece % kBuffers) * kSlabBytes;
    const Tile tile = tileOf(opaque(job));
    if constexpr (kPhase == 0) {
      constexpr int kBusyBuffers = kPiece == 0 ? 0 : kBuffers - 1;
      if (kBulkStore && isLeadingWarp() && electOne()) waitForStoreReads<kBusyBuffers>();
      syncWarpgroup();
    }
    if constexpr (kPhase < kStripsPerPiece) fillStrip(tile, buffer, Piece(kPiece), kPhase);
    if constexpr (kPhase == kStripsPerPiece) send(tile, buffer, Piece(kPiece));
    if constexpr (kChore + 1 < kEnd) doChores<kChore + 1, kEnd>(job);
  }

  /// After the last tile nothing more is loaded, so the pieces take the stages from `oldest` on, as
  /// these come free.
  INLINE void sendAllThroughStages(const Tile& tile, Slot oldest) const {
    constexpr u32 kPiecesPerStage = larger(1, kStageBytes / kSlabBytes);
    static_assert(!kStaged || kConsumers * kPieces <= kStages * kPiecesPerStage);
#pragma unroll
    for (int piece = 0; piece < kPieces; ++piece) {
      const u32 index = consumer_ * kPieces + piece, inStage = index % kPiecesPerStage;
      const Slot slot = oldest.after(index / kPiecesPerStage);
      if (piece == 0 || inStage == 0) slot.awaitEmpty();
      const u32 buffer = slot.stage * kStageBytes + inStage * kSlabBytes;
#pragma unroll
      for (int strip = 0; strip < kStripsPerPiece; ++strip)
        fillStrip(tile, buffer, Piece(piece), strip);
      send(tile, buffer, Piece(piece));
    }
    if (kBulkStore && isLeadingWarp() && electOne()) waitForStoreReads<0>();
  }

 private:
  INLINE static bool isLeadingWarp() { return warpNumber() % 4 == 0; }
  INLINE void syncWarpgroup() const { syncThreads(kFirstWarpgroupBarrier + consumer_, 128); }

  INLINE u32 finishAndRound(const Tile& tile, const TileSums& sums, int slab, int index) const {
    const Run<2> run = finishPair(operands_, tile, sums, Pair(consumer_, slab, index));
    return packPair(run.values[0], run.values[1]);
  }

  INLINE void fillStrip(const Tile& tile, u32 buffer, Piece piece, int strip) const {
    if (piece.pairsIn(strip) == 0) return;
    u32 pairs[4] = {};
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if (i >= piece.pairsIn(strip)) break;
      const int index = piece.firstPairOf(strip) + i;
      pairs[i] = kHoldsRounded ? rounded_[piece.slab][index]
                               : finishAndRound(tile, sums_, piece.slab, index);
    }
    storeMatrices<kSwapped>(sharedBase() + buffer + piece.laneOffset(strip), pairs,
                            piece.pairsIn(strip) == 4);
  }

  INLINE void send(const Tile& tile, u32 buffer, Piece piece) const {
    if (kBulkStore) fenceForCopyEngine();
    syncWarpgroup();
    const Position at = piece.position(tile, consumer_);
    if constexpr (!kBulkStore) {
      copyPiece(at, buffer, piece);
    } else if (isLeadingWarp() && electOne()) {
      storeBox(piece.map(maps_), {at.column, at.row, at.batch}, sharedBase() + buffer);
      commitStores();
    }
  }

  /// For rows that the copy engine cannot address: adjacent threads write adjacent elements.
  INLINE void copyPiece(Position at, u32 buffer, Piece piece) const {
    const int column = threadIdx.x % 64, firstRow = threadIdx.x / 64 % 2;
    if (column >= piece.columns() || at.column + column >= kColumns) return;
    u16* to = static_cast<u16*>(operands_.d) + rowStart(at) + firstRow * kLdd + at.column + column;
#pragma unroll 8
    for (int row = 0; row < piece.rows(); row += 2) {
      const u32 offset = piece.offsetOf(firstRow + row, column);
      const u16 bits = *reinterpret_cast<const u16*>(shared + buffer + offset);
      if (at.row + firstRow + row < kM) to[row * kLdd] = bits;
    }
  }

  const Operands& operands_;
  const PieceMaps& maps_;
  int consumer_;
  TileSums sums_;
  u32 rounded_[kSlabs][kPairsPerSlab];
};

}  // namespace ptxkit
