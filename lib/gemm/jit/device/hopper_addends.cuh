// What the epilogue adds to a tile, fetched early enough that no consumer waits for memory.
#pragma once

#include "hopper_fragments.cuh"
#include "hopper_pieces.cuh"

namespace ptxkit {

/// A tile's bias, asked for before its main loop. Along Y each warp holds one copy, spread over its
/// lanes.
class TileBias {
 public:
  INLINE TileBias(const Operands& operands, const Tile& tile, int consumer) {
    if constexpr (!kBias) return;
#pragma unroll
    for (int i = 0; i < kParts; ++i) {
      if constexpr (kSwapped) {
        held_[i] = fetchRun<kWidth>(operands.bias, 0, tile.x + Pair(consumer, i / 2, i % 2).x);
      } else {
        held_[i] = fetchRun<kWidth>(operands.bias, i / kPiecesPerSlab * kColumns,
                                    tile.y + i % kPiecesPerSlab * 64 + threadIdx.x % 32 * 2);
      }
    }
  }

  INLINE void addTo(TileSums& sums) const {
    if constexpr (!kBias) return;
#pragma unroll
    for (int group = 0; group < kTileY / 8; ++group) {
      const Run<kWidth> alongY = kSwapped ? Run<kWidth>{} : widen(fromLane(group));
#pragma unroll
      for (int slab = 0; slab < kSlabs; ++slab) {
#pragma unroll
        for (int i = 0; i < 4; ++i) {
          sums[slab][group * 4 + i] +=
              kSwapped ? widen(held_[slab * 2 + i / 2]).values[0] : alongY.values[i % kWidth];
        }
      }
    }
  }

 private:
  static constexpr int kWidth = kSwapped ? 1 : 2;
  static constexpr int kParts = kSwapped ? 2 * kSlabs : kHalves * kPiecesPerSlab;

  /// This thread's two columns in a group of eight.
  INLINE OutputRun<kWidth> fromLane(int group) const {
    const int half = group / (kOutputY / 8), inHalf = group % (kOutputY / 8);
    OutputRun<kWidth> run = held_[half * kPiecesPerSlab + inHalf / 8];
    u32 words[ceilDiv(sizeof run, 4)];
    memcpy(words, &run, sizeof run);
#pragma unroll
    for (u32& word : words) word = __shfl_sync(~0U, word, inHalf % 8 * 4 + threadIdx.x % 4);
    memcpy(&run, words, sizeof run);
    return run;
  }

  OutputRun<kWidth> held_[kParts];
};

/// C and the residual follow a tile's last step through the ring of stages, so they need no memory
/// or barriers of their own.
class RingMatrix {
 public:
  /// For the producer.
  INLINE static void load(const PieceMaps& maps, const Tile& tile, Slot& slot) {
#pragma unroll
    for (int first = 0; first < kPieces; first += kPiecesPerStage) {
      const int end = smaller(first + kPiecesPerStage, kPieces);
      int bytes = 0;
#pragma unroll
      for (int index = first; index < end; ++index) bytes += kConsumers * Piece(index).width * 128;
      slot.awaitEmpty();
      arriveExpectingBytes(slot.filled(), bytes);
#pragma unroll
      for (int index = first; index < end; ++index) {
#pragma unroll
        for (int consumer = 0; consumer < kConsumers; ++consumer) {
          const Position at = Piece(index).position(tile, consumer);
          loadBox(slot.data() + offsetOf(index, consumer), Piece(index).map(maps),
                  {at.column, at.row, at.batch}, slot.filled());
        }
      }
      slot.advance();
    }
  }

  /// Replaces each of the tile's sums by `combine(sum, up, element)`.
  template <class Combine>
  INLINE static void merge(TileSums& sums, Multiplier& multiplier, int consumer, Combine combine) {
#pragma unroll
    for (int first = 0; first < kPieces; first += kPiecesPerStage) {
      multiplier.readStage([&](u32 stage) {
#pragma unroll
        for (int index = first; index < smaller(first + kPiecesPerStage, kPieces); ++index) {
          mergePiece(sums, Piece(index), stage + offsetOf(index, consumer), combine);
        }
      });
    }
  }

 private:
  static constexpr int kPiecesPerStage = larger(1, kStageBytes / (kConsumers * kSlabBytes));

  INLINE static u32 offsetOf(int index, int consumer) {
    return (index % kPiecesPerStage * kConsumers + consumer) * kSlabBytes;
  }

  template <class Combine>
  INLINE static void mergePiece(TileSums& sums, Piece piece, u32 address, Combine combine) {
#pragma unroll
    for (int strip = 0; strip < kStripsPerPiece; ++strip) {
      if (piece.pairsIn(strip) == 0) break;
      u32 pairs[4];
      loadMatrices<kSwapped>(address + piece.laneOffset(strip), pairs, piece.pairsIn(strip) == 4);
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        if (i >= piece.pairsIn(strip)) break;
        const Run<2> run = unpackPair(pairs[i]);
        float* const pair = sums[piece.slab] + 2 * (piece.firstPairOf(strip) + i);
        const float* const up = pair + (kSwiGlu ? kOutputY / 2 : 0);
        pair[0] = combine(pair[0], up[0], run.values[0]);
        pair[1] = combine(pair[1], up[1], run.values[1]);
      }
    }
  }
};

/// Takes a tile's sums through the steps of the epilogue that come before kFirstLateStep.
INLINE void beginEpilogue(const Operands& operands, float scale, const TileBias& bias,
                          Multiplier& multiplier, int consumer, TileSums& sums) {
  scaleSums(sums, scale);
  bias.addTo(sums);
  if constexpr (!kLoadsMatrices) return;
  if (readsAddend(operands)) {
    RingMatrix::merge(sums, multiplier, consumer,
                      [&](float sum, float, float c) { return sum + operands.beta * c; });
  }
  if constexpr (kResidual) {
    RingMatrix::merge(sums, multiplier, consumer, [](float sum, float up, float residual) {
      return activate(sum, up) + residual;
    });
  }
}

}  // namespace ptxkit
