#include "gemm/tune/harness/reference.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "gemm/groups.h"
#include "support/arithmetic.h"
#include "support/try.h"

namespace ptxkit::gemm::harness {
namespace {

constexpr int kReferenceThreads = 256;

std::int64_t valueBytes(const Problem& problem) {
  return problem.batch * problem.m * problem.n * std::int64_t{sizeof(ReferenceValue)};
}

View transposed(View view) {
  std::swap(view.rows, view.columns);
  std::swap(view.rowStep, view.columnStep);
  return view;
}

/// `view` from one matrix and row on.
View from(View view, DataType type, std::int64_t matrix, std::int64_t row) {
  if (view.data == nullptr) return view;
  view.data = static_cast<char*>(view.data) +
              (matrix * view.batchStep + row * view.rowStep) * elementBytes(type);
  return view;
}

/// Its scales have a row for each of its rows, or for each block of them.
Factor factorOf(const Problem& problem, const Operands& operands, bool isA) {
  Factor factor{operands.view(isA ? Operand::A : Operand::B)};
  if (isA ? problem.transposedA : problem.transposedB) factor.values = transposed(factor.values);
  factor.values.batch = problem.batch;
  if (problem.scaling == Scaling::Tensor) return factor;
  const bool blocks = problem.scaling == Scaling::Block;
  factor.scales = operands.view(isA ? Operand::ScaleA : Operand::ScaleB);
  if (isA || !blocks) factor.scales = transposed(factor.scales);
  factor.rowsPerScale = blocks && !isA ? kScaleBlock : 1;
  factor.columnsPerScale = blocks ? kScaleBlock : problem.k;
  return factor;
}

}  // namespace

std::int64_t Reference::bytesFor(const Problem& problem) {
  return valueBytes(problem) + (problem.groups > 0 ? problem.m * std::int64_t{sizeof(int)} : 0);
}

Result<Reference> Reference::allocate(const Device& device, const Problem& problem) {
  PTXKIT_TRY_ASSIGN(Buffer memory, Buffer::allocate(device, bytesFor(problem)));
  if (problem.groups > 0) {
    std::vector<int> groups(problem.m, -1);
    int group = 0;
    for (const auto& [first, rows] : routedRanges(problem)) {
      std::fill_n(groups.begin() + first, rows, group++);
    }
    PTXKIT_TRY(memory.upload(groups.data(), groups.size() * sizeof(int), valueBytes(problem)));
  }
  return Reference(problem, std::move(memory));
}

const int* Reference::groupOfRow() const {
  if (problem_.groups == 0) return nullptr;
  return reinterpret_cast<const int*>(static_cast<char*>(memory_.data()) + valueBytes(problem_));
}

Result<void> Reference::compute(const Context& context, const Operands& operands) const {
  const Factor wholeA = factorOf(problem_, operands, true);
  const Factor wholeB = factorOf(problem_, operands, false);
  const bool scalesByGroup = problem_.masked() && problem_.has(Scaling::Block);
  const std::vector<GroupRange> ranges = routedRanges(problem_);
  for (std::int64_t group = 0; group < std::ssize(ranges); ++group) {
    const auto [first, rows] = ranges[group];
    if (rows == 0) continue;
    Factor a = wholeA, b = wholeB;
    a.values = from(a.values, problem_.input, 0, first);
    a.values.rows = rows;
    a.scales = from(a.scales, DataType::F32, scalesByGroup ? group : 0, scalesByGroup ? 0 : first);
    b.values = from(b.values, problem_.input, group, 0);
    b.scales = from(b.scales, DataType::F32, group, 0);
    const std::int64_t blocks =
        problem_.batch * ceilDiv(rows, kReferenceTile) * ceilDiv(problem_.n, kReferenceTile);
    PTXKIT_TRY(
        context.reference.launch(LaunchConfig(blocks, kReferenceThreads).stream(context.stream()),
                                 a, b, values() + first * problem_.n));
  }
  return {};
}

}  // namespace ptxkit::gemm::harness
