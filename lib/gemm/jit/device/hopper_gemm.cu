// The Hopper GEMM: persistent blocks of kConsumers warpgroups that multiply and one that loads.
#include "user_code.cuh"

#include "hopper_load.cuh"
#include "hopper_overlap.cuh"
#include "hopper_split.cuh"

namespace ptxkit {

INLINE void consumeStaged(const Operands& operands, const PieceMaps& mapsD, int consumer) {
  const float scale = productScale(operands);
  Multiplier multiplier(consumer);
  StagedTile staged(operands, mapsD, consumer);
  int job = firstJob();
#pragma unroll 1
  for (;; job += kClusters) {
    TileSums sums;
    const TileBias bias(operands, tileOf(opaque(job)), consumer);
    multiplier.begin(sums);
    if constexpr (kDeferStores) {
      if (job >= kClusters) sendWhileSumming(staged, job - kClusters, multiplier, sums, consumer);
    }
    finishInOrder(multiplier, sums, consumer);
    beginEpilogue(operands, scale, bias, multiplier, consumer, sums);
    staged.take(tileOf(job), sums);
    if (isLast(job)) break;
    if constexpr (!kDeferStores) staged.doChores<0, StagedTile::kChores>(job);
  }
  staged.sendAllThroughStages(tileOf(job), multiplier.nextSlot());
}

INLINE void consumeUnstaged(const Operands& operands, int consumer) {
  const float scale = productScale(operands);
  Multiplier multiplier(consumer);
#pragma unroll 1
  for (int job = firstJob();; job += kClusters) {
    const Tile tile = tileOf(job);
    const TileBias bias(operands, tile, consumer);
    TileSums sums;
    multiplier.begin(sums);
    multiplier.addUntil(sums, tile.steps);
    multiplier.finish(sums);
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
    syncThreads(kStartBarrier, kThreads);
  } else {
    announceArrival(kStartBarrier, kThreads);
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
