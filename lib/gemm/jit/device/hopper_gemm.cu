// The Hopper GEMM: persistent blocks of kConsumers warpgroups that multiply and one that loads.
#include "user_code.cuh"

#include "hopper_load.cuh"
#include "hopper_split.cuh"
#include "hopper_staging.cuh"

namespace ptxkit {

/// Does a step's share of the chores. They are spread thin, because a warpgroup that stays away for
/// long holds up the ring of stages, and the warpgroups are out of step, so that one keeps the
/// tensor cores busy while another is away.
INLINE void doChores(const StagedTile& staged, int job, int step, int consumer) {
  constexpr int kChores = StagedTile::kChores;
  constexpr int kLag = kSteps >= 3 * kConsumers ? 1 : 0;
  constexpr int kSpan = smaller(2 * kChores, kSteps - kLag * (kConsumers - 1));
  const u32 turn = step - consumer * kLag;
  if (turn >= kSpan) return;
#pragma unroll
  for (int chore = 0; chore < kChores; ++chore) {
    if (turn == chore * kSpan / kChores) staged.doChore(job, chore);
  }
}

INLINE void consumeStaged(const Operands& operands, const PieceMaps& mapsD, int consumer) {
  const float scale = productScale(operands);
  Multiplier multiplier(consumer);
  StagedTile staged(operands, mapsD, consumer);
  int job = firstJob();
#pragma unroll 1
  for (;; job += kClusters) {
    const TileBias bias(operands, tileOf(job), consumer);
    TileSums sums;
    multiplier.sum(sums, kSteps, [&](int step) {
      if (kDeferStores && job >= kClusters) doChores(staged, job - kClusters, step, consumer);
    });
    beginEpilogue(operands, scale, bias, multiplier, consumer, sums);
    staged.take(tileOf(job), sums);
    if (isLast(job)) break;
    if constexpr (!kDeferStores) {
#pragma unroll
      for (int chore = 0; chore < StagedTile::kChores; ++chore) staged.doChore(job, chore);
    }
  }
  staged.sendAllThroughStages(tileOf(job));
}

INLINE void consumeUnstaged(const Operands& operands, int consumer) {
  const float scale = productScale(operands);
  Multiplier multiplier(consumer);
#pragma unroll 1
  for (int job = firstJob();; job += kClusters) {
    const Tile tile = tileOf(job);
    const TileBias bias(operands, tile, consumer);
    TileSums sums;
    multiplier.sum(sums, tile.steps, [](int) {});
    if constexpr (kSplits > 1) {
      shareSums(sums, consumer);
      reduceSplit(operands, scale, tile);
    } else {
      beginEpilogue(operands, scale, bias, multiplier, consumer, sums);
      storeDirectly(operands, tile, sums, consumer);
    }
    if (isLast(job)) break;
  }
}

INLINE void setUpBarriers() {
#pragma unroll
  for (int stage = 0; stage < kStages; ++stage) {
    initBarrier(Slot{stage}.filled(), 1);
    initBarrier(Slot{stage}.emptied(), kConsumers * 4 * kSharingBlocks);
  }
  publishBarriers();
}

/// The producer sets the barriers up, and waits only if it will signal those of other blocks.
INLINE void meetAtStart(int warp, const TensorMap& mapX, const TensorMap& mapY,
                        const Operands& operands, const Tile& first) {
  constexpr int kThreads = kConsumerThreads + 128;
  const bool isProducer = warp == kConsumers * 4;
  if (isProducer && electOne()) {
    prefetchTensorMap(mapX);
    prefetchTensorMap(mapY);
    setUpBarriers();
  }
  __syncwarp();
  if constexpr (kSharingBlocks > 1) clusterArriveRelaxed();
  if (warp < kConsumers * 4) warmUp(operands, first);
  __syncwarp();
  if constexpr (kSharingBlocks > 1) {
    clusterWait();
  } else if (warp < kConsumers * 4) {
    syncThreads(0, kThreads);
  } else {
    announceArrival(0, kThreads);
  }
}

extern "C" __global__ void __launch_bounds__(kConsumerThreads + 128, 1)
    hopper_gemm(const __grid_constant__ TensorMap mapX, const __grid_constant__ TensorMap mapY,
                const __grid_constant__ MatrixMaps maps,
                const __grid_constant__ Operands operands) {
  const int warp = warpNumber();
  const Tile first = tileOf(firstJob());
  meetAtStart(warp, mapX, mapY, operands, first);
  awaitPreviousKernel();

  if (warp >= kConsumers * 4) {
    if constexpr (kConsumers > 1) {
      asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(kProducerRegisters));
    }
    if (warp == kConsumers * 4 && electOne()) produce(mapX, mapY, maps, operands, first);
  } else {
    if constexpr (kConsumers > 1) {
      asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(kConsumerRegisters));
    }
    if constexpr (kStaged) {
      if (kBulkStore && warp == 0 && electOne()) {
        maps.d().prefetch();
        if (kLoadsMatrices && readsAddend(operands)) maps.c().prefetch();
        if (kLoadsMatrices && kResidual) maps.residual().prefetch();
      }
      consumeStaged(operands, maps.d(), warp / 4);
    } else {
      consumeUnstaged(operands, warp / 4);
    }
  }
}

}  // namespace ptxkit
