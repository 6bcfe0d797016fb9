// The ring of stages between one producer thread and kConsumers warpgroups. Each stage has a full
// barrier, which TMA and any warp that loads scales signal, and an empty barrier, which the
// consumers do.
#pragma once

#include "gemm/kernels/ptx/cluster.cuh"
#include "gemm/kernels/ptx/mbarrier.cuh"
#include "gemm/kernels/ptx/memory.cuh"
#include "gemm/kernels/scheduler/group_scheduler.cuh"

namespace ptxkit {

/// A place in the ring.
template <class Config>
struct PipelineState {
  int stage = 0;
  u32 phase = 0;

  PTXKIT_DEVICE u32 data() const { return ptx::sharedBase() + stage * Config::kStageBytes; }
  PTXKIT_DEVICE u32 fullBarrier() const {
    return ptx::sharedBase() + Config::kBarrierOffset + stage * 8;
  }
  PTXKIT_DEVICE u32 emptyBarrier() const { return fullBarrier() + Config::kStages * 8; }

  PTXKIT_DEVICE void advance() {
    if (++stage < Config::kStages) return;
    stage = 0;
    phase ^= 1;
  }

  /// `stages` is less than kStages.
  PTXKIT_DEVICE PipelineState after(int stages) const {
    const int ahead = stage + stages;
    return ahead < Config::kStages ? PipelineState{ahead, phase}
                                   : PipelineState{ahead - Config::kStages, phase ^ 1};
  }
};

/// For one thread.
template <class Config>
PTXKIT_DEVICE void initPipeline() {
#pragma unroll
  for (int stage = 0; stage < Config::kStages; ++stage) {
    const PipelineState<Config> state{stage};
    ptx::mbarrierInit(state.fullBarrier(), Config::kBlockScaled ? 1 + 32 : 1);
    ptx::mbarrierInit(state.emptyBarrier(), Config::kConsumers * 4 * kMulticastBlocks<Config>);
  }
  ptx::fenceMbarrierInit();
}

/// Waits until every consumer has released what the stage held before.
template <class Config>
PTXKIT_DEVICE void waitUntilEmpty(PipelineState<Config> state) {
  ptx::mbarrierWait(state.emptyBarrier(), state.phase ^ 1);
}

/// The stage will be full once `bytes` have arrived.
template <class Config>
PTXKIT_DEVICE void producerAcquire(PipelineState<Config> state, int bytes) {
  waitUntilEmpty(state);
  ptx::mbarrierArriveExpectTx(state.fullBarrier(), bytes);
}

/// A signal to a block that has ended is a fault, so the producer stays until the last has landed.
template <class Config>
PTXKIT_DEVICE void producerTail(PipelineState<Config> state) {
#pragma unroll 1
  for (int stage = 0; stage < Config::kStages; ++stage, state.advance()) waitUntilEmpty(state);
}

template <class Config>
PTXKIT_DEVICE void consumerWait(PipelineState<Config> state) {
  ptx::mbarrierWait(state.fullBarrier(), state.phase);
}

/// Each warp tells every producer that writes to this stage.
template <class Config>
PTXKIT_DEVICE void consumerRelease(PipelineState<Config> state) {
  using Rank = ClusterRank<Config>;
  const int lane = threadIdx.x % 32;
  if constexpr (kMulticastBlocks<Config> == 1) {
    if (lane == 0) ptx::mbarrierArrive(state.emptyBarrier());
  } else if (lane < kMulticastBlocks<Config>) {
    ptx::mbarrierArriveInCluster(ptx::mapa(state.emptyBarrier(), Rank::of(lane, 0, Rank().split)));
  }
}

}  // namespace ptxkit
