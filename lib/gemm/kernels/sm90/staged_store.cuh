// The store of large tiles: through shared memory, a subtile at a time.
#pragma once

#include "gemm/kernels/sm90/accumulators.cuh"
#include "gemm/kernels/sm90/subtiles.cuh"

namespace ptxkit::sm90 {

/// A tile whose main loop has ended. It can wait in registers and leave in slices while the tensor
/// cores work on the next. With kHoldsRounded it waits finished and rounded, which for 16 bits
/// takes half the registers; otherwise its epilogue waits too.
template <class Config>
class StagedStore {
 public:
  using Tile = WorkTile<Config>;

  /// Fill each strip, send the subtile, and rest while its buffer is read.
  static constexpr int kSlicesPerSubtile = kStripsPerSubtile + 2;
  static constexpr int kSlices = kSubtiles<Config> * kSlicesPerSubtile - 1;

  PTXKIT_DEVICE StagedStore(const Params& params, const SubtileMaps<Config>& maps, int consumer)
      : params_(params), maps_(maps), consumer_(consumer) {}

  PTXKIT_DEVICE void take(const Tile& tile, const Accumulators<Config>& acc) {
    constexpr int kHeld = Config::kHoldsRounded ? kPairsPerMmaTile<Config> : Config::kTileY / 2;
#pragma unroll
    for (int mmaTile = 0; mmaTile < Config::kMmaTiles; ++mmaTile) {
#pragma unroll
      for (int i = 0; i < kHeld; ++i) {
        if constexpr (Config::kHoldsRounded) {
          packPair<Config::kOutput>(finish(tile, acc, mmaTile, i), rounded_[mmaTile], i);
        } else {
          acc_[mmaTile][i] = acc[mmaTile][i];
        }
      }
    }
  }

  /// Does some of the kSlices that send the work tile `index` through this warpgroup's own buffers.
  template <int kSlice = 0, int kEnd = kSlices>
  PTXKIT_DEVICE void storeSlices(int index) const {
    constexpr int kSubtile = kSlice / kSlicesPerSubtile, kPhase = kSlice % kSlicesPerSubtile;
    const Subtile<Config> subtile(kSubtile);
    if constexpr (kPhase == 0) awaitBuffer(kSubtile);
    if constexpr (kPhase < kStripsPerSubtile) {
      fillStrip(Config::kHoldsRounded ? Tile{} : tileAt(index), bufferOf(kSubtile), subtile,
                kPhase);
    }
    if constexpr (kPhase == kStripsPerSubtile) send(tileAt(index), bufferOf(kSubtile), subtile);
    if constexpr (kSlice + 1 < kEnd) storeSlices<kSlice + 1, kEnd>(index);
  }

  /// The same for one phase of a 16-bit tile's subtile `number`, both of which come at run time.
  /// Each strip has a predicate and no branch.
  PTXKIT_DEVICE void storeSlice(int index, int number, int phase) const {
    if (phase == 0) awaitBuffer(number);
    if (phase < kStripsPerSubtile) {
#pragma unroll
      for (int i = 0; i < kSubtiles<Config> * kStripsPerSubtile; ++i) {
        const int each = i / kStripsPerSubtile, strip = i % kStripsPerSubtile;
        const Subtile<Config> subtile(each);
        if (subtile.pairsIn(strip) == 0) continue;
        const u32* const first = rounded_[subtile.mmaTile] + subtile.firstPairOf(strip);
        const bool four = subtile.pairsIn(strip) == 4;
        const u32 pairs[4] = {first[0], first[1], four ? first[2] : 0, four ? first[3] : 0};
        ptx::stmatrixIf<Config::kSwapAB>(
            number * 8 + phase == each * 8 + strip,
            ptx::sharedBase() + bufferOf(each) + subtile.laneOffset(strip), pairs, four);
      }
    } else if (phase == kStripsPerSubtile) {
      send(tileAt(index), bufferOf(number), Subtile<Config>(number));
    }
  }

  /// After the last tile nothing more is loaded, so the subtiles take the stages from `oldest` on,
  /// as these come free.
  PTXKIT_DEVICE void storeThroughStages(const Tile& tile, PipelineState<Config> oldest) const {
    constexpr u32 kPerStage = larger(1, Config::kStageBytes / kMmaTileBytes);
    static_assert(Config::kConsumers * kSubtiles<Config> <= Config::kStages * kPerStage);
#pragma unroll
    for (int subtile = 0; subtile < kSubtiles<Config>; ++subtile) {
      const u32 index = consumer_ * kSubtiles<Config> + subtile, inStage = index % kPerStage;
      const PipelineState<Config> state = oldest.after(index / kPerStage);
      if (subtile == 0 || inStage == 0) waitUntilEmpty(state);
      const u32 buffer = state.stage * Config::kStageBytes + inStage * kMmaTileBytes;
#pragma unroll
      for (int strip = 0; strip < kStripsPerSubtile; ++strip) {
        fillStrip(tile, buffer, Subtile<Config>(subtile), strip);
      }
      send(tile, buffer, Subtile<Config>(subtile));
    }
    if (Config::kTmaStore && isLeadingWarp() && ptx::electOne()) ptx::tmaStoreWaitRead<0>();
  }

 private:
  static constexpr int kBuffers = larger(Config::kStagingBuffers, 1);
  static constexpr int kWords = kWordsPerPair<Config::kOutput>;

  PTXKIT_DEVICE static bool isLeadingWarp() { return ptx::warpIndex() % 4 == 0; }
  PTXKIT_DEVICE void syncWarpgroup() const {
    ptx::barSync(kFirstWarpgroupBarrier + consumer_, 128);
  }

  /// It is worked out afresh: ptxas 13.0 can confuse a place kept from a loop's last turn with this
  /// one's.
  PTXKIT_DEVICE Tile tileAt(int index) const {
    return TileScheduler<Config>(params_).tileAt(opaque(index));
  }

  PTXKIT_DEVICE u32 bufferOf(u32 subtile) const {
    return Config::kStagingOffset + (consumer_ * kBuffers + subtile % kBuffers) * kMmaTileBytes;
  }

  PTXKIT_DEVICE void awaitBuffer(int subtile) const {
    if (Config::kTmaStore && isLeadingWarp() && ptx::electOne()) {
      if (kBuffers == 1 || subtile == 0) {
        ptx::tmaStoreWaitRead<0>();
      } else {
        ptx::tmaStoreWaitRead<kBuffers - 1>();
      }
    }
    syncWarpgroup();
  }

  PTXKIT_DEVICE Vector<2> finish(const Tile& tile, const Accumulators<Config>& acc, int mmaTile,
                                 int index) const {
    return finishPair(params_, tile, acc, Pair<Config>(consumer_, mmaTile, index));
  }

  PTXKIT_DEVICE void fillStrip(const Tile& tile, u32 buffer, Subtile<Config> subtile,
                               int strip) const {
    if (subtile.pairsIn(strip) == 0) return;
    Strip values{};
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if (i >= subtile.pairsIn(strip)) break;
      const int index = subtile.firstPairOf(strip) + i;
      if constexpr (Config::kHoldsRounded) {
#pragma unroll
        for (int word = 0; word < kWords; ++word)
          values.words[i * kWords + word] = rounded_[subtile.mmaTile][index * kWords + word];
      } else {
        packPair<Config::kOutput>(finish(tile, acc_, subtile.mmaTile, index), values.words, i);
      }
    }
    subtile.write(ptx::sharedBase() + buffer, strip, values);
  }

  PTXKIT_DEVICE void send(const Tile& tile, u32 buffer, Subtile<Config> subtile) const {
    if (Config::kTmaStore) ptx::fenceProxyAsync();
    syncWarpgroup();
    const Position at = subtile.position(tile, consumer_);
    if constexpr (!Config::kTmaStore) {
      copySubtile(at, tile.endOfRows(params_), buffer, subtile);
    } else if (isLeadingWarp() && ptx::electOne()) {
      const u32 from = ptx::sharedBase() + buffer;
      if constexpr (kClipsRows<Config>) {
        // The map of D is one box high, and its third axis moves that window a row at a time.
        // So TMA itself leaves out the rows past the tile's end.
        const int rows = min(tile.rowEnd - at.row, subtile.rows());
        if (rows > 0) {
          ptx::tmaStore(subtile.map(maps_), {at.column, subtile.rows() - rows, at.row + rows},
                        from);
        }
      } else {
        ptx::tmaStore(subtile.map(maps_), {at.column, at.row, at.batch}, from);
      }
      ptx::tmaStoreCommit();
    }
    // Without it, ptxas takes the warp to stay apart, and the main loop loses its uniform
    // registers.
    if constexpr (kClipsRows<Config>) __syncwarp();
  }

  /// For 16-bit rows that TMA cannot address: adjacent threads write adjacent elements.
  PTXKIT_DEVICE void copySubtile(Position at, int rowEnd, u32 buffer,
                                 Subtile<Config> subtile) const {
    const int column = threadIdx.x % 64, firstRow = threadIdx.x / 64 % 2;
    if (column >= subtile.columns() || at.column + column >= Config::kColumns) return;
    u16* to = static_cast<u16*>(params_.d) + rowStart<Config>(params_, at) +
              firstRow * Config::kLdd + at.column + column;
#pragma unroll 8
    for (int row = 0; row < subtile.rows(); row += 2) {
      const u32 offset = subtile.offsetOf(firstRow + row, column);
      const u16 bits = *reinterpret_cast<const u16*>(ptx::shared + buffer + offset);
      if (at.row + firstRow + row < rowEnd) to[row * Config::kLdd] = bits;
    }
  }

  const Params& params_;
  const SubtileMaps<Config>& maps_;
  int consumer_;
  Accumulators<Config> acc_;
  u32 rounded_[Config::kMmaTiles][kPairsPerMmaTile<Config> * kWords];
};

}  // namespace ptxkit::sm90
