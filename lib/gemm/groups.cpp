#include "gemm/groups.h"

#include <algorithm>
#include <numeric>

#include "support/invalid.h"
#include "support/text.h"
#include "support/try.h"

namespace ptxkit::gemm {
namespace {

Result<void> checkRouting(const Problem& problem) {
  const std::vector<int>& routing = problem.routing;
  if (routing.empty()) return {};
  if (std::ssize(routing) != problem.groups) {
    return invalid(strFormat("{} groups' rows are given, but the problem has {} groups",
                             routing.size(), problem.groups),
                   "give one count for each group");
  }
  const auto [least, most] = std::ranges::minmax(routing);
  if (least < 0) return invalid(strFormat("a group has {} rows", least), "give 0 or more");
  const std::int64_t needed =
      problem.masked() ? std::int64_t{most} * problem.groups
                       : std::accumulate(routing.begin(), routing.end(), std::int64_t{0});
  if (needed <= problem.m) return {};
  return invalid(strFormat("the groups need {} rows, but m is {}", needed, problem.m), "raise m");
}

}  // namespace

Result<void> checkGroups(const Problem& problem) {
  if (problem.groups < 0 || problem.expectedGroupRows < 0) {
    return invalid(strFormat("{} groups of about {} rows are asked for", problem.groups,
                             problem.expectedGroupRows),
                   "give 0 or more of each");
  }
  PTXKIT_TRY(checkRouting(problem));
  if (problem.groups == 0) return {};
  if (problem.groupLayout < GroupLayout::Offsets || problem.groupLayout > GroupLayout::Masked) {
    return invalid("the groups' layout is no GroupLayout", "use one of GroupLayout's names");
  }
  if (problem.groups > kMostGroups) {
    return Error(ErrorCode::LimitExceeded,
                 strFormat("there are {} groups, but the limit is {}", problem.groups, kMostGroups),
                 "split the product into smaller ones");
  }
  if (problem.batch > 1 || problem.transposedA) {
    return Error(ErrorCode::Unsupported,
                 strFormat("a grouped product cannot have {}",
                           problem.batch > 1 ? "a batch" : "a transposed A"),
                 "store A as one matrix of [m, k], with the rows of all groups");
  }
  return checkMaskedRows(problem, problem.m);
}

Result<void> checkMaskedRows(const Problem& problem, std::int64_t m) {
  if (!problem.masked() || m % problem.groups == 0) return {};
  return invalid(strFormat("m is {}, which {} masked groups cannot share", m, problem.groups),
                 "give the number of groups times the rows that each has room for");
}

double meanGroupRows(const Problem& problem, std::int64_t m) {
  const double share = static_cast<double>(m) / problem.groups;
  const auto expected = static_cast<double>(problem.expectedGroupRows);
  return expected > 0 ? std::min(expected, share) : share;
}

std::vector<GroupRange> routedRanges(const Problem& problem) {
  if (problem.groups == 0) return {{0, problem.m}};
  const std::int64_t room = problem.m / problem.groups;
  const std::int64_t expected = problem.expectedGroupRows;
  std::vector<GroupRange> ranges;
  std::int64_t end = 0;
  for (int group = 0; group < problem.groups; ++group) {
    std::int64_t rows = room + (!problem.masked() && group < problem.m % problem.groups ? 1 : 0);
    if (expected > 0) rows = std::min(rows, expected);
    if (!problem.routing.empty()) rows = problem.routing[group];
    ranges.push_back({problem.masked() ? group * room : end, rows});
    end += rows;
  }
  return ranges;
}

std::int64_t routedRows(const Problem& problem) {
  std::int64_t rows = 0;
  for (const GroupRange& range : routedRanges(problem)) rows += range.rows;
  return rows;
}

std::int64_t activeGroups(const Problem& problem) {
  return std::ranges::count_if(routedRanges(problem),
                               [](const GroupRange& range) { return range.rows > 0; });
}

}  // namespace ptxkit::gemm
