// The fields behind GemmProblem and GemmArguments, and the checks on them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ptxkit/gemm_problem.h"
#include "ptxkit/result.h"

namespace ptxkit {
namespace detail {

struct GemmProblemState {
  std::int64_t m = 0, n = 0, k = 0;
  DataType input = DataType::Bf16;
  DataType output = DataType::Bf16;
  bool transposedA = false, transposedB = false;
  /// In elements. 0 stands for packed until gemm::resolve() fills it in.
  std::int64_t lda = 0, ldb = 0, ldd = 0;
  std::int64_t batch = 1, strideA = 0, strideB = 0, strideD = 0;
  int alignment = 16;
  bool addend = false, bias = false, scaled = false, residual = false;
  Activation activation = Activation::None;
  std::string customEpilogue;
  /// It counts only if `scaled`.
  Scaling scaling = Scaling::Tensor;
  int groups = 0;
  GroupLayout groupLayout = GroupLayout::Offsets;
  std::int64_t expectedGroupRows = 0;
  /// Each group's rows when the problem is verified or timed. Empty stands for even shares.
  std::vector<int> routing;
  /// m is the largest that a run may have.
  bool dynamicM = false;
  /// From GemmOptions. They change the kernels' code, but not which are chosen.
  bool dependentLaunch = false, constantB = false;

  std::int64_t outputColumns() const { return activation == Activation::SwiGlu ? n / 2 : n; }
  bool has(Scaling kind) const { return scaled && scaling == kind; }
  bool masked() const { return groups > 0 && groupLayout == GroupLayout::Masked; }
};

struct GemmArgumentsState {
  const void* a = nullptr;
  const void* b = nullptr;
  void* d = nullptr;
  const void* c = nullptr;
  const void* bias = nullptr;
  const void* scaleA = nullptr;
  const void* scaleB = nullptr;
  const void* residual = nullptr;
  const void* epilogueData = nullptr;
  float alpha = 1, beta = 0;
  std::optional<std::int64_t> m;
  /// Null unless it is lent.
  void* workspace = nullptr;
  std::size_t workspaceBytes = 0;
  const void* groupRows = nullptr;
  /// 0 stands for the default.
  std::int64_t scalePitchA = 0, scalePitchB = 0;
};

}  // namespace detail

namespace gemm {

using Problem = detail::GemmProblemState;
using Arguments = detail::GemmArgumentsState;

int elementBytes(DataType type);
/// "f16", "bf16", "f32", "tf32", "e4m3" or "e5m2".
const char* typeName(DataType type);
std::optional<DataType> typeNamed(std::string_view name);
/// "none", "relu", "gelu", "silu" or "swiglu".
const char* activationName(Activation activation);
std::optional<Activation> activationNamed(std::string_view name);
/// "tensor", "row" or "block".
const char* scalingName(Scaling scaling);
std::optional<Scaling> scalingNamed(std::string_view name);
inline bool isFp8(DataType type) { return type == DataType::F8E4M3 || type == DataType::F8E5M2; }

/// A batch of row-major matrices as they lie in memory. Every figure counts elements.
struct MatrixLayout {
  std::int64_t rows = 1, columns = 1, leading = 1, batch = 1, stride = 0;

  std::int64_t elements() const { return batch * rows * columns; }
  /// From the first element to just past the last.
  std::int64_t span() const { return (batch - 1) * stride + (rows - 1) * leading + columns; }
};

MatrixLayout layoutA(const Problem& problem);
MatrixLayout layoutB(const Problem& problem);
/// Also the layout of C and of the residual.
MatrixLayout layoutD(const Problem& problem);

/// The side of a block that has one scale.
inline constexpr int kScaleBlock = 128;
/// The scales as they lie by default. A's block scales have a row for each block of k.
MatrixLayout layoutScaleA(const Problem& problem);
MatrixLayout layoutScaleB(const Problem& problem);

/// The pitches of a run's block scales.
std::int64_t scalePitchA(const Problem& problem, const Arguments& arguments);
std::int64_t scalePitchB(const Problem& problem, const Arguments& arguments);

/// The alignment in bytes of D, C, the bias and the residual.
int outputAlignment(const Problem& problem);

/// "none", or the steps in order, such as "bias+gelu+residual".
std::string epilogueName(const Problem& problem);
/// All but the sizes, leaving out what is usual: "e4m3 to bf16, scaled+relu, A transposed".
std::string describeSettings(const Problem& problem);
/// The sizes, then describeSettings().
std::string describe(const Problem& problem);

/// Checks the problem and fills in its leading dimensions. Afterwards each dimension fits an int,
/// the output is f16, bf16 or f32, the alignment lies between the input's element size and 256, a
/// single matrix has strides of 0, B's stride with groups is from group to group, and SwiGLU has an
/// even n and no addend.
Result<Problem> resolve(const GemmProblem& problem);

/// The same problem, with the same leading dimensions and strides, for fewer rows.
Problem withRows(Problem problem, std::int64_t m);
/// As withRows(), and m is no longer dynamic.
Problem withFixedRows(Problem problem, std::int64_t m);

inline std::int64_t rowsOf(const Problem& problem, const Arguments& arguments) {
  return arguments.m.value_or(problem.m);
}

/// m is one that the problem takes. Unless it is 0, each operand that the problem names is given
/// and aligned as promised, and a lent workspace holds `workspaceBytes`.
Result<void> checkArguments(const Problem& problem, const Arguments& arguments,
                            std::size_t workspaceBytes = 0);

}  // namespace gemm
}  // namespace ptxkit
