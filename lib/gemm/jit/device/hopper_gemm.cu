// The Hopper GEMM: persistent blocks of kConsumers warpgroups that multiply and one that loads.
#include "user_code.cuh"

#include "hopper_load.cuh"
#include "hopper_staging.cuh"

namespace ptxkit {

/// No block may end while another can still signal its barriers or read its sums.
INLINE void beginLeaving() {
  if constexpr (kClusterSize > 1) clusterArriveRelaxed();
}
INLINE void leave() {
  if constexpr (kClusterSize > 1) clusterWait();
}

INLINE void consumeStaged(const Operands& operands, const TensorMap& mapD, int consumer) {
  constexpr int kPieces = StagedTile::kPieces;
  // Spread out, the stores of all blocks do not crowd out their loads.
  constexpr int kSpacing = larger(1, smaller(kSteps / kPieces, 4));
  constexpr int kDeferredPieces = kDeferStores ? smaller(kPieces, kSteps) : 0;
  const float scale = productScale(operands);
  Multiplier multiplier(consumer);
  StagedTile staged(operands, mapD, consumer);

#pragma unroll 1
  for (int job = firstJob();; job += kClusters) {
    const Tile tile = tileOf(job);
    TileSums sums;
    multiplier.sum(sums, tile.steps, [&](int step) {
      if (job < kClusters || step >= kDeferredPieces * kSpacing) return;
#pragma unroll
      for (int i = 0; i < kDeferredPieces; ++i) {
        if (step == i * kSpacing) staged.send(kPieces - kDeferredPieces + i);
      }
    });
    scaleSums(sums, scale);
    staged.take(tile, sums);
    if (kJobs <= kClusters || job + kClusters >= kJobs) break;
#pragma unroll
    for (int piece = 0; piece < kPieces - kDeferredPieces; ++piece) staged.send(piece);
  }
  beginLeaving();
  staged.sendAllThroughStages();
}

INLINE void consumeUnstaged(const Operands& operands, int consumer) {
  const float scale = productScale(operands);
  Multiplier multiplier(consumer);
#pragma unroll 1
  for (int job = firstJob();; job += kClusters) {
    const Tile tile = tileOf(job);
    TileSums sums;
    multiplier.sum(sums, tile.steps, [](int) {});
    if constexpr (kClusterSplits > 1) {
      reduceInCluster(operands, scale, tile, sums, consumer);
    } else if constexpr (kGlobalSplits > 1) {
      storePartials(operands, tile, sums, consumer);
    } else {
      scaleSums(sums, scale);
      storeDirectly(operands, tile, sums, consumer);
    }
    if (kJobs <= kClusters || job + kClusters >= kJobs) break;
  }
  beginLeaving();
}

/// Three warps share this, because the first load waits for all of it.
INLINE void setUp(int warp, const TensorMap& mapX, const TensorMap& mapY) {
  if (warp > 2 || !electOne()) return;
  if (warp == 0) {
    prefetchTensorMap(mapX);
    prefetchTensorMap(mapY);
    return;
  }
  const u32 first = warp == 1 ? Slot().filled() : Slot().emptied();
#pragma unroll
  for (int stage = 0; stage < kStages; ++stage) {
    initBarrier(first + 8 * stage, warp == 1 ? 1 : kConsumers * 4 * kSharingBlocks);
  }
  publishBarriers();
}

extern "C" __global__ void __launch_bounds__(kConsumerThreads + 128, 1)
    hopper_gemm(const __grid_constant__ TensorMap mapX, const __grid_constant__ TensorMap mapY,
                const __grid_constant__ TensorMap mapD, const __grid_constant__ Operands operands) {
  // The shuffle tells the compiler that a warp agrees on the number.
  const int warp = __shfl_sync(~0U, threadIdx.x / 32, 0);
  setUp(warp, mapX, mapY);
  __syncwarp();
  if constexpr (kSharingBlocks > 1) {
    clusterArriveRelaxed();
    clusterWait();
  } else {
    __syncthreads();
  }
  releaseNextKernel();
  awaitPreviousKernel();

  if (warp >= kConsumers * 4) {
    if constexpr (kConsumers > 1) {
      asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(kProducerRegisters));
    }
    if (warp == kConsumers * 4 && electOne()) produce(mapX, mapY);
  } else {
    if constexpr (kConsumers > 1) {
      asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(kConsumerRegisters));
    }
    if constexpr (kStaged) {
      if (kBulkStore && threadIdx.x == 0) prefetchTensorMap(mapD);
      consumeStaged(operands, mapD, warp / 4);
    } else {
      consumeUnstaged(operands, warp / 4);
    }
    leave();
  }
}

}  // namespace ptxkit
