// The epilogue as a kernel of its own, for what cuBLASLt cannot fuse.
#pragma once

#include "gemm/kernels/epilogue/epilogue.cuh"

namespace ptxkit {

/// Each thread turns kVectorWidth adjacent elements of the product into elements of D, with one
/// access for each operand.
template <class Config>
__global__ void __launch_bounds__(Config::kThreads)
    separateEpilogueKernel(const Element<Config::kProduct>* __restrict__ product,
                           const Params params) {
  constexpr int kWidth = Config::kVectorWidth;
  constexpr u64 kVectorsPerRow = Config::kColumns / kWidth;
  const u64 rows = rowsOf<Config>(params);
  const u64 vector = u64{blockIdx.x} * Config::kThreads + threadIdx.x;
  const u64 row = vector / kVectorsPerRow;
  if (row >= Config::kBatch * rows) return;
  const Position at{int(row / rows), int(row % rows), int(vector % kVectorsPerRow) * kWidth};

  using Stored = StoredVector<Config::kProduct, kWidth>;
  ProductVector<Config, kWidth> loaded;
#pragma unroll
  for (int half = 0; half < Config::kHalves; ++half) {
    const Stored stored = *reinterpret_cast<const Stored*>(product + row * Config::kProductPitch +
                                                           half * Config::kColumns + at.column);
    loaded.halves[half] = widen(stored);
  }
  storeWithEpilogue(params, productScale<Config>(params), at,
                    loaded * rowScalesAt<Config, kWidth>(params, at));
}

}  // namespace ptxkit
