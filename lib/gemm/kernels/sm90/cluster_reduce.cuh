// How a tile ends when k is split. Each block puts its accumulators where its stages were, as rows
// of D. Then each reduces a share of the cluster's, and stores it in D or among the global
// partials.
#pragma once

#include "gemm/kernels/epilogue/split_k.cuh"
#include "gemm/kernels/sm90/accumulators.cuh"

namespace ptxkit::sm90 {

template <class Config>
class ClusterReduce {
 public:
  PTXKIT_DEVICE static void share(const Accumulators<Config>& acc, int consumer) {
    ptx::barSync(kSplitBarrier, kThreads);
    forEachPair<Config>(consumer, [&](Pair<Config> pair) {
#pragma unroll
      for (int half = 0; half < Config::kHalves; ++half) {
        const Vector<2> vector = pair.from(acc, half);
        if constexpr (Config::kSwapAB) {
          *ptx::sharedAt<float>(offsetOf(pair.y, pair.x, half)) = vector.values[0];
          *ptx::sharedAt<float>(offsetOf(pair.y + 1, pair.x, half)) = vector.values[1];
        } else {
          *ptx::sharedAt<float2>(offsetOf(pair.x, pair.y, half)) = {vector.values[0],
                                                                    vector.values[1]};
        }
      }
    });
    if constexpr (kBlocks > 1) {
      ptx::clusterSync();
    } else {
      ptx::barSync(kSplitBarrier, kThreads);
    }
  }

  PTXKIT_DEVICE static void reduce(const Params& params, float scale,
                                   const WorkTile<Config>& tile) {
    constexpr int kVectorsPerRow = kColumns / 4;
    constexpr int kShare = ceilDiv(kRows * kVectorsPerRow, kBlocks);
    constexpr int kTurns = ceilDiv(kShare, kThreads);
    // A read from another block takes long, so many are made before the first store.
    constexpr int kTogether = ceilDiv(kTurns, ceilDiv(kTurns * kBlocks * Config::kHalves, 16));
    const u32 first = ClusterRank<Config>().split * kShare;
    const u32 end = min(first + kShare, kRows * kVectorsPerRow);
    const Position corner = tile.position(0, 0);
    const auto positionOf = [&](u32 vector) {
      return Position{corner.batch, corner.row + int(vector / kVectorsPerRow),
                      corner.column + int(vector % kVectorsPerRow) * 4};
    };
#pragma unroll 1
    for (u32 start = first + threadIdx.x; start < end; start += kTogether * kThreads) {
      ProductVector<Config> products[kTogether];
#pragma unroll
      for (int i = 0; i < kTogether; ++i) {
        const u32 vector = min(start + i * kThreads, end - 1);
        products[i] = reducePartials<Config, kBlocks>([&](int split, bool isUp) {
          return read(offsetOf(vector / kVectorsPerRow, vector % kVectorsPerRow * 4, isUp), split);
        });
      }
      // D may be C, so a load that followed a store would wait for it.
      Vector<4> results[kTogether];
      if constexpr (Config::kGlobalSplits == 1) {
#pragma unroll
        for (int i = 0; i < kTogether; ++i) {
          const u32 vector = start + i * kThreads;
          results[i] = finishProduct(params, scale, positionOf(min(vector, end - 1)), products[i]);
        }
      }
#pragma unroll
      for (int i = 0; i < kTogether; ++i) {
        const u32 vector = start + i * kThreads;
        if (vector >= end) break;
        if constexpr (Config::kGlobalSplits > 1) {
          storePartial(params, positionOf(vector), tile.globalSplit, products[i]);
        } else {
          storeVector<Config>(params, positionOf(vector), results[i]);
        }
      }
    }
    // A read from a block that has ended is a fault.
    if constexpr (kBlocks > 1) ptx::clusterSync();
  }

 private:
  static constexpr int kBlocks = Config::kClusterSplits, kThreads = kConsumerThreads<Config>;
  static constexpr int kRows = smaller(kTileRows<Config>, Config::kM);
  static constexpr int kColumns = Config::kSwapAB ? Config::kTileX : Config::kOutputY;

  PTXKIT_DEVICE static u32 offsetOf(int row, int column, bool isUp) {
    return 4 * (row * Config::kReducePitch + (isUp ? kColumns : 0) + column);
  }

  PTXKIT_DEVICE static float4 read(u32 offset, int split) {
    if constexpr (kBlocks == 1) {
      return *ptx::sharedAt<float4>(offset);
    } else {
      const ClusterRank<Config> rank;
      return ptx::loadFromCluster(
          ptx::mapa(ptx::sharedBase() + offset, ClusterRank<Config>::of(rank.x, rank.y, split)));
    }
  }
};

}  // namespace ptxkit::sm90
