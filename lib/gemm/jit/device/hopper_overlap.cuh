// How the warpgroups hide their stores behind each other's multiplies.
#pragma once

#include "hopper_staging.cuh"

namespace ptxkit {

/// Chores are done between steps, on turns. A warpgroup that stays away for long holds up the ring
/// of stages, so there are as many turns as fit. Unless the warpgroups are out of step already,
/// each takes its turns kLag steps after the one before, which then keeps the tensor cores busy.
constexpr int kLag = kLead == 0 && kSteps >= 3 * kConsumers ? 1 : 0;
constexpr int kTurns = smaller(2 * StagedTile::kChores, kSteps - kLead - kLag * (kConsumers - 1));

__host__ __device__ constexpr int firstChoreOf(int turn) {
  return ceilDiv(turn * StagedTile::kChores, kTurns);
}

/// Finds the turn's chores bit by bit. A chain of comparisons, or the jump table that the compiler
/// makes of one, takes long enough to starve the tensor cores.
template <int kFirst, int kCount>
INLINE void doChoresOfTurn(const StagedTile& staged, int job, int turn) {
  constexpr int kHalf = kCount / 2;
  if constexpr (kCount == 1) {
    constexpr int kBegin = firstChoreOf(kFirst), kEnd = firstChoreOf(kFirst + 1);
    if constexpr (kBegin < kEnd) staged.doChores<kBegin, kEnd>(job);
  } else if constexpr (kFirst + kHalf >= kTurns) {
    doChoresOfTurn<kFirst, kHalf>(staged, job, turn);
  } else if ((turn & kHalf) == 0) {
    doChoresOfTurn<kFirst, kHalf>(staged, job, turn);
  } else {
    doChoresOfTurn<kFirst + kHalf, kHalf>(staged, job, turn);
  }
}

/// Sends the tile of `job` during the early steps of the next, whose sum has begun.
INLINE void sendWhileSumming(const StagedTile& staged, int job, Multiplier& multiplier,
                             TileSums& sums, int consumer) {
  constexpr int kMostTurns = 128;
  static_assert(kTurns <= kMostTurns);
  int turn = opaque(-consumer * kLag);
#pragma unroll 1
  while (true) {
    if (kLag == 0 || turn >= 0) doChoresOfTurn<0, kMostTurns>(staged, job, turn);
    if (++turn == kTurns) break;
    multiplier.addStep(sums);
  }
}

/// Each warpgroup keeps its last kLead steps until the one before it has queued all of its own. So
/// they end one after another, and one's epilogue is covered by the others' steps.
INLINE void finishInOrder(Multiplier& multiplier, TileSums& sums, int consumer) {
  multiplier.addUntil(sums, kSteps - kLead);
  if constexpr (kLead > 0) {
    if (consumer > 0) syncThreads(kFirstHandoverBarrier + consumer - 1, 2 * 128);
    multiplier.addUntil(sums, kSteps);
    if (consumer < kConsumers - 1) announceArrival(kFirstHandoverBarrier + consumer, 2 * 128);
  }
  multiplier.finish(sums);
}

}  // namespace ptxkit
