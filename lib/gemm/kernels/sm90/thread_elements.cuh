// A thread's own loads and stores of its accumulators' elements, where TMA does not move them.
#pragma once

#include "gemm/kernels/sm90/accumulators.cuh"

namespace ptxkit::sm90 {

/// Each element lies a constant distance from the first, so their addresses take no registers.
template <class Config>
class ThreadElements {
 public:
  PTXKIT_DEVICE ThreadElements(const Params& params, const WorkTile<Config>& tile, int consumer) {
    const Pair<Config> first(consumer, 0, 0);
    const Position at = tile.position(first.x, first.y);
    first_ = at.batch * Config::kStrideD + at.row * Config::kLdd + at.column;
    const int rows = tile.endOfRows(params) - at.row, columns = Config::kColumns - at.column;
    // A tile may be shorter than its MMA tiles, whose other rows hold nonsense.
    leftX_ = min(Config::kSwapAB ? columns : rows, Config::kTileX - first.x);
    leftY_ = Config::kSwapAB ? rows : columns;
  }

  /// Replaces each accumulator by `combine(value, up, element)`. No store comes between the loads,
  /// since D may be this matrix and each load would then wait for the one before.
  template <class Combine>
  PTXKIT_DEVICE void merge(Accumulators<Config>& acc, const void* matrix, Combine combine) const {
    const auto* const first = static_cast<const Element<Config::kOutput>*>(matrix) + first_;
#pragma unroll
    for (int mmaTile = 0; mmaTile < Config::kMmaTiles; ++mmaTile) {
#pragma unroll
      for (int i = 0; i < Config::kOutputY / 2; i += kWidth) {
        const Offset offset(mmaTile, i);
        Stored stored{};
        if (holds(offset)) stored = *reinterpret_cast<const Stored*>(first + offset.inMatrix());
#pragma unroll
        for (int j = 0; j < kWidth; ++j) {
          float* const own = acc[mmaTile] + i + j;
          const float up = own[Config::kSwiGlu ? Config::kOutputY / 2 : 0];
          *own = combine(*own, up, stored.elements[j].get());
        }
      }
    }
  }

  /// Applies the late steps of the epilogue, and writes D.
  PTXKIT_DEVICE void store(const Params& params, const WorkTile<Config>& tile, int consumer,
                           const Accumulators<Config>& acc) const {
    auto* const first = static_cast<Element<Config::kOutput>*>(params.d) + first_;
    forEachPair<Config>(consumer, [&](Pair<Config> pair) {
      const Vector<2> vector = finishPair(params, tile, acc, pair);
#pragma unroll
      for (int i = 0; i < 2; i += kWidth) {
        Stored stored;
#pragma unroll
        for (int j = 0; j < kWidth; ++j) stored.elements[j].set(vector.values[i + j]);
        const Offset offset(pair.mmaTile, 2 * pair.index + i);
        if (holds(offset)) *reinterpret_cast<Stored*>(first + offset.inMatrix()) = stored;
      }
    });
  }

 private:
  static constexpr int kWidth = !Config::kSwapAB && kWholeVectors<Config, 2> ? 2 : 1;
  using Stored = StoredVector<Config::kOutput, kWidth>;

  /// From the thread's first accumulator to another.
  struct Offset {
    int x, y;

    PTXKIT_DEVICE Offset(int mmaTile, int accumulator)
        : x(placeOfMmaTile<Config>(0, mmaTile) * 64 + accumulator / 2 % 2 * 8),
          y(accumulator / 4 * 8 + accumulator % 2) {}

    PTXKIT_DEVICE i64 inMatrix() const {
      return Config::kSwapAB ? y * Config::kLdd + x : x * Config::kLdd + y;
    }
  };

  PTXKIT_DEVICE bool holds(Offset offset) const { return offset.x < leftX_ && offset.y < leftY_; }

  i64 first_;
  int leftX_, leftY_;
};

}  // namespace ptxkit::sm90
