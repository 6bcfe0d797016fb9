#include "gemm/dynamic/kernel_set.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <map>
#include <span>

#include "gemm/dynamic/row_buckets.h"
#include "gemm/families/table.h"
#include "support/thread_pool.h"
#include "support/try.h"

namespace ptxkit::gemm {
namespace {

using JitConfigs = std::vector<std::shared_ptr<const JitConfig>>;

constexpr std::size_t kCandidatesPerSample = 12;
/// Beside those of the families that have no model of time.
constexpr std::size_t kMostModelledKernels = 20;
/// A kernel must take this much off the mean loss to be worth its compile.
constexpr double kLeastGain = 0.0002;
constexpr double kCannotRun = std::numeric_limits<double>::infinity();

/// Where configs are searched for: every power of two, and up to seven m between each two.
std::vector<std::int64_t> sampleRows(std::int64_t largestM) {
  std::vector<std::int64_t> rows;
  for (std::int64_t m = 2; m < largestM;) {
    rows.push_back(m);
    const auto octave = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(m)));
    m += m < 16 ? m : std::max<std::int64_t>(16, octave / 8);
  }
  rows.push_back(largestM);
  return rows;
}

struct Sample {
  std::shared_ptr<const JitConfig> first;
  /// The best few, widened. Empty if the family of `first` has no model of time.
  JitConfigs candidates;
};

Result<Sample> sampleAt(const Problem& problem, const Machine& machine, std::int64_t m) {
  PTXKIT_TRY_ASSIGN(const KernelConfigs ranked,
                    rankConfigs({withRows(problem, m), machine, nullptr, kCandidatesPerSample},
                                GemmBackend::Jit));
  Sample sample{asJit(*ranked.front()).shared_from_this()};
  for (const auto& config : ranked) {
    if (auto widened = asJit(*config).widened(problem.m)) sample.candidates.push_back(widened);
    if (sample.candidates.empty() || sample.candidates.size() == kCandidatesPerSample) break;
  }
  return sample;
}

JitConfigs distinctCandidates(const std::map<std::int64_t, Sample>& samples) {
  std::map<std::pair<std::int64_t, decltype(ConfigId::fields)>, int> seen;
  JitConfigs candidates;
  for (const auto& [m, sample] : samples) {
    for (const auto& config : sample.candidates) {
      if (seen[{config->problem().m, config->id().fields}]++ == 0) candidates.push_back(config);
    }
  }
  return candidates;
}

/// Finds few candidates of which one is near the best of all at each of the given m.
class Cover {
 public:
  /// `weights` add up to at most 1.
  Cover(const JitConfigs& candidates, std::span<const std::int64_t> rows,
        std::vector<double> weights)
      : weights_(std::move(weights)), losses_(candidates.size()) {
    parallelFor(candidates.size(), [&](std::size_t i) {
      const JitConfig& config = *candidates[i];
      for (const std::int64_t m : rows)
        losses_[i].push_back(m <= config.problem().m ? config.costAt(m) : kCannotRun);
    });
    for (std::size_t row = 0; row < rows.size(); ++row) {
      double best = kCannotRun;
      for (const auto& costs : losses_) best = std::min(best, costs[row]);
      for (auto& costs : losses_) costs[row] = lossOf(costs[row] / best - 1);
    }
    grow();
    while (exchange()) {
    }
  }

  std::size_t pickAt(std::size_t row) const {
    return std::ranges::min(chosen_, {}, [&](std::size_t i) { return losses_[i][row]; });
  }

 private:
  /// One m that is far off counts for more than many that are a little, and one that cannot run for
  /// more than all others.
  static double lossOf(double excess) {
    constexpr double kUncovered = 1e12, kLargestExcess = 100;
    if (excess == kCannotRun) return kUncovered;
    excess = std::min(excess, kLargestExcess);
    return excess + 20 * excess * excess;
  }

  struct Addition {
    std::size_t candidate = 0;
    double loss = kCannotRun;
  };

  Addition bestAdditionTo(std::span<const std::size_t> others) const {
    std::vector<double> least(weights_.size(), kCannotRun);
    for (const std::size_t other : others) {
      for (std::size_t row = 0; row < least.size(); ++row)
        least[row] = std::min(least[row], losses_[other][row]);
    }
    Addition best;
    for (std::size_t i = 0; i < losses_.size(); ++i) {
      double loss = 0;
      for (std::size_t row = 0; row < least.size(); ++row)
        loss += weights_[row] * std::min(least[row], losses_[i][row]);
      if (loss < best.loss) best = {i, loss};
    }
    return best;
  }

  void grow() {
    while (chosen_.size() < kMostModelledKernels) {
      const Addition next = bestAdditionTo(chosen_);
      if (loss_ - next.loss < kLeastGain) return;
      chosen_.push_back(next.candidate);
      loss_ = next.loss;
    }
  }

  /// The first kernels were chosen as compromises, which the later ones make needless.
  bool exchange() {
    const double before = loss_;
    for (std::size_t i = 0; i < chosen_.size(); ++i) {
      std::ranges::rotate(chosen_, chosen_.begin() + 1);
      const Addition other = bestAdditionTo(std::span(chosen_).first(chosen_.size() - 1));
      chosen_.back() = other.candidate;
      loss_ = other.loss;
    }
    return before - loss_ >= kLeastGain;
  }

  std::vector<double> weights_;
  /// By candidate and row.
  std::vector<std::vector<double>> losses_;
  std::vector<std::size_t> chosen_;
  double loss_ = kCannotRun;
};

Result<std::map<std::int64_t, Sample>> takeSamples(const Problem& problem, const Machine& machine) {
  const std::vector<std::int64_t> rows = sampleRows(problem.m);
  std::vector<Result<Sample>> taken(rows.size(), Sample());
  parallelFor(rows.size(), [&](std::size_t i) { taken[i] = sampleAt(problem, machine, rows[i]); });
  std::map<std::int64_t, Sample> samples;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    PTXKIT_TRY_ASSIGN(samples[rows[i]], std::move(taken[i]));
  }
  return samples;
}

}  // namespace

Result<KernelSet> chooseKernelSet(const Problem& problem, const Machine& machine) {
  PTXKIT_TRY_ASSIGN(const auto samples, takeSamples(problem, machine));
  const std::vector<std::int64_t> ends = bucketEnds(problem.m);

  // Where a family with no model leads, it gets one kernel for each power of two.
  JitConfigs picked(ends.size());
  std::vector<std::int64_t> modelledRows;
  std::vector<double> weights;
  const auto octaves = static_cast<double>(std::bit_width(static_cast<std::uint64_t>(problem.m)));
  for (std::size_t bucket = 0; bucket < ends.size(); ++bucket) {
    const std::int64_t m = ends[bucket];
    const auto power = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(m)));
    const Sample& above = samples.lower_bound(std::min(power, problem.m))->second;
    if (above.candidates.empty()) {
      picked[bucket] = above.first;
      continue;
    }
    // Each doubling of m counts the same.
    const std::int64_t width = m - (bucket == 0 ? 0 : ends[bucket - 1]);
    modelledRows.push_back(m);
    weights.push_back(static_cast<double>(width) / static_cast<double>(m) / octaves);
  }
  if (!modelledRows.empty()) {
    const JitConfigs candidates = distinctCandidates(samples);
    const Cover cover(candidates, modelledRows, std::move(weights));
    for (std::size_t row = 0; row < modelledRows.size(); ++row)
      picked[bucketOf(modelledRows[row])] = candidates[cover.pickAt(row)];
  }

  KernelSet set;
  for (const auto& config : picked) {
    const auto index = std::ranges::find(set.configs, config) - set.configs.begin();
    if (index == std::ssize(set.configs)) set.configs.push_back(config);
    set.picks.push_back(static_cast<std::uint8_t>(index));
  }
  return set;
}

}  // namespace ptxkit::gemm
