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

template <class Config>
class Mainloop {
 public:
  using State = PipelineState<Config>;

  PTXKIT_DEVICE explicit Mainloop(int consumer)
      : offsetX_(placeOfMmaTile<Config>(consumer, 0) * kMmaTileBytes) {}

  /// With groups, the producer finds each tile, and MMA tiles past the group's end are left out.
  PTXKIT_DEVICE void awaitTile(const TileScheduler<Config>& scheduler, int index) {
    if constexpr (kGrouped<Config>) {
      consumerWait(state_);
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
#pragma unroll 1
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
  /// `between()` comes before each further step, and after the last. It is all one loop because
  /// each place that has wgmma costs a tenth of the compile time.
  template <class Between>
  PTXKIT_DEVICE void finishStaggered(Accumulators<Config>& acc, int consumer, Between between) {
    constexpr int kBarrier = kFirstOrderBarrier<Config>;
#pragma unroll 1
    while (true) {
      between();
      if (steps_ == Config::kSteps) break;
      if (Config::kStagger > 0 && steps_ == Config::kSteps - Config::kStagger && consumer > 0) {
        ptx::barSync(kBarrier + consumer - 1, 2 * 128);
      }
      step(acc);
    }
    if (Config::kStagger > 0 && consumer < Config::kConsumers - 1) {
      ptx::barArrive(kBarrier + consumer, 2 * 128);
    }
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
    state_.advance();
  }

 private:
  using Fragment = float[Config::kTileY / 2];

  /// FP8 tensor cores add with about 14 bits, so each block's result moves to real fp32 registers.
  static constexpr bool kPromotes = Config::kInputBytes == 1;

  PTXKIT_DEVICE bool hasRows(int mmaTile) const {
    constexpr bool kMayBeEmpty =
        kGrouped<Config> && !Config::kSwapAB && (Config::kTileX > 64 || Config::kClusterX > 1);
    return !kMayBeEmpty || rowsLeft_ > placeOfMmaTile<Config>(0, mmaTile) * 64;
  }

  PTXKIT_DEVICE void multiplyBlock(Fragment& acc, int block, int mmaTile, bool accumulate) const {
    const int x =
        StageLayout<Config>::x(block) + placeOfMmaTile<Config>(0, mmaTile) * kMmaTileBytes;
    const int y = StageLayout<Config>::y(block);
    Config::wgmma(acc, ptx::describe(state_.data() + offsetX_, x, Config::kTransposedX),
                  ptx::describe(state_.data(), y, Config::kTransposedY), accumulate);
  }

  PTXKIT_DEVICE void advance() {
    previous_ = state_;
    state_.advance();
    ++steps_;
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

  PTXKIT_DEVICE void stepWithPromotion(Accumulators<Config>& acc) const {
    constexpr int kTiles = Config::kMmaTiles, kTurns = Config::kBlocksPerStage * kTiles;
    Fragment partial;
    consumerWait(state_);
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
      const auto scales = scalesOf(turn / kTiles, turn % kTiles);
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
  /// Of the group, from this consumer's first row on.
  int rowsLeft_ = 0;
};

}  // namespace ptxkit::sm90
