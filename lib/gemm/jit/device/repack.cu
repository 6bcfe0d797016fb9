// Copies the operands that a product cannot read in place into rows along k that are aligned and
// padded with zeros. One launch covers both: A's blocks come first.
#include "basics.cuh"

namespace ptxkit {

template <int kBytes>
struct Unsigned {
  using Type = u16;
};
template <>
struct Unsigned<1> {
  using Type = unsigned char;
};
using Input = Unsigned<kInputBytes>::Type;

constexpr int kPerWord = 4 / kInputBytes;
constexpr int kWordsPerRow = kRepackPitch / kPerWord;
constexpr int kWordsPerThread = kRepackBlockBytes / 4 / kThreads;

template <int kRows, int kMatrices, i64 kLd, i64 kStride>
INLINE void copyRows(const Input* __restrict__ from, u32* __restrict__ to, u32 block) {
  constexpr i64 kWords = i64{kMatrices} * kRows * kWordsPerRow;
  const i64 first = i64{block} * kThreads * kWordsPerThread + threadIdx.x;
  u32 words[kWordsPerThread] = {};
#pragma unroll
  for (int i = 0; i < kWordsPerThread; ++i) {
    const u64 word = min(first + i * kThreads, kWords - 1);
    const u64 row = word / kWordsPerRow;
    const int k = word % kWordsPerRow * kPerWord;
    const Input* source = from + row / kRows * kStride + row % kRows * kLd + k;
#pragma unroll
    for (int j = 0; j < kPerWord; ++j) {
      if (k + j < kK) words[i] |= u32{source[j]} << (8 * kInputBytes * j);
    }
  }
#pragma unroll
  for (int i = 0; i < kWordsPerThread; ++i) {
    if (first + i * kThreads < kWords) to[first + i * kThreads] = words[i];
  }
}

template <int kRows, i64 kLd, i64 kStride>
INLINE void transposeTile(const Input* __restrict__ from, Input* __restrict__ to, u32 block) {
  constexpr int kSide = kRepackTileSide;
  constexpr int kTilesAlongK = kRepackPitch / kSide;
  constexpr int kTilesAlongRows = ceilDiv(kRows, kSide);
  __shared__ Input tile[kSide][kSide + kPerWord];
  const int firstK = block % kTilesAlongK * kSide;
  const int firstRow = block / kTilesAlongK % kTilesAlongRows * kSide;
  const i64 matrix = block / kTilesAlongK / kTilesAlongRows;
  const int inner = threadIdx.x % kSide;
#pragma unroll
  for (int outer = threadIdx.x / kSide; outer < kSide; outer += kThreads / kSide) {
    const bool inside = firstK + outer < kK && firstRow + inner < kRows;
    tile[outer][inner] =
        inside ? from[matrix * kStride + (firstK + outer) * kLd + firstRow + inner] : 0;
  }
  __syncthreads();
#pragma unroll
  for (int outer = threadIdx.x / kSide; outer < kSide; outer += kThreads / kSide) {
    if (firstRow + outer >= kRows) break;
    to[(matrix * kRows + firstRow + outer) * kRepackPitch + firstK + inner] = tile[inner][outer];
  }
}

template <bool kTransposed, int kRows, i64 kLd, i64 kStride>
INLINE void repackOperand(const Input* from, void* to, u32 block) {
  if constexpr (kTransposed) {
    transposeTile<kRows, kLd, kStride>(from, static_cast<Input*>(to), block);
  } else {
    copyRows<kRows, kStride == 0 ? 1 : kBatch, kLd, kStride>(from, static_cast<u32*>(to), block);
  }
}

extern "C" __global__ void __launch_bounds__(kThreads)
    repack(const Input* a, void* packedA, const Input* b, void* packedB) {
  releaseNextKernel();
  if (int(blockIdx.x) < kRepackBlocksA) {
    repackOperand<kTransposedA, kM, kLda, kStrideA>(a, packedA, blockIdx.x);
  } else {
    repackOperand<kTransposedB, kN, kLdb, kStrideB>(b, packedB, blockIdx.x - kRepackBlocksA);
  }
}

}  // namespace ptxkit
