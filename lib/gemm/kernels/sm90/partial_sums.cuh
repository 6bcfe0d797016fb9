// Stream-K's fix-up: a helper leaves its accumulators in global memory, and the tile's owner adds
// them to its own in a fixed order.
#pragma once

#include "gemm/kernels/sm90/mainloop.cuh"

namespace ptxkit::sm90 {

/// Each warp has a slot's flag and values to itself, so no block needs a barrier.
template <class Config>
class PartialSums {
 public:
  PTXKIT_DEVICE static void exchange(const Params& params, const gemm::StreamK::Work& work,
                                     Accumulators<Config>& acc) {
    if (work.helps) leave(placeOf(params, work.slot), acc);
    const int slots = work.owns ? params.streamK.slots() : 0;
#pragma unroll 1
    for (int slot = work.slot; slot < slots; slot += params.streamK.tiles.value)
      add(placeOf(params, slot), acc);
  }

 private:
  /// A lent workspace cannot be cleared, so the flag is a value that it will not hold by chance:
  /// two signalling NaNs. The owner clears it again.
  static constexpr u64 kReady = 0xFF9C'5A17'7FA3'E1D9;
  static constexpr int kVectorsPerMmaTile = Config::kTileY / 8;
  static constexpr int kVectors = Config::kMmaTiles * kVectorsPerMmaTile;

  /// A line with the flag, then the values.
  PTXKIT_DEVICE static char* placeOf(const Params& params, int slot) {
    const u32 block = slot * kMulticastBlocks<Config> + blockIdx.x % kMulticastBlocks<Config>;
    const u32 warp = block * Config::kConsumers * 4 + threadIdx.x / 32;
    return reinterpret_cast<char*>(params.partials) + warp * (128 + kVectors * 512);
  }

  PTXKIT_DEVICE static float4* vectorAt(char* place, int i) {
    return reinterpret_cast<float4*>(place + 128 + i * 512) + threadIdx.x % 32;
  }

  PTXKIT_DEVICE static void leave(char* place, const Accumulators<Config>& acc) {
#pragma unroll
    for (int i = 0; i < kVectors; ++i) {
      const float* const own = &acc[i / kVectorsPerMmaTile][i % kVectorsPerMmaTile * 4];
      __stcg(vectorAt(place, i), {own[0], own[1], own[2], own[3]});
    }
    __syncwarp();
    if (ptx::electOne()) ptx::storeRelease(place, kReady);
    __syncwarp();
  }

  PTXKIT_DEVICE static void add(char* place, Accumulators<Config>& acc) {
    while (!__all_sync(~0U, ptx::loadAcquire(place) == kReady)) {
    }
#pragma unroll
    for (int i = 0; i < kVectors; ++i) {
      float* const own = &acc[i / kVectorsPerMmaTile][i % kVectorsPerMmaTile * 4];
      const float4 other = __ldcg(vectorAt(place, i));
      own[0] += other.x, own[1] += other.y, own[2] += other.z, own[3] += other.w;
    }
    *reinterpret_cast<volatile u64*>(place) = 0;
  }
};

}  // namespace ptxkit::sm90
