// The product of a few rows of A with a large B, which is bound by reading B once. A small block
// takes kTileColumns whole rows of B from memory straight into mma.sync's registers, so there is
// nothing to set up, and blocks that run together read adjacent memory.
#include "user_code.cuh"

#include "epilogue.cuh"

namespace ptxkit {

// A fragment is one load of a warp: a chunk of 16 bytes for each lane. Any order of k will do that
// A and B agree on, so chunks go into two multiplies as they come. mma.sync takes each quad of
// lanes for a row. To read longer runs, kFolds adjacent quads share one, and only sums of equal
// folds count.
constexpr int kRowsPerFragment = 8 / kFolds;
constexpr int kPairsA = ceilDiv(kFragmentsA, 2);
constexpr int kTileRowsB = kTileColumns * kHalves;

constexpr int kChunks = i64{kK} * kInputBytes / 16;
constexpr int kChunksPerStep = kWarps * kFolds * 4;
constexpr int kRounds = ceilDiv(kChunks, kChunksPerStep* kMostSteps);
/// In a round. No step lies wholly past k in every round: its operands would be constant zeros,
/// which ptxas 13.0 unpacks wrongly in FP8 on Hopper.
constexpr int kSteps = ceilDiv(kChunks, kChunksPerStep* kRounds);
constexpr int kChunksPerRound = kChunksPerStep * kSteps;

using Sums = float[4];

struct Lane {
  int warp = threadIdx.x / 32;
  int row = threadIdx.x % 32 / 4 / kFolds;
  int fold = threadIdx.x / 4 % kFolds;
  int chunk = warp * kFolds * 4 + threadIdx.x % (kFolds * 4);
};

/// A is read by every block and stays in L1. B is read once.
template <bool kKeeps>
INLINE uint4 loadChunk(const char* from, bool isWanted) {
  uint4 chunk = {};
#define LOAD_CHUNK(policy)                                         \
  asm volatile(                                                    \
      "{ .reg .pred p; setp.ne.u32 p, %5, 0;\n"                    \
      "@p ld.global.nc" policy ".v4.u32 {%0, %1, %2, %3}, [%4]; }" \
      : "+r"(chunk.x), "+r"(chunk.y), "+r"(chunk.z), "+r"(chunk.w) \
      : "l"(from), "r"(u32{isWanted}))
  if constexpr (kKeeps) {
    LOAD_CHUNK("");
  } else {
    LOAD_CHUNK(".L1::no_allocate");
  }
  return chunk;
}

INLINE void multiply(Sums& sums, uint4 a, uint2 b) {
  asm volatile("mma.sync.aligned." PTXKIT_MMA
               " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
               : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
               : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
}

/// FP8 tensor cores add with few bits, so their result is added apart.
INLINE void multiplyChunks(Sums& sums, uint4 top, uint4 bottom, uint4 b) {
  Sums part = {};
  Sums& target = kInputBytes == 1 ? part : sums;
  multiply(target, {top.x, bottom.x, top.y, bottom.y}, {b.x, b.y});
  multiply(target, {top.z, bottom.z, top.w, bottom.w}, {b.z, b.w});
  if constexpr (kInputBytes == 1) {
#pragma unroll
    for (int i = 0; i < 4; ++i) sums[i] += part[i];
  }
}

class Product {
 public:
  INLINE Product(const Operands& operands, Position corner) {
    a_ = static_cast<const char*>(operands.a) + corner.batch * kMatrixBytesA + lane_.row * kPitchA +
         lane_.chunk * 16;
    b_ = static_cast<const char*>(operands.b) + corner.batch * kMatrixBytesB +
         (i64{corner.column} + lane_.row) * kPitchB + lane_.chunk * 16;
    columnsLeft_ = kColumns - corner.column - lane_.row;
  }

  /// All of a round's loads are made before the first is waited for.
  INLINE void addRound(int round) {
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
      const i64 row = i * kRowsPerFragment / kTileColumns * kColumns + column;
      const bool isInside = kColumns % kTileColumns == 0 || column < columnsLeft_;
#pragma unroll
      for (int step = 0; step < kSteps; ++step) {
        const char* from = b_ + start + (row * kPitchB + step * kChunksPerStep * 16);
        b[step][i] = loadChunk<false>(from, isInside && isInRow(step));
      }
    }
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
#pragma unroll
      for (int i = 0; i < kFragmentsA; ++i) {
        const int row = i * kRowsPerFragment;
        const bool isInside = row + kRowsPerFragment <= kM || row + lane_.row < kM;
        const char* from = a_ + start + (row * kPitchA + step * kChunksPerStep * 16);
        a[step][i] = loadChunk<true>(from, isInside && isInRow(step));
      }
    }
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
#pragma unroll
      for (int pair = 0; pair < kPairsA; ++pair) {
        const uint4 top = a[step][2 * pair];
        const uint4 bottom = a[step][smaller(2 * pair + 1, kFragmentsA - 1)];
#pragma unroll
        for (int i = 0; i < kFragmentsB; ++i)
          multiplyChunks(sums_[pair][i], top, bottom, b[step][i]);
      }
    }
  }

  /// Each fold of each warp holds a part of every sum.
  INLINE void share(float (*parts)[kM][kTileRowsB]) const {
#pragma unroll
    for (int pair = 0; pair < kPairsA; ++pair) {
#pragma unroll
      for (int i = 0; i < kFragmentsB; ++i) {
#pragma unroll
        for (int j = 0; j < 4; ++j) {
          const int row = (2 * pair + j / 2) * kRowsPerFragment + lane_.row;
          const int quadOfB = threadIdx.x % 4 * 2 + j % 2;
          if (row >= kM || quadOfB % kFolds != lane_.fold) continue;
          parts[lane_.warp * kFolds + lane_.fold][row][i * kRowsPerFragment + quadOfB / kFolds] =
              sums_[pair][i][j];
        }
      }
    }
  }

 private:
  Lane lane_;
  const char *a_, *b_;
  int columnsLeft_;
  Sums sums_[kPairsA][kFragmentsB] = {};
};

// Without the 1, ptxas saves registers by keeping fewer loads on their way.
extern "C" __global__ void __launch_bounds__(32 * kWarps, 1)
    skinny_gemm(const __grid_constant__ Operands operands) {
  __shared__ __align__(16) float parts[kWarps * kFolds][kM][kTileRowsB];
  constexpr int kTiles = ceilDiv(kColumns, kTileColumns);
  const Position corner{kBatch == 1 ? 0 : int(blockIdx.x / kTiles), 0,
                        int(blockIdx.x % kTiles) * kTileColumns};
  const float scale = productScale(operands);
  Product product(operands, corner);
#pragma unroll 1
  for (int round = 0; round < kRounds; ++round) product.addRound(round);
  product.share(parts);
  __syncthreads();

  constexpr int kRunsPerRow = kTileColumns / 4;
#pragma unroll 1
  for (int run = threadIdx.x; run < kM * kRunsPerRow; run += 32 * kWarps) {
    const int row = run / kRunsPerRow, column = run % kRunsPerRow * 4;
    const Totals totals = addParts<kWarps * kFolds>([&](int part, bool isUp) {
      return *reinterpret_cast<const float4*>(&parts[part][row][column + isUp * kTileColumns]);
    });
    finishTotals(operands, scale, {corner.batch, row, corner.column + column}, totals);
  }
}

}  // namespace ptxkit
