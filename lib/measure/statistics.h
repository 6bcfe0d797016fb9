// What a set of timings supports saying.
#pragma once

#include <span>
#include <vector>

namespace ptxkit::measure {

/// A median, and a range that holds the true median with 95% confidence or more.
struct Estimate {
  double median = 0, low = 0, high = 0;
};

/// Fewer samples cannot give 95% confidence.
inline constexpr int kFewestSamples = 6;

/// Assumes nothing about the distribution: the range's ends are two of the samples.
Estimate estimateMedian(std::vector<double> samples);

/// How many times faster than the baseline, from samples taken in the same rounds. Dividing round
/// by round cancels a drifting clock.
Estimate estimateSpeedup(std::span<const double> baselineTimes, std::span<const double> times);

enum class Verdict { Slower, Tie, Faster };

/// A difference under this fraction is a tie, however sure it is.
inline constexpr double kTieMargin = 0.01;

/// Faster or slower only if the whole range says so, and the median differs by more than both
/// kTieMargin and `noise`, the fraction by which the baseline differed from itself.
Verdict judge(const Estimate& speedup, double noise);
const char* toString(Verdict verdict);

/// 0 if there are no ratios.
double geometricMean(std::span<const double> ratios);

}  // namespace ptxkit::measure
