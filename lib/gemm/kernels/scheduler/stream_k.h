// Stream-K: how the last wave's tiles are shared with the clusters that it would leave idle. Both
// the host and the kernels compile this file.
#pragma once

#include "gemm/kernels/scheduler/tile_order.h"

namespace ptxkit::gemm {

/// Each tile of the last wave has an owner, which stores it, and starts with `parts` equal parts of
/// k that helpers compute. All tiles are cut at the same places, so they still share loads in L2.
///
/// Work is numbered from the last wave's start. The helpers come first, because blocks start in
/// order and only owners wait. The helpers' further parts follow the last cluster.
struct StreamK {
  /// In earlier waves, and in the last.
  int wholeTiles;
  FastDivisor tiles;
  int helpers, parts, stepsPerPart;

  struct Work {
    int tile, firstStep, steps;
    /// Where a helper leaves its sums, or where an owner finds the first. Further ones lie `tiles`
    /// apart.
    int slot;
    bool helps, owns;
  };

  PTXKIT_HOST_DEVICE int slots() const { return parts * static_cast<int>(tiles.value); }

  PTXKIT_HOST_DEVICE Work workAt(int index, int clusters, int steps) const {
    const int number = index - wholeTiles;
    if (number < 0) return {index, 0, steps, 0, false, false};
    if (number >= helpers && number < clusters) {
      const int tile = number - helpers, given = parts * stepsPerPart;
      return {wholeTiles + tile, given, steps - given, tile, false, true};
    }
    const unsigned slot = number < helpers ? number : number - clusters + helpers;
    return {wholeTiles + static_cast<int>(slot % tiles),
            static_cast<int>(slot / tiles) * stepsPerPart,
            stepsPerPart,
            static_cast<int>(slot),
            true,
            false};
  }

  /// Whether the cluster came to this work from a helper's part.
  PTXKIT_HOST_DEVICE bool followsPart(int index, int clusters) const {
    return index - wholeTiles >= clusters;
  }

  PTXKIT_HOST_DEVICE int next(int index, int clusters) const {
    return index + (followsPart(index, clusters) ? helpers : clusters);
  }

  PTXKIT_HOST_DEVICE bool isLast(int index, int clusters) const {
    const int number = index - wholeTiles;
    if (number < 0) return number + clusters >= helpers + static_cast<int>(tiles.value);
    const Work work = workAt(index, clusters, 0);
    return work.owns || work.slot + helpers >= slots();
  }
};

}  // namespace ptxkit::gemm
