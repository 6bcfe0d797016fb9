#include "gemm_bench/padded_baseline.h"

#include <algorithm>

#include "gemm/families/table.h"
#include "gemm/jit/kernel_code.h"
#include "gemm/tune/harness/verify.h"
#include "support/arithmetic.h"
#include "support/text.h"
#include "support/try.h"

namespace ptxkit::gemm {
namespace {

/// The least that aligns a row, and a whole cache line. The better one counts.
constexpr int kPaddingBytes[] = {16, 128};

Result<Problem> paddedTo(Problem problem, int bytes) {
  const int step = bytes / std::min(elementBytes(problem.input), elementBytes(problem.output));
  if (problem.transposedA) problem.m = roundUp(problem.m, step);
  problem.n = roundUp(problem.outputColumns(), step) * productColumnsPerOutput(problem);
  problem.k = roundUp(problem.k, step);
  problem.lda = problem.ldb = problem.ldd = 0;
  if (problem.strideA != 0) problem.strideA = problem.m * problem.k;
  if (problem.strideB != 0) problem.strideB = problem.n * problem.k;
  problem.strideD = problem.m * problem.outputColumns();
  problem.alignment = 256;
  return resolve(GemmProblem(problem));
}

}  // namespace

Result<void> addPaddedBaseline(const RowComparison& comparison, const Compiler& compiler,
                               report::Row& row) {
  // The caller's data for a custom epilogue may end with the last column.
  if (row.hasAlignedRows() || row.problem.groups > 0 || comparison.inputs.epilogueData != nullptr)
    return {};
  const Device& device = comparison.context.device();
  std::string size;
  for (const int bytes : kPaddingBytes) {
    const Result<Problem> problem = paddedTo(row.problem, bytes);
    if (!problem || !harness::checkFits(device, *problem, /*timed=*/true)) continue;
    const auto plans = buildPlans(device, compiler, *problem, GemmBackend::CublasLt, kAllConfigs);
    if (!plans) continue;
    report::Row padded{.problem = *problem};
    PTXKIT_TRY(comparison.run({{std::string(report::kBaseline), *plans}}, padded));
    const report::Measurement& best = *padded.find(report::kBaseline);
    if (!best.timed() || (row.paddedMicroseconds && row.paddedMicroseconds <= best.time().median))
      continue;
    row.paddedMicroseconds = best.time().median;
    size = strFormat("{}x{}x{}", problem->m, problem->n, problem->k);
  }
  if (!row.paddedMicroseconds) return {};
  std::string note = strFormat("stored padded to {}, cuBLASLt takes {} us", size,
                               report::figure(*row.paddedMicroseconds));
  for (const report::Measurement& measurement : row.measurements) {
    if (!report::isChallenger(measurement.contender) || !measurement.timed()) continue;
    note += strFormat("; {}'s speed-up over that is {:.2f}", measurement.contender,
                      *row.paddedMicroseconds / measurement.time().median);
  }
  row.notes.push_back(std::move(note));
  return {};
}

}  // namespace ptxkit::gemm
