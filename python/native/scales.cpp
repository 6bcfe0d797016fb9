#include "scales.h"

#include <algorithm>

namespace ptxkit::python {
namespace {

constexpr std::int64_t kFloatBytes = 4;

std::int64_t blocksOf(std::int64_t size) { return (size + 127) / 128; }
std::int64_t paddedToFour(std::int64_t size) { return (size + 3) / 4 * 4; }

/// [matrices, lines, length] as they are stored, with no first axis if `matrices` is 0.
Layout floats(std::int64_t matrices, std::int64_t lines, std::int64_t length, std::int64_t pitch) {
  Layout layout{"float32", kFloatBytes, {{lines, pitch * kFloatBytes}, {length, kFloatBytes}}};
  if (matrices > 0)
    layout.axes.insert(layout.axes.begin(), {matrices, lines * pitch * kFloatBytes});
  return layout;
}

/// `axis` counts from the last. One of size 1 has any stride, and then the matrices' tells.
std::int64_t pitchOf(const std::optional<Layout>& given, std::size_t axis, std::int64_t least,
                     std::int64_t usual) {
  if (!given || given->axes.size() < 2) return usual;
  const Layout::Axis& lines = given->axes.rbegin()[axis];
  const bool hasMatrices = given->axes.size() > 2 && given->axes.front().size > 1;
  if (lines.size == 1 && !hasMatrices) return usual;
  const std::int64_t pitch =
      (lines.size > 1 ? lines : given->axes.front()).strideBytes / kFloatBytes;
  return pitch >= least ? pitch : usual;
}

}  // namespace

Scales scalesOfA(const ptxkit_gemm_problem& problem, std::int64_t m,
                 const std::optional<Layout>& given) {
  const int matrices = problem.group_layout == PTXKIT_GROUPS_MASKED ? problem.groups : 0;
  const std::int64_t rows = m / std::max(matrices, 1);
  if (problem.scaling == PTXKIT_SCALING_ROW) {
    Layout layout = floats(matrices, 1, rows, rows);
    layout.axes.erase(layout.axes.end() - 2);
    return {layout};
  }
  const std::int64_t pitch = pitchOf(given, 0, rows, paddedToFour(rows));
  Layout layout = floats(matrices, blocksOf(problem.k), rows, pitch);
  std::swap(layout.axes.rbegin()[0], layout.axes.rbegin()[1]);
  return {layout, pitch};
}

Scales scalesOfB(const ptxkit_gemm_problem& problem, const std::optional<Layout>& given) {
  if (problem.scaling == PTXKIT_SCALING_ROW) {
    Layout layout = floats(problem.groups, 1, problem.n, problem.n);
    layout.axes.erase(layout.axes.end() - 2);
    return {layout};
  }
  std::int64_t length = blocksOf(problem.k);
  // PyTorch's users pad them for cuBLASLt.
  if (given && given->axes.size() >= 2 && given->axes.back().size == paddedToFour(length)) {
    length = paddedToFour(length);
  }
  const std::int64_t pitch = pitchOf(given, 1, length, length);
  return {floats(problem.groups, blocksOf(problem.n), length, pitch), pitch};
}

}  // namespace ptxkit::python
