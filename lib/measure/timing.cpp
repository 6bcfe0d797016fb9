#include "measure/timing.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>
#include <random>
#include <thread>

#include "measure/statistics.h"
#include "runtime/event.h"
#include "runtime/memory.h"
#include "support/try.h"

namespace ptxkit::measure {
namespace {

using runtime::Event;
using runtime::Graph;

constexpr std::size_t kMostSets = 2048;
constexpr std::size_t kMostRunsPerSample = 32768;

struct Sampler {
  Graph graph;
  std::size_t runs;
  /// What one launch is expected to take.
  double seconds;
};

Result<Graph> captureRuns(const Probes& probes, const Work& work, std::size_t runs,
                          std::size_t sets) {
  return Graph::capture(probes.device(), probes.stream(), [&]() -> Result<void> {
    for (std::size_t run = 0; run < runs; ++run) PTXKIT_TRY(work(run % sets, probes.stream()));
    return {};
  });
}

/// The events around some queued work.
struct Span {
  Event start, end;

  /// Waits for the work. Events cannot tell less than about a microsecond.
  Result<double> seconds() const {
    PTXKIT_TRY_ASSIGN(const double measured, end.secondsSince(start));
    return std::max(measured, 1e-6);
  }
};

Result<Span> queueTimed(const Probes& probes, const std::function<Result<void>()>& queue) {
  PTXKIT_TRY_ASSIGN(Event start, Event::create(probes.device()));
  PTXKIT_TRY_ASSIGN(Event end, Event::create(probes.device()));
  PTXKIT_TRY(start.record(probes.stream()));
  PTXKIT_TRY(queue());
  PTXKIT_TRY(end.record(probes.stream()));
  return Span{std::move(start), std::move(end)};
}

/// Of the second of two runs. The first warms up, and keeps the GPU busy while the host queues.
Result<double> timeOnce(const Probes& probes, const std::function<Result<void>()>& queue) {
  PTXKIT_TRY(queue());
  PTXKIT_TRY_ASSIGN(const Span span, queueTimed(probes, queue));
  return span.seconds();
}

Result<Sampler> makeSampler(const Probes& probes, const Work& work, const Schedule& schedule) {
  PTXKIT_TRY_ASSIGN(Graph graph, captureRuns(probes, work, schedule.sets, schedule.sets));
  PTXKIT_TRY_ASSIGN(const double passSeconds,
                    timeOnce(probes, [&] { return graph.launch(probes.stream()); }));
  const std::size_t passes =
      std::clamp<std::size_t>(std::llround(schedule.sampleSeconds / passSeconds), 1,
                              std::max<std::size_t>(kMostRunsPerSample / schedule.sets, 1));
  const std::size_t runs = passes * schedule.sets;
  if (passes > 1) {
    PTXKIT_TRY_ASSIGN(graph, captureRuns(probes, work, runs, schedule.sets));
  }
  return Sampler{std::move(graph), runs, static_cast<double>(passes) * passSeconds};
}

Result<void> queueWarmUp(const std::vector<Sampler>& samplers, double seconds,
                         const Stream& stream) {
  double queued = 0;
  do {
    for (const Sampler& sampler : samplers) {
      PTXKIT_TRY(sampler.graph.launch(stream));
      queued += sampler.seconds;
    }
  } while (queued < seconds);
  return {};
}

}  // namespace

std::size_t setsToEvict(std::size_t setBytes, std::size_t l2CacheBytes) {
  const std::size_t between = (2 * l2CacheBytes + setBytes - 1) / setBytes;
  return std::min(between + 1, kMostSets);
}

std::vector<std::size_t> runningOrder(std::size_t contenders, std::size_t rounds) {
  std::mt19937 random(contenders);
  std::vector<std::size_t> round(contenders);
  std::iota(round.begin(), round.end(), 0);
  std::vector<std::size_t> order;
  for (std::size_t i = 0; i < rounds; ++i) {
    std::ranges::shuffle(round, random);
    order.insert(order.end(), round.begin(), round.end());
  }
  return order;
}

Result<Timings> timeInterleaved(const Probes& probes, std::span<const Work> contenders,
                                const Schedule& schedule) {
  Timings timings{std::vector<std::vector<double>>(contenders.size())};
  if (contenders.empty()) return timings;
  std::vector<Sampler> samplers;
  for (const Work& work : contenders) {
    PTXKIT_TRY_ASSIGN(Sampler sampler, makeSampler(probes, work, schedule));
    timings.graphs.push_back(sampler.graph);
    samplers.push_back(std::move(sampler));
  }

  const Stream& stream = probes.stream();
  const std::vector<std::size_t> order = runningOrder(contenders.size(), schedule.samples);
  std::vector<Span> spans;
  PTXKIT_TRY(queueWarmUp(samplers, schedule.warmUpSeconds, stream));
  for (const std::size_t contender : order) {
    const Graph& graph = samplers[contender].graph;
    const bool startsRound = spans.size() % contenders.size() == 0;
    if (startsRound && schedule.restSeconds > 0) {
      PTXKIT_TRY(stream.synchronize());
      std::this_thread::sleep_for(std::chrono::duration<double>(schedule.restSeconds));
      // Not counted: it puts the host ahead of the GPU again.
      PTXKIT_TRY(graph.launch(stream));
    }
    // Only the last mark is read, but all rounds should be alike.
    if (startsRound) PTXKIT_TRY(probes.markClock());
    PTXKIT_TRY_ASSIGN(auto span, queueTimed(probes, [&] { return graph.launch(stream); }));
    spans.push_back(std::move(span));
  }
  PTXKIT_TRY_ASSIGN(timings.clockMegahertz, probes.clockMegahertz());

  for (std::size_t turn = 0; turn < order.size(); ++turn) {
    PTXKIT_TRY_ASSIGN(const double seconds, spans[turn].seconds());
    const auto runs = static_cast<double>(samplers[order[turn]].runs);
    timings.microseconds[order[turn]].push_back(1e6 * seconds / runs);
  }
  return timings;
}

Result<double> copyBandwidth(const Probes& probes) {
  const Device& device = probes.device();
  const std::size_t bytes = std::min(std::size_t{512} << 20, device.memoryBytes() / 16);
  PTXKIT_TRY_ASSIGN(const Buffer source, Buffer::allocate(device, bytes));
  PTXKIT_TRY_ASSIGN(const Buffer destination, Buffer::allocate(device, bytes));
  const auto copy = [&] {
    return runtime::copyOnDevice(device, destination.data(), source.data(), bytes, probes.stream());
  };
  std::vector<double> rates;
  for (int i = 0; i < kFewestSamples; ++i) {
    PTXKIT_TRY_ASSIGN(const double seconds, timeOnce(probes, copy));
    rates.push_back(2 * static_cast<double>(bytes) / seconds);
  }
  return estimateMedian(std::move(rates)).median;
}

}  // namespace ptxkit::measure
