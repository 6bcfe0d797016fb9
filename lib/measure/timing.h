// Times contenders under equal conditions.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "measure/probes.h"
#include "runtime/graph.h"

namespace ptxkit::measure {

/// Queues one run on one set of operands. It is called only during a graph capture.
using Work = std::function<Result<void>(std::size_t set, const Stream& stream)>;

/// How many sets of operands push one out of L2 before it comes round again: between two uses lies
/// twice the cache. Sets of a few kilobytes fall short, because a graph would grow too long.
std::size_t setsToEvict(std::size_t setBytes, std::size_t l2CacheBytes);

/// Who runs when: each round holds every contender once, in an order of its own.
std::vector<std::size_t> runningOrder(std::size_t contenders, std::size_t rounds);

struct Schedule {
  std::size_t sets = 1;
  int samples = 0;
  /// A sample is as many passes over the sets as come nearest to this, and at least one.
  double sampleSeconds = 0;
  /// Rounds that are run first and not counted.
  double warmUpSeconds = 0;
  /// The GPU idles this long before each round, which keeps it under its power limit.
  double restSeconds = 0;
};

struct Timings {
  /// For each contender and round, the time of one run.
  std::vector<std::vector<double>> microseconds;
  /// The mean over the last round.
  double clockMegahertz = 0;
  /// For each contender, what a sample launched.
  std::vector<runtime::Graph> graphs;
};

/// A sample is one launch of a graph of many runs, and the host queues ahead, so within a round the
/// GPU never waits for it.
Result<Timings> timeInterleaved(const Probes& probes, std::span<const Work> contenders,
                                const Schedule& schedule);

/// Bytes read and written each second by a copy that is far larger than L2.
Result<double> copyBandwidth(const Probes& probes);

}  // namespace ptxkit::measure
