// The host's view of a grouped problem.
#pragma once

#include <cstdint>
#include <vector>

#include "gemm/problem.h"

namespace ptxkit::gemm {

/// The scheduler keeps 8 bytes of shared memory for each.
inline constexpr int kMostGroups = 2048;

Result<void> checkGroups(const Problem& problem);
/// Masked groups share `m` rows equally.
Result<void> checkMaskedRows(const Problem& problem, std::int64_t m);

/// What a kernel for `m` rows should expect of a group.
double meanGroupRows(const Problem& problem, std::int64_t m);

struct GroupRange {
  std::int64_t first = 0, rows = 0;
};

/// Where the rows of Problem::routing lie. A problem with no groups is one group.
std::vector<GroupRange> routedRanges(const Problem& problem);
/// The rows that are multiplied, and B's matrices that are read, under that routing.
std::int64_t routedRows(const Problem& problem);
std::int64_t activeGroups(const Problem& problem);

}  // namespace ptxkit::gemm
