// The consumers' main loop. Each warpgroup owns kMmaTiles MMA tiles of 64 rows of X.
#pragma once

#include "gemm/kernels/pipeline/block_scales.cuh"
#include "gemm/kernels/pipeline/operands.cuh"
#include "gemm/kernels/ptx/warp.cuh"
#include "gemm/kernels/ptx/wgmma.cuh"

namespace ptxkit::sm90 {

/// 64 rows of 128 bytes: an MMA tile's X for one block of k, or a subtile of D.
constexpr int kMmaTileBytes = 64 * 128;

template <class Config>
constexpr int kConsumerThreads = 128 * Config::kConsumers;

/// The numbers of the block's named barriers.
constexpr int kStartBarrier = 0, kSplitBarrier = 1, kFirstWarpgroupBarrier = 2;
template <class Config>
constexpr int kFirstOrderBarrier = kFirstWarpgroupBarrier + Config::kConsumers;

/// Which of the tile's MMA tiles a consumer's is. With groups they take turns, so that both have
/// work in a tile that is half empty.
template <class Config>
PTXKIT_DEVICE constexpr int placeOfMmaTile(int consumer, int mmaTile) {
  return kGrouped<Config> ? mmaTile * Config::kConsumers + consumer
                          : consumer * Config::kMmaTiles + mmaTile;
}

/// The first of a thread's two rows in an MMA tile. The other is 8 further.
PTXKIT_DEVICE int rowInMmaTile() { return threadIdx.x / 32 % 4 * 16 + threadIdx.x % 32 / 4; }

/// One thread's.
template <class Config>
using Accumulators = float[Config::kMmaTiles][Config::kTileY / 2];

/// Whether the multiplies that are queued hide a few more instructions in every step.
template <class Config>
constexpr bool kHasLongSteps =
    Config::kInputBytes == 2 && Config::kMmaTiles * Config::kTileY >= 192;

template <class Config>
class Mainloop {
 public:
  using State = PipelineState<Config>;

  PTXKIT_DEVICE explicit Mainloop(int consumer)
      : offsetX_(placeOfMmaTile<Config>(consumer, 0) * kMmaTileBytes) {}

  /// With groups, the producer finds each tile, and says where the group ends.
  PTXKIT_DEVICE void awaitTile(const TileScheduler<Config>& scheduler, int index) {
    if constexpr (kGrouped<Config>) consumerWait(state_);
    if constexpr (Config::kSkipsRows) {
      const WorkTile<Config> tile = scheduler.tileAt(index);
      // The shuffle tells the compiler that the warp agrees.
      rowsLeft_ = __shfl_sync(~0U, tile.rowEnd - tile.firstRow(), 0) - offsetX_ / 128;
    }
  }

  /// Queues the first step, and until finish() the tensor cores have work between calls. For FP8
  /// neither holds. Were that step a turn of the loop, ptxas would serialise some kernels' wgmma.
  PTXKIT_DEVICE void begin(Accumulators<Config>& acc) {
    steps_ = 0;
    if constexpr (kPromotes) {
      isFull_ = false;
#pragma unroll
      for (Fragment& fragment : acc) {
#pragma unroll
        for (float& value : fragment) value = 0;
      }
    } else {
      queueStep(acc, false);
      advance();
    }
  }

  PTXKIT_DEVICE void step(Accumulators<Config>& acc) {
    if constexpr (kPromotes) {
      stepWithPromotion(acc);
    } else {
      queueStep(acc, true);
      ptx::wgmmaWait<1>();
      consumerRelease(previous_);
    }
    advance();
  }

  /// Until the tile has had this many steps in all.
  PTXKIT_DEVICE void stepUntil(Accumulators<Config>& acc, int steps) {
#pragma unroll Config::kUnroll
    while (steps_ < steps) step(acc);
  }

  /// The accumulators can be read after this.
  PTXKIT_DEVICE void finish(Accumulators<Config>& acc) const {
    if constexpr (!kPromotes) {
      ptx::wgmmaWait<0>();
      consumerRelease(previous_);
#pragma unroll
      for (Fragment& fragment : acc) ptx::fenceAccumulators(fragment);
    }
  }

  /// Each warpgroup keeps its last kStagger steps until the one before it has queued all of its
  /// own. So they end one after another, and one's epilogue is covered by the others' steps.
  PTXKIT_DEVICE void finishStaggered(Accumulators<Config>& acc, int consumer) {
    stepUntil(acc, Config::kSteps - Config::kStagger);
    if constexpr (Config::kStagger > 0) {
      awaitTurn(consumer);
      stepUntil(acc, Config::kSteps);
      handOver(consumer);
    }
    finish(acc);
  }

  /// The same with one place that has wgmma, since each costs a tenth of the compile time. Before
  /// each step and after the last comes `between()`, which says whether it must be called again.
  template <class Between>
  PTXKIT_DEVICE void finishInOneLoop(Accumulators<Config>& acc, int consumer, int steps,
                                     Between between) {
#pragma unroll 1
    while (true) {
      const bool again = between();
      // Only stream-K's parts of a tile can be that short.
      if (Config::kStreamK && steps_ == steps && again) continue;
      if (steps_ == steps) break;
      if (Config::kStagger > 0 && steps_ == steps - Config::kStagger) awaitTurn(consumer);
      step(acc);
    }
    if constexpr (Config::kStagger > 0) handOver(consumer);
    finish(acc);
  }

  PTXKIT_DEVICE State nextState() const { return state_; }

  /// Calls `read(address)` on the next stage, which holds something other than operands.
  template <class Read>
  PTXKIT_DEVICE void readStage(Read read) {
    consumerWait(state_);
    read(state_.data());
    ptx::fenceProxyAsync();
    __syncwarp();
    consumerRelease(state_);
    advanceRing();
  }

 private:
  using Fragment = float[Config::kTileY / 2];

  /// FP8 tensor cores add with about 14 bits, so each block's result moves to real fp32 registers.
  static constexpr bool kPromotes = Config::kInputBytes == 1;

  PTXKIT_DEVICE static void awaitTurn(int consumer) {
    if (consumer > 0) ptx::barSync(kFirstOrderBarrier<Config> + consumer - 1, 2 * 128);
  }

  PTXKIT_DEVICE static void handOver(int consumer) {
    if (consumer < Config::kConsumers - 1)
      ptx::barArrive(kFirstOrderBarrier<Config> + consumer, 2 * 128);
  }

  PTXKIT_DEVICE bool hasRows(int mmaTile) const {
    return !Config::kSkipsRows || rowsLeft_ > placeOfMmaTile<Config>(0, mmaTile) * 64;
  }

  PTXKIT_DEVICE void multiplyBlock(Fragment& acc, int block, int mmaTile, bool accumulate) const {
    const int x =
        StageLayout<Config>::x(block) + placeOfMmaTile<Config>(0, mmaTile) * kMmaTileBytes;
    const int y = StageLayout<Config>::y(block);
    const u32 baseX = kPromotes ? encodedX_ : ptx::encodeAddress(state_.data() + offsetX_);
    const u32 baseY = kPromotes ? encodedY_ : ptx::encodeAddress(state_.data());
    Config::wgmma(acc, ptx::describe(baseX, x, Config::kTransposedX),
                  ptx::describe(baseY, y, Config::kTransposedY), accumulate);
  }

  PTXKIT_DEVICE void advance() {
    previous_ = state_;
    advanceRing();
    ++steps_;
  }

  PTXKIT_DEVICE void advanceRing() {
    constexpr int kStride = Config::kStageBytes / 16;
    const bool wraps = state_.stage + 1 >= Config::kStages;
    const int stride = wraps ? kStride * (1 - Config::kStages) : kStride;
    encodedX_ += stride;
    encodedY_ += stride;
    state_.advance();
  }

  PTXKIT_DEVICE void queueStep(Accumulators<Config>& acc, bool accumulate) const {
    consumerWait(state_);
    ptx::wgmmaFence();
#pragma unroll
    for (int block = 0; block < Config::kBlocksPerStage; ++block) {
#pragma unroll
      for (int mmaTile = 0; mmaTile < Config::kMmaTiles; ++mmaTile) {
        if (hasRows(mmaTile)) multiplyBlock(acc[mmaTile], block, mmaTile, accumulate || block > 0);
      }
    }
    ptx::wgmmaCommit();
  }

  PTXKIT_DEVICE auto scalesOf(int block, int mmaTile) const {
    if constexpr (Config::kBlockScaled) {
      const u32 first = offsetX_ / 128 + placeOfMmaTile<Config>(0, mmaTile) * 64;
      return FragmentScales<Config>(state_, block, first + rowInMmaTile());
    } else {
      struct Ones {
        PTXKIT_DEVICE float operator[](int) const { return 1; }
      };
      return Ones();
    }
  }

  /// A warpgroup has the time of another's multiply for all else that it does, so the next stage's
  /// barrier and addresses are seen to while its own multiply runs.
  PTXKIT_DEVICE void stepWithPromotion(Accumulators<Config>& acc) {
    constexpr int kTiles = Config::kMmaTiles, kTurns = Config::kBlocksPerStage * kTiles;
    Fragment partial;
    if (!isFull_) consumerWait(state_);
    isFull_ = false;
#pragma unroll
    for (int turn = 0; turn < kTurns; ++turn) {
      if (!hasRows(turn % kTiles)) {
        if (turn == kTurns - 1) consumerRelease(state_);
        continue;
      }
      ptx::fenceAccumulators(partial);
      ptx::wgmmaFence();
      multiplyBlock(partial, turn / kTiles, turn % kTiles, false);
      ptx::wgmmaCommit();
      // This waits for nothing. It keeps ptxas from loading the scales between two wgmma, where the
      // tensor cores would wait for them.
      if constexpr (Config::kBlockScaled) ptx::wgmmaWait<1>();
      const auto scales = scalesOf(turn / kTiles, turn % kTiles);
      if (turn == kTurns - 1) {
        const State next = state_.after(1);
        isFull_ = ptx::mbarrierTest(next.fullBarrier(), next.phase);
      }
      ptx::wgmmaWait<0>();
      ptx::fenceAccumulators(partial);
      if (turn == kTurns - 1) consumerRelease(state_);
#pragma unroll
      for (int i = 0; i < Config::kTileY / 2; ++i) acc[turn % kTiles][i] += partial[i] * scales[i];
    }
  }

  State state_, previous_;
  int steps_ = 0;
  u32 offsetX_;
  /// For FP8: where this consumer's operands lie in the stage, and whether they are known to be in.
  u32 encodedX_ = ptx::encodeAddress(ptx::sharedBase() + offsetX_);
  u32 encodedY_ = ptx::encodeAddress(ptx::sharedBase());
  bool isFull_ = false;
  /// Of the group, from this consumer's first row on.
  int rowsLeft_ = 0;
};

}  // namespace ptxkit::sm90
