// The product of a few rows of A with a large B, which is bound by reading B once. A small block
// takes kTileColumns whole rows of B from memory straight into mma.sync's registers, so there is
// nothing to set up, and blocks that run together read adjacent memory.
#pragma once

#include "gemm/kernels/epilogue/split_k.cuh"
#include "gemm/kernels/ptx/memory.cuh"
#include "gemm/kernels/ptx/mma.cuh"

namespace ptxkit::skinny {

/// A fragment is one load of a warp: a chunk of 16 bytes for each lane. Any order of k will do that
/// A and B agree on, so chunks go into two multiplies as they come. mma.sync takes each quad of
/// lanes for a row. To read longer runs, kFolds adjacent quads share one, and only the accumulators
/// of equal folds count.
template <class Config>
class Mainloop {
  static constexpr int kFolds = Config::kFolds, kTileColumns = Config::kTileColumns;
  static constexpr int kFragmentsA = Config::kFragmentsA, kFragmentsB = Config::kFragmentsB;
  static constexpr int kRowsPerFragment = 8 / kFolds;
  static constexpr int kPairsA = ceilDiv(kFragmentsA, 2);
  static constexpr int kChunks = i64{Config::kK} * Config::kInputBytes / 16;
  static constexpr int kChunksPerStep = Config::kWarps * kFolds * 4;

 public:
  static constexpr int kRounds = ceilDiv(kChunks, kChunksPerStep* Config::kMostSteps);
  /// Each fold of each warp holds a partial of every result.
  static constexpr int kPartials = Config::kWarps * kFolds;
  using Partial = float[Config::kM][kTileColumns * Config::kHalves];

  PTXKIT_DEVICE Mainloop(const Params& params, Position corner) : params_(params) {
    a_ = static_cast<const char*>(params.a) + corner.batch * Config::kMatrixBytesA +
         lane_.row * Config::kPitchA + lane_.chunk * 16;
    b_ = static_cast<const char*>(params.b) + corner.batch * Config::kMatrixBytesB +
         (i64{corner.column} + lane_.row) * Config::kPitchB + lane_.chunk * 16;
    columnsLeft_ = Config::kColumns - corner.column - lane_.row;
  }

  /// All of a round's loads are made before the first is waited for. A is read by every block and
  /// stays in L1, and B is read once.
  PTXKIT_DEVICE void addRound(int round) {
    const int rows = rowsOf<Config>(params_);
    const i64 start = i64{round} * kChunksPerRound * 16;
    const int chunksLeft = kChunks - round * kChunksPerRound - lane_.chunk;
    const auto isInRow = [&](int step) {
      return (kRounds - 1) * kChunksPerRound + (step + 1) * kChunksPerStep <= kChunks ||
             step * kChunksPerStep < chunksLeft;
    };
    uint4 a[kSteps][kFragmentsA], b[kSteps][kFragmentsB];
#pragma unroll
    for (int i = 0; i < kFragmentsB; ++i) {
      const int column = i * kRowsPerFragment % kTileColumns;
      const i64 row = i * kRowsPerFragment / kTileColumns * Config::kColumns + column;
      const bool isInside = Config::kColumns % kTileColumns == 0 || column < columnsLeft_;
#pragma unroll
      for (int step = 0; step < kSteps; ++step) {
        const char* from = b_ + start + (row * Config::kPitchB + step * kChunksPerStep * 16);
        b[step][i] = ptx::loadIf<kLoadB>(from, isInside && isInRow(step));
      }
    }
    if (Config::kConstantB && round == 0) ptx::followPreviousKernel<Config>();
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
#pragma unroll
      for (int i = 0; i < kFragmentsA; ++i) {
        const int row = i * kRowsPerFragment;
        const bool isInside = row + kRowsPerFragment <= rows || row + lane_.row < rows;
        const char* from = a_ + start + (row * Config::kPitchA + step * kChunksPerStep * 16);
        a[step][i] = ptx::loadIf<kLoadA>(from, isInside && isInRow(step));
      }
    }
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
#pragma unroll
      for (int pair = 0; pair < kPairsA; ++pair) {
        const uint4 top = a[step][2 * pair];
        const uint4 bottom = a[step][smaller(2 * pair + 1, kFragmentsA - 1)];
#pragma unroll
        for (int i = 0; i < kFragmentsB; ++i) multiply(acc_[pair][i], top, bottom, b[step][i]);
      }
    }
  }

  PTXKIT_DEVICE void share(Partial* partials) const {
#pragma unroll
    for (int pair = 0; pair < kPairsA; ++pair) {
#pragma unroll
      for (int i = 0; i < kFragmentsB; ++i) {
#pragma unroll
        for (int j = 0; j < 4; ++j) {
          const int row = (2 * pair + j / 2) * kRowsPerFragment + lane_.row;
          const int quadOfB = threadIdx.x % 4 * 2 + j % 2;
          if (row >= Config::kM || quadOfB % kFolds != lane_.fold) continue;
          partials[lane_.warp * kFolds + lane_.fold][row][i * kRowsPerFragment + quadOfB / kFolds] =
              acc_[pair][i][j];
        }
      }
    }
  }

 private:
  /// In a round. No step lies wholly past k in every round: its operands would be constant zeros,
  /// which ptxas 13.0 unpacks wrongly in FP8 on Hopper.
  static constexpr int kSteps = ceilDiv(kChunks, kChunksPerStep* kRounds);
  static constexpr int kChunksPerRound = kChunksPerStep * kSteps;

  static constexpr bool kWaitsForB = Config::kDependentLaunch && !Config::kConstantB;
  static constexpr auto kLoadA =
      Config::kDependentLaunch ? ptx::Load::Coherent : ptx::Load::ReadOnly;
  /// A model's weights would push the code and data of its other kernels out of L2.
  static constexpr auto kLoadB = Config::kConstantB ? ptx::Load::EvictFirst
                                 : kWaitsForB       ? ptx::Load::CoherentOnce
                                                    : ptx::Load::ReadOnce;

  using Accumulators = float[4];

  struct Lane {
    int warp = threadIdx.x / 32;
    int row = threadIdx.x % 32 / 4 / kFolds;
    int fold = threadIdx.x / 4 % kFolds;
    int chunk = warp * kFolds * 4 + threadIdx.x % (kFolds * 4);
  };

  /// FP8 tensor cores add with few bits, so their result is added apart.
  PTXKIT_DEVICE static void multiply(Accumulators& acc, uint4 top, uint4 bottom, uint4 b) {
    constexpr bool kPromotes = Config::kInputBytes == 1;
    Accumulators partial = {};
    Accumulators& target = kPromotes ? partial : acc;
    ptx::mma<Config::kInput>(target, {top.x, bottom.x, top.y, bottom.y}, {b.x, b.y});
    ptx::mma<Config::kInput>(target, {top.z, bottom.z, top.w, bottom.w}, {b.z, b.w});
    if constexpr (kPromotes) {
#pragma unroll
      for (int i = 0; i < 4; ++i) acc[i] += partial[i];
    }
  }

  const Params& params_;
  Lane lane_;
  const char *a_, *b_;
  int columnsLeft_;
  Accumulators acc_[kPairsA][kFragmentsB] = {};
};

// Without the 1, ptxas saves registers by keeping fewer loads on their way.
template <class Config>
__global__ void __launch_bounds__(32 * Config::kWarps, 1)
    gemmKernel(const __grid_constant__ Params params) {
  using Loop = Mainloop<Config>;
  constexpr int kTileColumns = Config::kTileColumns;
  constexpr int kTiles = ceilDiv(Config::kColumns, kTileColumns);
  __shared__ __align__(16) typename Loop::Partial partials[Loop::kPartials];
  const Position corner{Config::kBatch == 1 ? 0 : int(blockIdx.x / kTiles), 0,
                        int(blockIdx.x % kTiles) * kTileColumns};
  // With a constant B, the wait for the previous kernel comes in the first round.
  if constexpr (Config::kDependentLaunch && !Config::kConstantB)
    ptx::followPreviousKernel<Config>();
  float scale = Config::kConstantB ? 0 : productScale<Config>(params);
  Loop mainloop(params, corner);
#pragma unroll 1
  for (int round = 0; round < Loop::kRounds; ++round) mainloop.addRound(round);
  if constexpr (Config::kConstantB) scale = productScale<Config>(params);
  mainloop.share(partials);
  __syncthreads();

  constexpr int kVectorsPerRow = kTileColumns / 4;
  const int vectors = rowsOf<Config>(params) * kVectorsPerRow;
#pragma unroll 1
  for (int vector = threadIdx.x; vector < vectors; vector += 32 * Config::kWarps) {
    const int row = vector / kVectorsPerRow, column = vector % kVectorsPerRow * 4;
    const Position at{corner.batch, row, corner.column + column};
    const auto scales = rowScalesAt<Config, 4>(params, at);
    const auto product = reducePartials<Config, Loop::kPartials>([&](int index, bool isUp) {
      return *reinterpret_cast<const float4*>(&partials[index][row][column + isUp * kTileColumns]);
    });
    storeWithEpilogue(params, scale, at, product * scales);
  }
}

}  // namespace ptxkit::skinny
