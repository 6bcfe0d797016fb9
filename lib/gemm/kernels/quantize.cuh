// Turns 16-bit activations into e4m3 and its scales: each scale is the largest magnitude among its
// values over 448, which is e4m3's largest number.
#pragma once

#include "gemm/kernels/ptx/math.cuh"
#include "gemm/kernels/ptx/warp.cuh"

namespace ptxkit::quantize {

constexpr int kWidth = 8;

/// kWidth adjacent values of a row, with zeros past its end.
template <class Config>
class Chunk {
 public:
  PTXKIT_DEVICE Chunk(const u16* row, int first) : first_(first) {
    alignas(16) u16 bits[kWidth] = {};
    if constexpr (Config::kWholeChunks) {
      if (first < Config::kK) {
        *reinterpret_cast<uint4*>(bits) = *reinterpret_cast<const uint4*>(row + first);
      }
    } else {
#pragma unroll
      for (int i = 0; i < kWidth; ++i) {
        if (first + i < Config::kK) bits[i] = row[first + i];
      }
    }
#pragma unroll
    for (int i = 0; i < kWidth; ++i) values_[i] = ptx::widen<Config::kInput>(bits[i]);
  }

  /// A NaN does not count. It stays a NaN in e4m3.
  PTXKIT_DEVICE float largest(float soFar = 0) const {
#pragma unroll
    for (const float value : values_) soFar = fmaxf(soFar, fabsf(value));
    return soFar;
  }

  PTXKIT_DEVICE void store(unsigned char* row, float scale) const {
    alignas(8) u16 pairs[kWidth / 2];
#pragma unroll
    for (int i = 0; i < kWidth / 2; ++i) {
      pairs[i] = ptx::packE4m3(values_[2 * i] / scale, values_[2 * i + 1] / scale);
    }
    if constexpr (Config::kWholeChunks) {
      if (first_ < Config::kK) {
        *reinterpret_cast<uint2*>(row + first_) = *reinterpret_cast<const uint2*>(pairs);
      }
    } else {
#pragma unroll
      for (int i = 0; i < kWidth; ++i) {
        if (first_ + i < Config::kK) row[first_ + i] = pairs[i / 2] >> i % 2 * 8;
      }
    }
  }

 private:
  int first_;
  float values_[kWidth];
};

template <int kLanes>
PTXKIT_DEVICE float largestOfLanes(float value) {
#pragma unroll
  for (int mask = kLanes / 2; mask > 0; mask /= 2) {
    value = fmaxf(value, __shfl_xor_sync(~0U, value, mask));
  }
  return value;
}

/// Never 0 or denormal, so that a row of zeros can be divided by it.
PTXKIT_DEVICE float scaleFor(float largest) { return fmaxf(largest / 448, 0x1p-126f); }

/// Sixteen lanes take one block of k. `rows` are those of one matrix.
template <class Config>
__global__ void __launch_bounds__(Config::kThreads)
    blockKernel(const u16* input, unsigned char* output, float* scales, int matrices, int rows,
                int pitch) {
  constexpr int kLanes = 128 / kWidth, kBlocks = ceilDiv(Config::kK, 128);
  ptx::launchDependents();
  const i64 allRows = i64{matrices} * rows;
  const u64 index = (u64{blockIdx.x} * Config::kThreads + threadIdx.x) / kLanes;
  const i64 row = index / kBlocks;
  const int block = index % kBlocks;
  const Chunk<Config> chunk(input + min(row, allRows - 1) * Config::kK,
                            block * 128 + threadIdx.x % kLanes * kWidth);
  const float scale = scaleFor(largestOfLanes<kLanes>(chunk.largest()));
  if (row >= allRows) return;
  chunk.store(output + row * Config::kK, scale);
  if (threadIdx.x % kLanes != 0) return;
  const i64 matrix = matrices == 1 ? 0 : row / rows;
  scales[(matrix * kBlocks + block) * pitch + row - matrix * rows] = scale;
}

/// A block takes one row, and reads it a second time from the cache.
template <class Config>
__global__ void __launch_bounds__(Config::kThreads)
    rowKernel(const u16* input, unsigned char* output, float* scales) {
  constexpr int kWarps = Config::kThreads / 32, kStep = Config::kThreads * kWidth;
  __shared__ float ofWarps[kWarps];
  ptx::launchDependents();
  const i64 start = i64{blockIdx.x} * Config::kK;
  float largest = 0;
#pragma unroll 4
  for (i64 first = threadIdx.x * kWidth; first < Config::kK; first += kStep) {
    largest = Chunk<Config>(input + start, first).largest(largest);
  }
  largest = largestOfLanes<32>(largest);
  if (threadIdx.x % 32 == 0) ofWarps[threadIdx.x / 32] = largest;
  __syncthreads();
  const float scale = scaleFor(largestOfLanes<kWarps>(ofWarps[threadIdx.x % kWarps]));
  if (threadIdx.x == 0) scales[blockIdx.x] = scale;
#pragma unroll 4
  for (i64 first = threadIdx.x * kWidth; first < Config::kK; first += kStep) {
    Chunk<Config>(input + start, first).store(output + start, scale);
  }
}

}  // namespace ptxkit::quantize
