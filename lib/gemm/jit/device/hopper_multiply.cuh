// The consumers' main loop. Each warpgroup owns kSlabs slabs of 64 rows of X.
#pragma once

#include "hopper_tiles.cuh"
#include "wgmma.cuh"

namespace ptxkit {

using TileSums = Sums[kSlabs];

class Multiplier {
 public:
  INLINE explicit Multiplier(int consumer) : slabOffset_(consumer * kSlabs * kSlabBytes) {}

  /// Queues the first step, and until finish() the tensor cores have work between calls. For FP8
  /// neither holds. Were that step a turn of the loop, ptxas would serialise some kernels' wgmma.
  INLINE void begin(TileSums& sums) {
    steps_ = 0;
    if constexpr (kPromotes) {
#pragma unroll
      for (Sums& slab : sums) {
#pragma unroll
        for (float& sum : slab) sum = 0;
      }
    } else {
      queueStep(sums, false);
      advance();
    }
  }

  INLINE void addStep(TileSums& sums) {
    if constexpr (kPromotes) {
      addWithPromotion(sums);
    } else {
      queueStep(sums, true);
      waitForMultiplies<1>();
      release(previous_);
    }
    advance();
  }

  /// Until the sum has this many steps in all.
  INLINE void addUntil(TileSums& sums, int steps) {
#pragma unroll 1
    while (steps_ < steps) addStep(sums);
  }

  /// The sums can be read after this.
  INLINE void finish(TileSums& sums) const {
    if constexpr (kPromotes) return;
    waitForMultiplies<0>();
    release(previous_);
#pragma unroll
    for (Sums& slab : sums) pin(slab);
  }

  INLINE Slot nextSlot() const { return slot_; }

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
  /// FP8 tensor cores add with about 14 bits, so each block's sum moves to real fp32 registers.
  static constexpr bool kPromotes = kInputBytes == 1;

  INLINE void multiplyBlock(Sums& sums, int block, int slab, bool accumulate) const {
    const int x = block * kBlockBytes + slab * kSlabBytes;
    const int y = block * kBlockBytes + kTileX * 128;
    multiply(sums, describe(slot_.data() + slabOffset_, x, kTransposedX),
             describe(slot_.data(), y, kTransposedY), accumulate);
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

  INLINE void advance() {
    previous_ = slot_;
    slot_.advance();
    ++steps_;
  }

  INLINE void queueStep(TileSums& sums, bool accumulate) const {
    waitForPhase(slot_.filled(), slot_.parity);
    beginMultiplies();
#pragma unroll
    for (int block = 0; block < kBlocksPerStage; ++block) {
#pragma unroll
      for (int slab = 0; slab < kSlabs; ++slab) {
        multiplyBlock(sums[slab], block, slab, accumulate || block > 0);
      }
    }
    commitMultiplies();
  }

  INLINE void addWithPromotion(TileSums& sums) const {
    Sums part;
    waitForPhase(slot_.filled(), slot_.parity);
#pragma unroll
    for (int turn = 0; turn < kBlocksPerStage * kSlabs; ++turn) {
      pin(part);
      beginMultiplies();
      multiplyBlock(part, turn / kSlabs, turn % kSlabs, false);
      commitMultiplies();
      waitForMultiplies<0>();
      pin(part);
      if (turn == kBlocksPerStage * kSlabs - 1) release(slot_);
#pragma unroll
      for (int i = 0; i < kTileY / 2; ++i) sums[turn % kSlabs][i] += part[i];
    }
  }

  Slot slot_, previous_;
  int steps_ = 0;
  u32 slabOffset_;
};

}  // namespace ptxkit
