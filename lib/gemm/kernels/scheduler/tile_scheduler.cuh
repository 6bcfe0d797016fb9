// Which tile a persistent block computes next, and over which part of k.
//
// X is the operand on wgmma's 64-row side and Y the one on its variable side. They are A and B, or
// B and A if kSwapAB.
#pragma once

#include "gemm/kernels/common.cuh"

namespace ptxkit {

/// The blocks of a cluster that share their loads by multicast.
template <class Config>
constexpr int kMulticastBlocks = Config::kClusterX * Config::kClusterY;

/// Into how many parts k is divided, within a cluster and among clusters.
template <class Config>
constexpr int kSplits = Config::kClusterSplits * Config::kGlobalSplits;

/// A block's rows of A.
template <class Config>
constexpr int kTileRows = Config::kSwapAB ? Config::kTileY : Config::kTileX;

/// Whether a tile's rows of D may end before the matrix does.
template <class Config>
constexpr bool kClipsRows = kGrouped<Config> || Config::kStreamK;

/// This block's place in its cluster.
template <class Config>
struct ClusterRank {
  int x = blockIdx.x % Config::kClusterX;
  int y = blockIdx.x / Config::kClusterX % Config::kClusterY;
  int split = blockIdx.x / kMulticastBlocks<Config> % Config::kClusterSplits;

  PTXKIT_DEVICE static int of(int x, int y, int split) {
    return x + Config::kClusterX * (y + Config::kClusterY * split);
  }
};

/// One block's tile, and its range of k in steps of one stage.
template <class Config>
struct WorkTile {
  int batch, x, y;
  int globalSplit, firstStep, steps;
  /// With groups, which of B's matrices it takes. With kClipsRows, where its rows end.
  int group, rowEnd;

  PTXKIT_DEVICE int firstRow() const { return Config::kSwapAB ? y : x; }
  PTXKIT_DEVICE int firstColumn() const { return Config::kSwapAB ? x : y; }
  PTXKIT_DEVICE int endOfRows(const Params& params) const {
    return kClipsRows<Config> ? rowEnd : rowsOf<Config>(params);
  }

  PTXKIT_DEVICE Position position(int offsetX, int offsetY) const {
    return Config::kSwapAB ? Position{batch, y + offsetY, x + offsetX}
                           : Position{batch, x + offsetX, y + offsetY};
  }
};

/// Work tiles are numbered by cluster, and each of the c clusters takes every c-th. The producer
/// and the consumers each ask a scheduler, and must get the same tiles, or the block hangs.
template <class Config, bool kForGroups = kGrouped<Config>>
class TileScheduler {
 public:
  /// D's largest size along X and Y, in elements and in the tiles of a cluster. They are constants
  /// because the compiler folds the raster order less well when they come from calls.
  static constexpr int kExtentX = Config::kSwapAB ? Config::kColumns : Config::kM;
  static constexpr int kExtentY = Config::kSwapAB ? Config::kM : Config::kColumns;
  static constexpr int kTilesX = ceilDiv(kExtentX, Config::kTileX* Config::kClusterX);
  static constexpr int kTilesY = ceilDiv(kExtentY, Config::kOutputY* Config::kClusterY);

  PTXKIT_DEVICE explicit TileScheduler(const Params& params) : params_(params) {}

  PTXKIT_DEVICE int extentX() const { return Config::kSwapAB ? kExtentX : rowsOf<Config>(params_); }
  PTXKIT_DEVICE int extentY() const { return Config::kSwapAB ? rowsOf<Config>(params_) : kExtentY; }

  PTXKIT_DEVICE int first() const {
    return blockIdx.x / (kMulticastBlocks<Config> * Config::kClusterSplits);
  }
  PTXKIT_DEVICE int next(int index) const {
    if constexpr (Config::kStreamK) return params_.streamK.next(index, order().clusters);
    return index + order().clusters;
  }
  PTXKIT_DEVICE int previous(int index) const { return index - order().clusters; }
  /// Whether this cluster has just finished a tile of D.
  PTXKIT_DEVICE bool followsTile(int index) const {
    if (Config::kStreamK && params_.streamK.followsPart(index, order().clusters)) return false;
    return index >= order().clusters;
  }
  PTXKIT_DEVICE bool isLast(int index) const {
    if constexpr (Config::kStreamK) return params_.streamK.isLast(index, order().clusters);
    // What takes one wave with the most rows takes one with fewer.
    return FixedOrder::workTiles <= FixedOrder::clusters || next(index) >= order().workTiles;
  }

  PTXKIT_DEVICE gemm::StreamK::Work workAt(int index) const {
    return params_.streamK.workAt(index, order().clusters, Config::kSteps);
  }

  PTXKIT_DEVICE WorkTile<Config> tileAt(u32 index) const {
    u32 x, y;
    gemm::rasterize(order(), Config::kStreamK ? workAt(index).tile : index, x, y);
    const ClusterRank<Config> rank;
    WorkTile<Config> tile = {};
    tile.batch = Config::kBatch == 1 ? 0 : index / order().perMatrix / Config::kGlobalSplits;
    tile.x = (x * Config::kClusterX + rank.x) * Config::kTileX;
    tile.y = (y * Config::kClusterY + rank.y) * Config::kOutputY;
    if constexpr (Config::kStreamK) tile.rowEnd = endOfOwnRows(tile.firstRow());
    // TMA is slow outside a matrix, so a tile at the edge moves back over its neighbour.
    if (Config::kShiftX) tile.x = min(tile.x, lastStart(extentX(), Config::kTileX));
    if (Config::kShiftY) tile.y = min(tile.y, lastStart(extentY(), Config::kOutputY));

    constexpr int kEach = Config::kSteps / kSplits<Config>;
    constexpr int kLonger = Config::kSteps % kSplits<Config>;
    tile.globalSplit = index / order().perMatrix % Config::kGlobalSplits;
    const int split = tile.globalSplit * Config::kClusterSplits + rank.split;
    tile.firstStep = split * kEach + min(split, kLonger);
    tile.steps = kEach + (kLonger > 0 && split < kLonger ? 1 : 0);
    if constexpr (Config::kStreamK) {
      tile.firstStep = workAt(index).firstStep;
      tile.steps = workAt(index).steps;
    }
    return tile;
  }

  /// For the warps that load. Where a tile is costly to find, they hand it on to the consumers.
  PTXKIT_DEVICE WorkTile<Config> find(int index) const { return tileAt(index); }
  PTXKIT_DEVICE void publish(int /*index*/, const WorkTile<Config>& /*tile*/) const {}

 private:
  /// The TileOrder of Config::kM rows.
  struct FixedOrder {
    static constexpr u32 height = Config::kRasterGroup, tilesY = kTilesY;
    static constexpr u32 perMatrix = kTilesX * kTilesY, perGroup = height * kTilesY;
    static constexpr u32 lastGroup = (kTilesX - 1) / height;
    static constexpr u32 lastHeight = kTilesX - lastGroup * height;
    static constexpr int clusters = Config::kClusters;
    static constexpr int workTiles = kTilesX * kTilesY * Config::kGlobalSplits * Config::kBatch;
  };

  PTXKIT_DEVICE decltype(auto) order() const {
    if constexpr (Config::kDynamicM) {
      return (params_.order);
    } else {
      return FixedOrder();
    }
  }

  /// A dynamic m may be less than one tile.
  PTXKIT_DEVICE static int lastStart(int extent, int tile) { return larger(extent - tile, 0); }

  /// Tiles that overlap may add in different orders, so only one of them may store a row.
  PTXKIT_DEVICE int endOfOwnRows(int unshifted) const {
    const int rows = rowsOf<Config>(params_);
    if constexpr (!(Config::kSwapAB ? Config::kShiftY : Config::kShiftX)) return rows;
    const int last = lastStart(rows, kTileRows<Config>);
    return unshifted < last ? last : unshifted < rows ? rows : 0;
  }

  const Params& params_;
};

}  // namespace ptxkit
