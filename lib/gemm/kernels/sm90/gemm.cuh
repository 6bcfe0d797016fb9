// The Hopper GEMM: persistent blocks of kConsumers warpgroups that multiply and one that loads.
#pragma once

#include "gemm/kernels/pipeline/prefetch.cuh"
#include "gemm/kernels/sm90/cluster_reduce.cuh"
#include "gemm/kernels/sm90/deferred_store.cuh"
#include "gemm/kernels/sm90/epilogue_loads.cuh"
#include "gemm/kernels/sm90/partial_sums.cuh"
#include "gemm/kernels/sm90/row_scales.cuh"

namespace ptxkit::sm90 {

/// One thread keeps the ring of stages full.
template <class Config>
PTXKIT_DEVICE void produce(const ptx::TensorMap& mapX, const ptx::TensorMap& mapY,
                           const EpilogueMaps<Config>& maps, const Params& params,
                           const TileScheduler<Config>& scheduler, WorkTile<Config> tile) {
  const OperandLoader<Config> loader(mapX, mapY, params);
  PipelineState<Config> state;
  for (int index = scheduler.first();; index = scheduler.next(index)) {
    scheduler.publish(index, tile);
#pragma unroll 1
    for (int step = 0; step < tile.steps; ++step, state.advance()) {
      loader.loadStep(tile, step, state);
      if constexpr (Config::kTmaAddends) {
        if (readsAddend<Config>(params)) AddendLoader<Config>::prefetch(maps.c(), tile, step);
        if (Config::kResidual) AddendLoader<Config>::prefetch(maps.residual(), tile, step);
      }
    }
    if constexpr (Config::kTmaAddends) {
      if (readsAddend<Config>(params)) AddendLoader<Config>::load(maps.c(), tile, state);
      if (Config::kResidual) AddendLoader<Config>::load(maps.residual(), tile, state);
    }
    if (scheduler.isLast(index)) break;
    tile = scheduler.find(scheduler.next(index));
  }
  // The blocks of a split meet after their last releases anyway.
  if constexpr (kMulticastBlocks<Config> > 1 && Config::kClusterSplits == 1) producerTail(state);
}

/// One warp follows the producer through the ring.
template <class Config>
PTXKIT_DEVICE void produceScales(const Params& params, const TileScheduler<Config>& scheduler) {
  PipelineState<Config> state;
#pragma unroll 1
  for (int index = scheduler.first();; index = scheduler.next(index)) {
    const WorkTile<Config> tile = scheduler.find(index);
    const ScaleLoader<Config> loader(params, tile);
#pragma unroll 1
    for (int step = 0; step < tile.steps; ++step, state.advance()) loader.loadStep(step, state);
    if constexpr (Config::kTmaAddends) {
      const int stages =
          (readsAddend<Config>(params) + Config::kResidual) * AddendLoader<Config>::stages();
      for (int i = 0; i < stages; ++i, state.advance()) ScaleLoader<Config>::skipStep(state);
    }
    if (scheduler.isLast(index)) break;
  }
  ptx::cpAsyncWaitAll();
}

template <class Config>
PTXKIT_DEVICE void consumeStaged(const Params& params, const TileScheduler<Config>& scheduler,
                                 const SubtileMaps<Config>& mapsD, int consumer) {
  const float scale = productScale<Config>(params);
  Mainloop<Config> mainloop(consumer);
  StagedStore<Config> store(params, mapsD, consumer);
  const auto storesTile = [&](int index) {
    if constexpr (Config::kStreamK) return !scheduler.workAt(index).helps;
    return true;
  };
  int index = scheduler.first();
#pragma unroll 1
  for (;; index = scheduler.next(index)) {
    Accumulators<Config> acc;
    mainloop.awaitTile(scheduler, index);
    const WorkTile<Config> tile = scheduler.tileAt(opaque(index));
    const TileBias<Config> bias(params, tile, consumer);
    const TileRowScales<Config> rowScales(params, tile, consumer);
    mainloop.begin(acc);
    if constexpr (Config::kDeferStores) {
      DeferredStore<Config> deferred(store, scheduler, index, consumer);
      if constexpr (Config::kStreamK || DeferredStore<Config>::kIsCompact) {
        mainloop.finishInOneLoop(acc, consumer, tile.steps, [&] { return deferred.takeTurn(); });
      } else {
        if (scheduler.followsTile(index)) {
#pragma unroll 1
          while (deferred.takeTurn()) mainloop.step(acc);
        }
        mainloop.finishStaggered(acc, consumer);
      }
    } else if constexpr (Config::kStreamK || kHasLongSteps<Config>) {
      mainloop.finishInOneLoop(acc, consumer, tile.steps, [] { return false; });
    } else {
      mainloop.finishStaggered(acc, consumer);
    }
    if constexpr (Config::kStreamK)
      PartialSums<Config>::exchange(params, scheduler.workAt(opaque(index)), acc);
    rowScales.applyTo(acc);
    beginEpilogue(params, scale, bias, mainloop, consumer, tile, acc);
    store.take(scheduler.tileAt(index), acc);
    if (scheduler.isLast(index)) break;
    if constexpr (!Config::kDeferStores) {
      if (storesTile(index)) store.storeSlices(index);
    }
  }
  if (storesTile(index)) store.storeThroughStages(scheduler.tileAt(index), mainloop.nextState());
}

template <class Config>
PTXKIT_DEVICE void consumeUnstaged(const Params& params, const TileScheduler<Config>& scheduler,
                                   int consumer) {
  const float scale = productScale<Config>(params);
  Mainloop<Config> mainloop(consumer);
#pragma unroll 1
  for (int index = scheduler.first();; index = scheduler.next(index)) {
    mainloop.awaitTile(scheduler, index);
    const WorkTile<Config> tile = scheduler.tileAt(index);
    const TileBias<Config> bias(params, tile, consumer);
    const TileRowScales<Config> rowScales(params, tile, consumer);
    Accumulators<Config> acc;
    mainloop.begin(acc);
    mainloop.stepUntil(acc, tile.steps);
    mainloop.finish(acc);
    rowScales.applyTo(acc);
    if constexpr (kSplits<Config> > 1) {
      ClusterReduce<Config>::share(acc, consumer);
      ClusterReduce<Config>::reduce(params, scale, tile);
    } else {
      beginEpilogue(params, scale, bias, mainloop, consumer, tile, acc);
      ThreadElements<Config>(params, tile, consumer).store(params, tile, consumer, acc);
    }
    if (scheduler.isLast(index)) break;
  }
}

template <class Config>
PTXKIT_DEVICE void setUpBarriers(int warp, const ptx::TensorMap& mapX, const ptx::TensorMap& mapY) {
  if (warp == Config::kConsumers * 4 && ptx::electOne()) {
    ptx::prefetchTensorMap(mapX);
    ptx::prefetchTensorMap(mapY);
    initPipeline<Config>();
  }
  __syncwarp();
  if constexpr (kMulticastBlocks<Config> > 1) ptx::clusterArriveRelaxed();
}

/// The producer waits only if it will signal the barriers of other blocks.
template <class Config>
PTXKIT_DEVICE void startDense(int warp, const Params& params, const WorkTile<Config>& first) {
  constexpr int kProducerWarp = Config::kConsumers * 4, kThreads = kConsumerThreads<Config> + 128;
  if (warp < kProducerWarp) prefetchOperands(params, first);
  __syncwarp();
  if constexpr (kMulticastBlocks<Config> > 1) {
    ptx::clusterWait();
  } else if (warp < kProducerWarp || (Config::kBlockScaled && warp > kProducerWarp)) {
    ptx::barSync(kStartBarrier, kThreads);
  } else {
    ptx::barArrive(kStartBarrier, kThreads);
  }
  ptx::followPreviousKernel<Config>();
}

/// The previous kernel may be the one that writes the groups' rows.
template <class Config>
PTXKIT_DEVICE void startGroups(int warp, const Params& params) {
  ptx::followPreviousKernel<Config>();
  if (warp == 0) TileScheduler<Config>::readGroups(params);
  __syncthreads();
  if constexpr (kMulticastBlocks<Config> > 1) ptx::clusterWait();
}

template <class Config>
__global__ void __launch_bounds__(kConsumerThreads<Config> + 128, 1)
    gemmKernel(const __grid_constant__ ptx::TensorMap mapX,
               const __grid_constant__ ptx::TensorMap mapY,
               const __grid_constant__ EpilogueMaps<Config> maps,
               const __grid_constant__ Params params) {
  constexpr int kProducerWarp = Config::kConsumers * 4;
  const int warp = ptx::warpIndex();
  TileScheduler<Config> scheduler(params);
  WorkTile<Config> first;
  if constexpr (kGrouped<Config>) {
    setUpBarriers<Config>(warp, mapX, mapY);
    startGroups<Config>(warp, params);
    if (!scheduler.countTiles()) return;
  } else {
    first = scheduler.find(scheduler.first());
    setUpBarriers<Config>(warp, mapX, mapY);
    startDense(warp, params, first);
  }

  if (warp >= kProducerWarp) {
    if constexpr (Config::kConsumers > 1) ptx::setmaxnregDec<Config::kProducerRegisters>();
    if (warp == kProducerWarp && ptx::electOne()) {
      if constexpr (kGrouped<Config>) first = scheduler.find(scheduler.first());
      produce(mapX, mapY, maps, params, scheduler, first);
    }
    if constexpr (Config::kBlockScaled) {
      if (warp == kProducerWarp + 1) produceScales(params, scheduler);
    }
  } else {
    if constexpr (Config::kConsumers > 1) ptx::setmaxnregInc<Config::kConsumerRegisters>();
    if constexpr (Config::kStagedStore) {
      if (Config::kTmaStore && warp == 0 && ptx::electOne()) {
        maps.d().prefetch();
        if (Config::kTmaAddends && readsAddend<Config>(params)) maps.c().prefetch();
        if (Config::kTmaAddends && Config::kResidual) maps.residual().prefetch();
      }
      consumeStaged(params, scheduler, maps.d(), warp / 4);
    } else {
      consumeUnstaged(params, scheduler, warp / 4);
    }
  }
}

}  // namespace ptxkit::sm90
