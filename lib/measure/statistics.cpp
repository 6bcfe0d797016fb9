#include "measure/statistics.h"

#include <algorithm>
#include <cmath>

namespace ptxkit::measure {
namespace {

/// How many samples can go from each end while the rest still straddle the median with 95%
/// confidence. The number of samples under the median is binomial with p = 1/2.
std::size_t droppedPerEnd(std::size_t count) {
  const auto n = static_cast<double>(count);
  double logTerm = -n * std::log(2.0);
  double tail = std::exp(logTerm);
  std::size_t dropped = 0;
  while (true) {
    const auto next = static_cast<double>(dropped + 1);
    logTerm += std::log((n - next + 1) / next);
    tail += std::exp(logTerm);
    if (tail > 0.025) return dropped;
    ++dropped;
  }
}

}  // namespace

Estimate estimateMedian(std::vector<double> samples) {
  if (samples.empty()) return {};
  std::ranges::sort(samples);
  const std::size_t count = samples.size();
  const std::size_t dropped = droppedPerEnd(count);
  return {(samples[(count - 1) / 2] + samples[count / 2]) / 2, samples[dropped],
          samples[count - 1 - dropped]};
}

Estimate estimateSpeedup(std::span<const double> baselineTimes, std::span<const double> times) {
  std::vector<double> ratios(std::min(baselineTimes.size(), times.size()));
  for (std::size_t i = 0; i < ratios.size(); ++i) ratios[i] = baselineTimes[i] / times[i];
  return estimateMedian(std::move(ratios));
}

Verdict judge(const Estimate& speedup, double noise) {
  const double margin = 1 + std::max(kTieMargin, noise);
  if (speedup.low > 1 && speedup.median > margin) return Verdict::Faster;
  if (speedup.high < 1 && speedup.median < 1 / margin) return Verdict::Slower;
  return Verdict::Tie;
}

const char* toString(Verdict verdict) {
  if (verdict == Verdict::Tie) return "tie";
  return verdict == Verdict::Faster ? "faster" : "slower";
}

double geometricMean(std::span<const double> ratios) {
  if (ratios.empty()) return 0;
  double logs = 0;
  for (const double ratio : ratios) logs += std::log(ratio);
  return std::exp(logs / static_cast<double>(ratios.size()));
}

}  // namespace ptxkit::measure
