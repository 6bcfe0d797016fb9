// Hides a tile's store behind the early steps of the next tile's main loop.
#pragma once

#include "gemm/kernels/sm90/staged_store.cuh"

namespace ptxkit::sm90 {

template <class Config>
class DeferredStore {
  /// Slices are stored between steps, on turns. A warpgroup that stays away for long holds up the
  /// ring of stages, so there are as many turns as fit. Unless the warpgroups are staggered
  /// already, each takes its turns kLag steps after the one before, which then keeps the tensor
  /// cores busy.
  static constexpr int kSlices = StagedStore<Config>::kSlices;
  static constexpr int kLag = Config::kStagger == 0 && Config::kSteps >= 3 * Config::kConsumers;
  static constexpr int kFitting =
      Config::kSteps - Config::kStagger - kLag * (Config::kConsumers - 1);
  /// A power of two, because a division on every turn costs 1%.
  static constexpr int kTurnsPerSubtile = 8;
  static constexpr int kCompactTurns =
      (kSubtiles<Config> - 1) * kTurnsPerSubtile + kStripsPerSubtile + 1;

 public:
  /// One piece of code serves every turn, so the kernel compiles in two thirds of the time.
  static constexpr bool kIsCompact = kHasLongSteps<Config> && Config::kHoldsRounded &&
                                     Config::kTmaStore && Config::kOutput != DataType::F32 &&
                                     kFitting >= kCompactTurns;

  /// For the work tile before `index`, if there is one.
  PTXKIT_DEVICE DeferredStore(const StagedStore<Config>& store,
                              const TileScheduler<Config>& scheduler, int index, int consumer)
      : store_(store),
        index_(scheduler.previous(index)),
        turn_(opaque(!scheduler.followsTile(index) ? kTurns : -consumer * kLag)) {}

  /// Says whether there are more.
  PTXKIT_DEVICE bool takeTurn() {
    constexpr int kMostTurns = 128;
    static_assert(kTurns <= kMostTurns);
    const u32 turn = turn_++;
    if (turn >= kTurns) return turn_ < kTurns;
    if constexpr (kIsCompact) {
      store_.storeSlice(index_, turn / kTurnsPerSubtile, turn % kTurnsPerSubtile);
    } else {
      storeSlicesOfTurn<0, kMostTurns>(turn);
    }
    return turn_ < kTurns;
  }

 private:
  static constexpr int kTurns =
      kIsCompact ? kCompactTurns : smaller((Config::kStreamK ? 1 : 2) * kSlices, kFitting);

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
