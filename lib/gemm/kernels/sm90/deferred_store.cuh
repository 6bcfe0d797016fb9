// Hides a tile's store behind the early steps of the next tile's main loop.
#pragma once

#include "gemm/kernels/sm90/staged_store.cuh"

namespace ptxkit::sm90 {

template <class Config>
class DeferredStore {
 public:
  /// For the work tile before `index`, if there is one.
  PTXKIT_DEVICE DeferredStore(const StagedStore<Config>& store,
                              const TileScheduler<Config>& scheduler, int index, int consumer)
      : store_(store),
        index_(scheduler.previous(index)),
        turn_(opaque(scheduler.isFirst(index) ? kTurns : -consumer * kLag)) {}

  PTXKIT_DEVICE void takeTurn() {
    constexpr int kMostTurns = 128;
    static_assert(kTurns <= kMostTurns);
    const u32 turn = turn_++;
    if (turn >= kTurns) return;
    if constexpr (kTurns >= kSlices && Config::kHoldsRounded && Config::kTmaStore) {
      const u32 slice = (turn * kSlices + kTurns - 1) / kTurns;
      if (slice * kTurns < (turn + 1) * kSlices) store_.storeSlice(index_, opaque(int(slice)));
    } else {
      storeSlicesOfTurn<0, kMostTurns>(turn);
    }
  }

 private:
  /// Slices are stored between steps, on turns. A warpgroup that stays away for long holds up the
  /// ring of stages, so there are as many turns as fit. Unless the warpgroups are staggered
  /// already, each takes its turns kLag steps after the one before, which then keeps the tensor
  /// cores busy.
  static constexpr int kSlices = StagedStore<Config>::kSlices;
  static constexpr int kLag = Config::kStagger == 0 && Config::kSteps >= 3 * Config::kConsumers;
  static constexpr int kTurns =
      smaller(2 * kSlices, Config::kSteps - Config::kStagger - kLag * (Config::kConsumers - 1));

  /// Finds the turn's slices bit by bit. A chain of comparisons, or the jump table that the
  /// compiler makes of one, takes long enough to starve the tensor cores.
  template <int kFirst, int kCount>
  PTXKIT_DEVICE void storeSlicesOfTurn(int turn) const {
    constexpr int kHalf = kCount / 2;
    if constexpr (kCount == 1) {
      constexpr int kBegin = ceilDiv(kFirst * kSlices, kTurns);
      constexpr int kEnd = ceilDiv((kFirst + 1) * kSlices, kTurns);
      if constexpr (kBegin < kEnd) store_.template storeSlices<kBegin, kEnd>(index_);
    } else if constexpr (kFirst + kHalf >= kTurns) {
      storeSlicesOfTurn<kFirst, kHalf>(turn);
    } else if ((turn & kHalf) == 0) {
      storeSlicesOfTurn<kFirst, kHalf>(turn);
    } else {
      storeSlicesOfTurn<kFirst + kHalf, kHalf>(turn);
    }
  }

  const StagedStore<Config>& store_;
  int index_, turn_;
};

}  // namespace ptxkit::sm90
