// The work tiles of a grouped product, whose row counts are known only on the GPU.
#pragma once

#include "gemm/kernels/ptx/memory.cuh"
#include "gemm/kernels/scheduler/tile_scheduler.cuh"

namespace ptxkit {

/// Tiles are numbered group after group. Within a group they run down raster groups, so that the
/// blocks that read the same rows of B run together.
template <class Config>
class TileScheduler<Config, true> {
 public:
  /// For one warp. A count is clamped, so that whatever it says, its rows are inside A and D.
  PTXKIT_DEVICE static void readGroups(const Params& params) {
    constexpr int kEach = ceilDiv(Config::kGroups, 32);
    const int lane = threadIdx.x % 32, first = lane * kEach, rows = rowsOf<Config>(params);
    const auto given = [&](int group) {
      return group < Config::kGroups ? __ldcg(params.groupRows + group) : 0;
    };
    int ends[kEach];
#pragma unroll
    for (int i = 0; i < kEach; ++i) {
      ends[i] = min(max(given(first + i), 0), Config::kMaskedGroups ? capacity(params) : rows);
    }

    int start = 0;
    if constexpr (!Config::kMaskedGroups) {
#pragma unroll
      for (int i = 1; i < kEach; ++i) ends[i] = max(ends[i], ends[i - 1]);
      start = ofEarlierLanes(ends[kEach - 1], [](int a, int b) { return max(a, b); });
    }
    int tiles[kEach];
#pragma unroll
    for (int i = 0; i < kEach; ++i) {
      ends[i] = max(ends[i], start);
      tiles[i] = (i > 0 ? tiles[i - 1] : 0) + (u32(ends[i] - start) + kRows - 1) / kRows;
      if (!Config::kMaskedGroups) start = ends[i];
    }
    const int earlier = ofEarlierLanes(tiles[kEach - 1], [](int a, int b) { return a + b; });
    if (lane == 0) table()[0] = {0, 0};
#pragma unroll
    for (int i = 0; i < kEach; ++i) {
      if (first + i < Config::kGroups) table()[first + i + 1] = {earlier + tiles[i], ends[i]};
    }
  }

  PTXKIT_DEVICE explicit TileScheduler(const Params& params) : params_(params) {}

  /// For whole warps, after readGroups(). False if this block has no tile. The shuffle lets ptxas
  /// keep the main loop in uniform registers.
  PTXKIT_DEVICE bool countTiles() {
    workTiles_ = __shfl_sync(~0U, table()[Config::kGroups].tiles * kTilesAcross, 0);
    return first() < workTiles_;
  }

  PTXKIT_DEVICE int first() const { return blockIdx.x / kMulticastBlocks<Config>; }
  PTXKIT_DEVICE int next(int index) const { return index + Config::kClusters; }
  PTXKIT_DEVICE int previous(int index) const { return index - Config::kClusters; }
  PTXKIT_DEVICE bool followsTile(int index) const { return index >= Config::kClusters; }
  PTXKIT_DEVICE bool isLast(int index) const { return next(index) >= workTiles_; }

  PTXKIT_DEVICE WorkTile<Config> find(u32 index) const {
    const int rowTile = index / kTilesAcross;
    int group = 0;
#pragma unroll
    for (int step = halfOfNextPower(Config::kGroups); step > 0; step /= 2) {
      if (table()[min(group + step, Config::kGroups)].tiles <= rowTile) group += step;
    }
    const Totals before = table()[group], after = table()[group + 1];
    constexpr u32 kHeight = Config::kRasterGroup, kPerRaster = kHeight * kTilesAcross;
    const u32 inGroup = index - before.tiles * kTilesAcross;
    const u32 top = inGroup / kPerRaster * kHeight, inRaster = inGroup % kPerRaster;
    const u32 height = min(kHeight, after.tiles - before.tiles - top);

    const ClusterRank<Config> rank;
    const int start = Config::kMaskedGroups ? group * capacity(params_) : before.rows;
    const int row = start + (top + inRaster % height) * kRows +
                    (Config::kSwapAB ? rank.y * Config::kTileY : rank.x * Config::kTileX);
    const int column = inRaster / height * kColumns +
                       (Config::kSwapAB ? rank.x * Config::kTileX : rank.y * Config::kOutputY);
    return tileOf({Config::kSwapAB ? column : row, Config::kSwapAB ? row : column, group,
                   Config::kMaskedGroups ? start + after.rows : after.rows});
  }

  /// Before the tile's first stage is marked full.
  PTXKIT_DEVICE void publish(int index, const WorkTile<Config>& tile) const {
    slot(index) = {tile.x, tile.y, tile.group, tile.rowEnd};
  }

  /// Once the tile's first stage is full, and until the next tile ends.
  PTXKIT_DEVICE WorkTile<Config> tileAt(u32 index) const { return tileOf(slot(index)); }

  /// The rows of one masked group.
  PTXKIT_DEVICE static int capacity(const Params& params) {
    return u32(rowsOf<Config>(params)) / Config::kGroups;
  }

 private:
  /// A cluster's tile.
  static constexpr int kRows =
      Config::kSwapAB ? Config::kTileY * Config::kClusterY : Config::kTileX * Config::kClusterX;
  static constexpr int kColumns =
      Config::kSwapAB ? Config::kTileX * Config::kClusterX : Config::kOutputY * Config::kClusterY;
  static constexpr int kTilesAcross = ceilDiv(Config::kColumns, kColumns);
  /// The producer is at most one tile ahead for each stage.
  static constexpr int kSlots = 32;
  static_assert(kSlots > Config::kStages + 2);

  /// Of the groups before one. With masked groups, `rows` are those of the last of them alone.
  struct alignas(8) Totals {
    int tiles, rows;
  };

  PTXKIT_DEVICE static int4& slot(u32 index) {
    return ptx::sharedAt<int4>(Config::kGroupTableOffset)[index / Config::kClusters % kSlots];
  }
  PTXKIT_DEVICE static Totals* table() {
    return ptx::sharedAt<Totals>(Config::kGroupTableOffset + kSlots * sizeof(int4));
  }

  PTXKIT_DEVICE static WorkTile<Config> tileOf(int4 fields) {
    return {0, fields.x, fields.y, 0, 0, Config::kSteps, fields.z, fields.w};
  }

  __host__ __device__ static constexpr int halfOfNextPower(int count) {
    return count <= 2 ? count / 2 : 2 * halfOfNextPower((count + 1) / 2);
  }

  /// An exclusive scan over the warp, which starts from 0.
  template <class Combine>
  PTXKIT_DEVICE static int ofEarlierLanes(int value, Combine combine) {
    const int lane = threadIdx.x % 32;
#pragma unroll
    for (int distance = 1; distance < 32; distance *= 2) {
      const int other = __shfl_up_sync(~0U, value, distance);
      if (lane >= distance) value = combine(value, other);
    }
    value = __shfl_up_sync(~0U, value, 1);
    return lane == 0 ? 0 : value;
  }

  const Params& params_;
  int workTiles_ = 0;
};

}  // namespace ptxkit
