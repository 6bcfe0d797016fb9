// Finds a problem's fastest plan by timing, and remembers it.
#pragma once

#include "gemm/plan.h"
#include "gemm/report/report.h"
#include "gemm/tuning_records.h"

namespace ptxkit::gemm {

inline constexpr int kTunedJitCandidates = 12;

/// `among` is the backends that competed.
TuningKey tuningKey(const Device& device, const Compiler& compiler, const Problem& problem,
                    GemmBackend among);

/// Stores the winners of a timed row: overall, and of each backend that `among` takes in.
Result<void> rememberWinners(const TuningRecords& records, const Device& device,
                             const Compiler& compiler, const report::Row& row, GemmBackend among);

/// Verifies and times the candidates on operands of its own, and remembers the winner if it can.
Result<Winner> tune(const TuningRecords& records, const Device& device, const Compiler& compiler,
                    const Problem& problem, GemmBackend among);

}  // namespace ptxkit::gemm
