// The consumers' main loop. Each warpgroup owns kSlabs slabs of 64 rows of X.
#pragma once

#include "hopper_tiles.cuh"
#include "wgmma.cuh"

namespace ptxkit {

using TileSums = Sums[kSlabs];

class Multiplier {
 public:
  INLINE explicit Multiplier(int consumer) : slabOffset_(consumer * kSlabs * kSlabBytes) {}

  /// Calls `meanwhile(step)` once a step, at a point where the tensor cores have work queued. FP8
  /// has no such point.
  template <class Work>
  INLINE void sum(TileSums& sums, int steps, Work meanwhile) {
    if constexpr (kInputBytes == 1) {
      sumWithPromotion(sums, steps);
    } else {
      sumInPlace(sums, steps, meanwhile);
    }
  }

  /// Calls `read(address)` on the next stage, which holds something other than operands.
  template <class Read>
  INLINE void readStage(Read read) {
    waitForPhase(slot_.filled(), slot_.parity);
    read(slot_.data());
    fenceForCopyEngine();
    __syncwarp();
    release(slot_);
    slot_.advance();
  }

 private:
  static constexpr int kSlices = 4;

  INLINE void multiplySlice(Sums& sums, int block, int slice, int slab, bool accumulate) const {
    constexpr int kSliceX = kTransposedX ? 16 * 128 : 32;
    constexpr int kSliceY = kTransposedY ? 16 * 128 : 32;
    const int x = block * kBlockBytes + slab * kSlabBytes + slice * kSliceX;
    const int y = block * kBlockBytes + kTileX * 128 + slice * kSliceY;
    multiply(sums, describe(slot_.data() + slabOffset_, x), describe(slot_.data(), y), accumulate);
  }

  /// Each warp tells every producer that writes to this stage.
  INLINE static void release(Slot slot) {
    const int lane = threadIdx.x % 32;
    if constexpr (kSharingBlocks == 1) {
      if (lane == 0) arrive(slot.emptied());
    } else if (lane < kSharingBlocks) {
      arriveInCluster(inBlockOfCluster(slot.emptied(), Rank::of(lane, 0, Rank().split)));
    }
  }

  template <class Work>
  INLINE void sumInPlace(TileSums& sums, int steps, Work meanwhile) {
    Slot previous;
#pragma unroll 1
    for (int step = 0; step < steps; ++step) {
      waitForPhase(slot_.filled(), slot_.parity);
      beginMultiplies();
#pragma unroll
      for (int slice = 0; slice < kBlocksPerStage * kSlices; ++slice) {
#pragma unroll
        for (int slab = 0; slab < kSlabs; ++slab) {
          multiplySlice(sums[slab], slice / kSlices, slice % kSlices, slab, slice > 0 || step > 0);
        }
      }
      commitMultiplies();
      waitForMultiplies<1>();
      if (step > 0) release(previous);
      previous = slot_;
      slot_.advance();
      meanwhile(step);
    }
    waitForMultiplies<0>();
    release(previous);
#pragma unroll
    for (Sums& slab : sums) pin(slab);
  }

  /// FP8 tensor cores add with about 14 bits, so each block's sum moves to real fp32 registers.
  INLINE void sumWithPromotion(TileSums& sums, int steps) {
#pragma unroll
    for (Sums& slab : sums) {
#pragma unroll
      for (float& sum : slab) sum = 0;
    }
    Sums part;
#pragma unroll 1
    for (int step = 0; step < steps; ++step, slot_.advance()) {
      waitForPhase(slot_.filled(), slot_.parity);
#pragma unroll
      for (int turn = 0; turn < kBlocksPerStage * kSlabs; ++turn) {
        pin(part);
        beginMultiplies();
#pragma unroll
        for (int slice = 0; slice < kSlices; ++slice) {
          multiplySlice(part, turn / kSlabs, slice, turn % kSlabs, slice > 0);
        }
        commitMultiplies();
        waitForMultiplies<0>();
        pin(part);
        if (turn == kBlocksPerStage * kSlabs - 1) release(slot_);
#pragma unroll
        for (int i = 0; i < kTileY / 2; ++i) sums[turn % kSlabs][i] += part[i];
      }
    }
  }

  Slot slot_;
  u32 slabOffset_;
};

}  // namespace ptxkit
