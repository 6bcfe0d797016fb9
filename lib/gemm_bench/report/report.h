// What a comparison found. It holds the raw samples; every other figure is derived from them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gemm/problem.h"
#include "measure/statistics.h"
#include "ptxkit/gemm_report.h"

namespace ptxkit {
namespace gemm::report {

// The built-in contenders' names.
inline constexpr std::string_view kBaseline = "cublaslt", kFirstChoice = "cublaslt-first",
                                  kControl = "control", kJit = "jit", kJitModel = "jit-model";

bool isBuiltIn(std::string_view contender);
/// Whether it is held against the baseline, rather than there to qualify a result.
bool isChallenger(std::string_view contender);

struct Measurement {
  std::string contender;
  std::string description;
  std::string failure;
  /// One for each round. Empty if it was not timed.
  std::vector<double> microseconds;

  bool timed() const { return !microseconds.empty(); }
  measure::Estimate time() const { return measure::estimateMedian(microseconds); }
};

struct Candidate {
  /// kBaseline, kJit or a user's contender. Each one's candidates come in its own order of choice.
  std::string contender;
  std::string description;
  std::string failure;
  /// The largest error on random data, as a fraction of what is allowed.
  double worstError = 0;
  /// From the screening that chose among the candidates, if there was one.
  std::optional<double> microseconds;
};

struct Standing {
  measure::Estimate speedup;
  measure::Verdict verdict;
};

struct Row {
  std::string name;
  std::string group;
  Problem problem;
  /// The fewest bytes that a run moves.
  std::int64_t bytes = 0;
  /// How many sets of operands the runs rotated over.
  std::int64_t sets = 0;
  double clockMegahertz = 0;
  std::vector<Measurement> measurements;
  std::vector<Candidate> candidates;
  /// Why a contender is missing, and the like.
  std::vector<std::string> notes;
  /// For unaligned rows: cuBLASLt's time on operands that are stored padded.
  std::optional<double> paddedMicroseconds;

  /// Whether the rows of every matrix start 16 bytes apart, which the fastest loads need.
  bool hasAlignedRows() const;
  /// Null if the contender is not here.
  const Measurement* find(std::string_view contender) const;
  /// Empty unless both the contender and the baseline were timed.
  std::optional<Standing> standing(std::string_view contender) const;
  /// Each as "contender (kernel): what is wrong".
  std::vector<std::string> failures() const;

  double operations() const;
  double teraflops(const Measurement& measurement) const;
  double gigabytesPerSecond(const Measurement& measurement) const;
};

struct Machine {
  std::string gpu, target;
  std::int64_t multiprocessors = 0, l2Bytes = 0, memoryBytes = 0;
  double maxClockMegahertz = 0, memoryClockMegahertz = 0;
  /// Measured in this run; 0 if nothing was timed.
  double copyGigabytesPerSecond = 0;
  /// Versions; empty for what is not installed or did not take part.
  std::string ptxkit, driver, toolkit, cublasLt;
};

struct Method {
  bool timed = true;
  std::int64_t samples = 21;
  double sampleMilliseconds = 3;
  double restMilliseconds = 0;
  /// 1 without tuning.
  std::int64_t jitCandidates = 1;
  std::uint64_t seed = 1;
  /// The JIT kernels' largest dynamic m; 0 if each had a fixed one.
  std::int64_t maxM = 0;
  double tolerance = 0;

  bool tuned() const { return jitCandidates > 1; }
  bool sustained() const { return sampleMilliseconds >= 50; }
  /// Short samples without rests run at one clock, which their mean power draw sets.
  const char* mode() const {
    if (sustained()) return "sustained";
    return restMilliseconds > 0 ? "burst" : "shared-clock";
  }
};

/// One challenger's speed-ups over some of the rows.
struct Mean {
  std::string contender;
  /// A group's name, "all", "aligned rows" or "unaligned rows".
  std::string over;
  std::size_t rows = 0;
  double geometricMean = 0, lowest = 0, highest = 0;
};

struct Loss {
  std::string contender, row;
  double speedup = 0;
};

struct Summary {
  std::vector<Mean> means;
  std::vector<Loss> losses;
  /// The geometric mean of the time of the cost model's pick over the tuned kernel's.
  std::optional<double> modelOverTuned;
  /// The control's largest departure from the baseline, as a fraction.
  std::optional<double> controlSpread;
  /// Each as "row: contender (kernel): what is wrong".
  std::vector<std::string> failures;

  /// `modelOverTuned` and `controlSpread` as sentences.
  std::vector<std::string> remarks() const;
};

}  // namespace gemm::report

struct detail::GemmReportState {
  /// UTC, as ISO 8601.
  std::string date;
  gemm::report::Machine machine;
  gemm::report::Method method;
  std::vector<gemm::report::Row> rows;
};

namespace gemm::report {

using Report = detail::GemmReportState;

/// In the order in which they first appear.
std::vector<std::string> challengersOf(const Report& report);
Summary summarize(const Report& report);

/// "bf16, bias+relu" if all rows have those settings, else empty.
std::string sharedSettings(const Report& report);
/// Sentences for the top of a table or page.
std::string describeMachine(const Machine& machine);
std::string describeMethod(const Method& method);
/// Three or four significant digits, without an exponent.
std::string figure(double value);

}  // namespace gemm::report
}  // namespace ptxkit
