// The producer: one thread that keeps the ring of stages full.
#pragma once

#include "hopper_addends.cuh"

namespace ptxkit {

/// One operand's tile, which kSharers blocks need. Each loads a share and sends it to them all.
template <int kRows, int kParts, int kSharers, int kBoxRows, bool kTransposed, bool kBatched>
struct OperandLoader {
  static constexpr int kBoxes = larger(kParts, kSharers);
  /// What arrives for one block of k.
  static constexpr int kBytes = (kTransposed ? kRows : kBoxes * kBoxRows) * 128;

  const TensorMap& map;
  int share;
  u16 sharers;

  INLINE static int sourceRow(int origin, int row) {
    constexpr int kPartRows = kRows / kParts;
    return kParts == 1 ? origin + row : origin + row % kPartRows + row / kPartRows * kColumns;
  }

  INLINE void load(u32 to, int origin, int k, int batch, u32 barrier) const {
    const int matrix = kBatched ? batch : 0;
    const auto loadRows = [&](int line, int3 at) {
      if constexpr (kSharers == 1) {
        loadBox(to + line * 128, map, at, barrier);
      } else {
        multicastBox(to + line * 128, map, at, barrier, sharers);
      }
    };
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

using LoaderX = OperandLoader<kTileX, 1, kClusterY, kBoxRowsX, kTransposedX, kBatchedX>;
using LoaderY = OperandLoader<kTileY, kHalves, kClusterX, kBoxRowsY, kTransposedY, kBatchedY>;

/// A signal to a block that has ended is a fault, so the producer stays until the last has landed.
INLINE void awaitLastReleases(Slot slot) {
#pragma unroll 1
  for (int stage = 0; stage < kStages; ++stage, slot.advance()) {
    slot.awaitEmpty();
  }
}

INLINE void produce(const TensorMap& mapX, const TensorMap& mapY, const MatrixMaps& maps,
                    const Operands& operands, Tile tile) {
  const Rank rank;
  LoaderX loaderX{mapX, rank.y, 0};
  LoaderY loaderY{mapY, rank.x, 0};
  for (int y = 0; y < kClusterY; ++y) loaderX.sharers |= 1 << Rank::of(rank.x, y, rank.split);
  for (int x = 0; x < kClusterX; ++x) loaderY.sharers |= 1 << Rank::of(x, rank.y, rank.split);

  Slot slot;
  for (int job = firstJob();; job += kClusters) {
#pragma unroll 1
    for (int step = 0; step < tile.steps; ++step, slot.advance()) {
      slot.awaitEmpty();
      arriveExpectingBytes(slot.filled(), (LoaderX::kBytes + LoaderY::kBytes) * kBlocksPerStage);
#pragma unroll
      for (int block = 0; block < kBlocksPerStage; ++block) {
        const int k = ((tile.firstStep + step) * kBlocksPerStage + block) * kBlockK;
        const u32 to = slot.data() + block * kBlockBytes;
        loaderX.load(to, tile.x, k, tile.batch, slot.filled());
        loaderY.load(to + kTileX * 128, tile.y, k, tile.batch, slot.filled());
      }
    }
    if constexpr (kLoadsMatrices) {
      if (readsAddend(operands)) RingMatrix::load(maps.c(), tile, slot);
      if (kResidual) RingMatrix::load(maps.residual(), tile, slot);
    }
    if (isLast(job)) break;
    tile = tileOf(job + kClusters);
  }
  // The blocks of a split meet after their last releases anyway.
  if constexpr (kSharingBlocks > 1 && kClusterSplits == 1) awaitLastReleases(slot);
}

/// Prefetches the first lines of this block's share of `rows`, which kReaders blocks have in
/// common.
template <int kRows, int kReaders, i64 kPitch>
INLINE void warmRows(const char* rows, int count, u32 reader, i64 firstByte) {
  constexpr int kLines = 4;
  constexpr int kShare = ceilDiv(kRows, kReaders);
#pragma unroll
  for (int start = 0; start < kShare * kLines; start += kConsumerThreads) {
    const u32 item = start + threadIdx.x;
    const int row = reader % kReaders * kShare + item / kLines;
    const i64 byte = firstByte + item % kLines * 128;
    if (item < kShare * kLines && row < min(kRows, count) && byte < i64{kK} * kInputBytes) {
      prefetchLine(rows + row * kPitch + byte);
    }
  }
}

/// Starts memory on the first tile while the barriers and tensor maps are not yet ready.
INLINE void warmUp(const Operands& operands, const Tile& tile) {
  const char* x = static_cast<const char*>(kSwapped ? operands.b : operands.a);
  const char* y = static_cast<const char*>(kSwapped ? operands.a : operands.b);
  const i64 firstByte = i64{tile.firstStep} * kBlocksPerStage * 128;
  if constexpr (kWarmsX) {
    warmRows<kTileX, smaller(kClusterTilesY * kClusterY, 8), kPitchX>(
        x + tile.x * kPitchX, kExtentX - tile.x, tile.y / kOutputY, firstByte);
  }
  if constexpr (kWarmsY) {
    warmRows<kOutputY, smaller(kClusterTilesX * kClusterX, 8), kPitchY>(
        y + tile.y * kPitchY, kExtentY - tile.y, tile.x / kTileX, firstByte);
  }
}

}  // namespace ptxkit
