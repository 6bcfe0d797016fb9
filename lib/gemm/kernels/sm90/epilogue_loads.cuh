// What the epilogue adds to a tile, fetched early enough that no consumer waits for memory.
#pragma once

#include "gemm/kernels/sm90/accumulators.cuh"
#include "gemm/kernels/sm90/subtiles.cuh"
#include "gemm/kernels/sm90/thread_elements.cuh"

namespace ptxkit::sm90 {

/// A tile's bias, asked for before its main loop. Along Y each warp holds one copy, spread over its
/// lanes.
template <class Config>
class TileBias {
 public:
  PTXKIT_DEVICE TileBias(const Params& params, const WorkTile<Config>& tile, int consumer) {
    if constexpr (Config::kBias) {
      const i64 start = i64{tile.group} * Config::kN;
#pragma unroll
      for (int i = 0; i < kParts; ++i) {
        if constexpr (Config::kSwapAB) {
          held_[i] = fetchVector<Config, kWidth>(params.bias, start,
                                                 tile.x + Pair<Config>(consumer, i / 2, i % 2).x);
        } else {
          held_[i] =
              fetchVector<Config, kWidth>(params.bias, start + i / kAcross * Config::kColumns,
                                          tile.y + i % kAcross * 64 + threadIdx.x % 32 * 2);
        }
      }
    }
  }

  PTXKIT_DEVICE void addTo(Accumulators<Config>& acc) const {
    if constexpr (Config::kBias) {
#pragma unroll
      for (int group = 0; group < Config::kTileY / 8; ++group) {
        const Vector<kWidth> alongY = Config::kSwapAB ? Vector<kWidth>{} : widen(fromLane(group));
#pragma unroll
        for (int mmaTile = 0; mmaTile < Config::kMmaTiles; ++mmaTile) {
#pragma unroll
          for (int i = 0; i < 4; ++i) {
            acc[mmaTile][group * 4 + i] += Config::kSwapAB
                                               ? widen(held_[mmaTile * 2 + i / 2]).values[0]
                                               : alongY.values[i % kWidth];
          }
        }
      }
    }
  }

 private:
  static constexpr int kWidth = Config::kSwapAB ? 1 : 2;
  static constexpr int kAcross = ceilDiv(Config::kOutputY, 64);
  static constexpr int kParts = Config::kSwapAB ? 2 * Config::kMmaTiles : Config::kHalves * kAcross;

  using Stored = StoredVector<Config::kOutput, kWidth>;

  /// This thread's two columns in a group of eight.
  PTXKIT_DEVICE Stored fromLane(int group) const {
    const int half = group / (Config::kOutputY / 8), inHalf = group % (Config::kOutputY / 8);
    Stored stored = held_[half * kAcross + inHalf / 8];
    u32 words[ceilDiv(sizeof stored, 4)];
    memcpy(words, &stored, sizeof stored);
#pragma unroll
    for (u32& word : words) word = __shfl_sync(~0U, word, inHalf % 8 * 4 + threadIdx.x % 4);
    memcpy(&stored, words, sizeof stored);
    return stored;
  }

  Stored held_[kParts];
};

/// C and the residual follow a tile's last step through the ring of stages, so they need no memory
/// or barriers of their own.
template <class Config>
class AddendLoader {
 public:
  /// For the producer.
  PTXKIT_DEVICE static void load(const SubtileMaps<Config>& maps, const WorkTile<Config>& tile,
                                 PipelineState<Config>& state) {
#pragma unroll
    for (int first = 0; first < kSubtiles<Config>; first += kPerStage) {
      const int end = smaller(first + kPerStage, kSubtiles<Config>);
      int bytes = 0;
#pragma unroll
      for (int index = first; index < end; ++index) {
        bytes += Config::kConsumers * Subtile<Config>(index).bytes();
      }
      producerAcquire(state, bytes);
#pragma unroll
      for (int index = first; index < end; ++index) {
#pragma unroll
        for (int consumer = 0; consumer < Config::kConsumers; ++consumer) {
          const Subtile<Config> subtile(index);
          const Position at = subtile.position(tile, consumer);
          ptx::tmaLoad(state.data() + offsetOf(index, consumer), subtile.map(maps),
                       {at.column, at.row, at.batch}, state.fullBarrier());
        }
      }
      state.advance();
    }
  }

  /// For the producer, in each step. The ring is too short to cover the time that memory takes when
  /// every block asks at once, so each of the tile's last steps asks L2 for one subtile.
  PTXKIT_DEVICE static void prefetch(const SubtileMaps<Config>& maps, const WorkTile<Config>& tile,
                                     int step) {
    const u32 index = step - (tile.steps - kSubtiles<Config>);
    if (index >= kSubtiles<Config>) return;
    const Subtile<Config> subtile(index);
#pragma unroll
    for (int consumer = 0; consumer < Config::kConsumers; ++consumer) {
      const Position at = subtile.position(tile, consumer);
      ptx::tmaPrefetch(subtile.map(maps), {at.column, at.row, at.batch});
    }
  }

  /// The stages that load() fills.
  __host__ __device__ static constexpr int stages() {
    return ceilDiv(kSubtiles<Config>, kPerStage);
  }

  /// Replaces each of the tile's accumulators by `combine(value, up, element)`.
  template <class Combine>
  PTXKIT_DEVICE static void merge(Accumulators<Config>& acc, Mainloop<Config>& mainloop,
                                  int consumer, Combine combine) {
#pragma unroll
    for (int first = 0; first < kSubtiles<Config>; first += kPerStage) {
      mainloop.readStage([&](u32 stage) {
#pragma unroll
        for (int index = first; index < smaller(first + kPerStage, kSubtiles<Config>); ++index) {
          mergeSubtile(acc, Subtile<Config>(index), stage + offsetOf(index, consumer), combine);
        }
      });
    }
  }

 private:
  static constexpr int kPerStage =
      larger(1, Config::kStageBytes / (Config::kConsumers * kMmaTileBytes));

  PTXKIT_DEVICE static u32 offsetOf(int index, int consumer) {
    return (index % kPerStage * Config::kConsumers + consumer) * kMmaTileBytes;
  }

  template <class Combine>
  PTXKIT_DEVICE static void mergeSubtile(Accumulators<Config>& acc, Subtile<Config> subtile,
                                         u32 address, Combine combine) {
#pragma unroll
    for (int strip = 0; strip < kStripsPerSubtile; ++strip) {
      if (subtile.pairsIn(strip) == 0) break;
      const Strip loaded = subtile.read(address, strip);
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        if (i >= subtile.pairsIn(strip)) break;
        const Vector<2> elements = unpackPair<Config::kOutput>(loaded.words, i);
        float* const pair = acc[subtile.mmaTile] + 2 * (subtile.firstPairOf(strip) + i);
        const float* const up = pair + (Config::kSwiGlu ? Config::kOutputY / 2 : 0);
        pair[0] = combine(pair[0], up[0], elements.values[0]);
        pair[1] = combine(pair[1], up[1], elements.values[1]);
      }
    }
  }
};

/// Takes a tile's accumulators through the steps of the epilogue that come before kFirstLateStep.
template <class Config>
PTXKIT_DEVICE void beginEpilogue(const Params& params, float scale, const TileBias<Config>& bias,
                                 Mainloop<Config>& mainloop, int consumer,
                                 const WorkTile<Config>& tile, Accumulators<Config>& acc) {
  scaleAccumulators<Config>(acc, scale);
  bias.addTo(acc);
  const auto merge = [&](const void* matrix, auto combine) {
    if constexpr (Config::kTmaAddends) {
      AddendLoader<Config>::merge(acc, mainloop, consumer, combine);
    } else if (matrix != nullptr) {
      // It never is null. With no branch here, ptxas holds all the loads until the stores, and
      // spills.
      ThreadElements<Config>(params, tile, consumer).merge(acc, matrix, combine);
    }
  };
  if constexpr (Config::kAddend) {
    if (readsAddend<Config>(params))
      merge(params.c, [&](float x, float, float c) { return x + params.beta * c; });
  }
  if constexpr (Config::kResidual) {
    merge(params.residual,
          [](float x, float up, float residual) { return activate<Config>(x, up) + residual; });
  }
}

}  // namespace ptxkit::sm90
