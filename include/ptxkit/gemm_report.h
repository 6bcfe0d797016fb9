#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ptxkit/result.h"

namespace ptxkit {
namespace detail {
struct GemmReportState;
}

enum class GemmVerdict : int { Slower = -1, Tie = 0, Faster = 1 };

/// One contender on one problem. Copies are cheap.
class PTXKIT_API GemmMeasurement {
 public:
  /// The name under which the problem was added.
  const std::string& problem() const;
  /// "cublaslt" is the baseline, cuBLASLt's fastest candidate. The others are "cublaslt-first",
  /// "control", "jit", with tuning "jit-model", and each GemmContender's name.
  const std::string& contender() const;
  /// Names the kernel that ran.
  const std::string& description() const;
  /// Where and how its result is wrong. Empty if it is right.
  const std::string& failure() const;
  /// The median time of one run. Empty if it was not timed.
  std::optional<double> microseconds() const;
  /// How many times faster than the baseline. Empty unless both were timed.
  std::optional<double> speedup() const;
  std::optional<GemmVerdict> verdict() const;

 private:
  friend class GemmReport;
  struct State;
  explicit GemmMeasurement(std::shared_ptr<const State> state) : state_(std::move(state)) {}
  std::shared_ptr<const State> state_;
};

/// The outcome of a GemmComparison. It needs no GPU. Copies are cheap.
class PTXKIT_API GemmReport {
 public:
  /// Reads what toJson() wrote, in this release or an earlier one.
  static Result<GemmReport> fromJson(std::string_view json);

  std::vector<GemmMeasurement> measurements() const;
  /// One line for each contender or candidate that failed.
  std::vector<std::string> failures() const;

  /// A table and its summary. `candidates` adds a line for each candidate that was tried.
  std::string toText(bool candidates = false) const;
  std::string toJson() const;
  /// One page with charts, which loads nothing else.
  std::string toHtml() const;

  explicit GemmReport(std::shared_ptr<const detail::GemmReportState> state)
      : state_(std::move(state)) {}

 private:
  std::shared_ptr<const detail::GemmReportState> state_;
};

}  // namespace ptxkit
