#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "ptxkit/detail/boxed.h"
#include "ptxkit/export.h"

namespace ptxkit {
namespace detail {
struct GemmArgumentsState;
struct GemmProblemState;
}  // namespace detail

/// Tf32 is stored as F32 and multiplied with a 10-bit mantissa.
enum class DataType : int { F16 = 1, Bf16 = 2, F32 = 3, Tf32 = 4, F8E4M3 = 5, F8E5M2 = 6 };

enum class Activation : int {
  None = 0,
  Relu = 1,
  Gelu = 2,  ///< The tanh form.
  Silu = 3,
  /// B holds n/2 gate rows, then n/2 up rows. D is silu(gate) * up and has n/2 columns.
  SwiGlu = 4,
};

/// How many float scales A and B have.
enum class Scaling : int {
  /// One each.
  Tensor = 0,
  /// One for each row: m for A, and n for B.
  Row = 1,
  /// For FP8. A has one for every 128 values of a row, stored as [ceil(k / 128), m]. B has one for
  /// every 128 by 128, stored as [ceil(n / 128), ceil(k / 128)].
  Block = 2,
};

/// Where each group's rows lie in A and D, and what GemmArguments::groupRows() says of them.
enum class GroupLayout : int {
  /// One after another. It gives the row at which each group ends.
  Offsets = 0,
  /// Each group has room for m / groups rows. It gives how many of them are used.
  Masked = 1,
};

/// D = activation(alpha * scaleA * scaleB * A * B^T + beta * C + bias) + residual, accumulated in
/// fp32. All matrices are row-major: A is [m, k], B is [n, k] as in a linear layer, D is [m, n].
/// C, bias and residual have D's type; C and residual have its leading dimension and batch stride.
class PTXKIT_API GemmProblem {
 public:
  GemmProblem(std::int64_t m, std::int64_t n, std::int64_t k, DataType input);

  /// m is only the largest, and each run gives its own with GemmArguments::m(). Leading dimensions
  /// and batch strides stay the same for every m. Default: off.
  GemmProblem& dynamicM(bool on);

  /// Default: the input type; Bf16 for FP8 and F32 for Tf32.
  GemmProblem& output(DataType type);
  /// A is stored as [k, m]. Default: off.
  GemmProblem& transposedA(bool on);
  /// B is stored as [k, n]. Default: off.
  GemmProblem& transposedB(bool on);
  /// Elements from one row to the next. Default, and for 0: packed.
  GemmProblem& leadingDimensions(std::int64_t a, std::int64_t b, std::int64_t d);
  /// Elements from one matrix to the next; a stride of 0 shares A or B. Default: one matrix.
  GemmProblem& batch(std::int64_t count, std::int64_t strideA, std::int64_t strideB,
                     std::int64_t strideD);
  /// A's rows fall into `count` groups, such as experts, each with its own B, B's scales and bias.
  /// Those follow one another. Rows of D that are in no group are left alone. Default: 0, for none.
  GemmProblem& groups(int count, GroupLayout layout = GroupLayout::Offsets);
  /// The mean rows of a group, which only chooses the kernel. Default, and at most: m / groups.
  GemmProblem& expectedGroupRows(std::int64_t rows);
  /// The alignment in bytes that every pointer will have. Default: 16.
  GemmProblem& alignment(int bytes);

  /// Whether beta * C is added. Default: off.
  GemmProblem& addend(bool on);
  /// Whether a vector of n elements is added to each row. Default: off.
  GemmProblem& bias(bool on);
  /// Whether scaleA and scaleB are given. Default: off.
  GemmProblem& scaled(bool on);
  /// Also turns scaled() on. Default: Scaling::Tensor.
  GemmProblem& scaling(Scaling scaling);
  /// Default: Activation::None.
  GemmProblem& activation(Activation activation);
  /// Whether a matrix of D's shape is added after the activation. Default: off.
  GemmProblem& residual(bool on);
  /// CUDA C++ that defines the last step for each element of D. Default: none.
  ///   __device__ float epilogue(float value, int row, int column, const void* data)
  GemmProblem& customEpilogue(std::string cuda);

  /// What was set. The problem that a GemmContender gets has its leading dimensions filled in.
  std::int64_t m() const;
  std::int64_t n() const;
  std::int64_t k() const;
  bool dynamicM() const;
  DataType input() const;
  DataType output() const;
  bool transposedA() const;
  bool transposedB() const;
  std::int64_t lda() const;
  std::int64_t ldb() const;
  std::int64_t ldd() const;
  std::int64_t batch() const;
  std::int64_t strideA() const;
  std::int64_t strideB() const;
  std::int64_t strideD() const;
  int groups() const;
  GroupLayout groupLayout() const;
  std::int64_t expectedGroupRows() const;
  int alignment() const;
  bool addend() const;
  bool bias() const;
  bool scaled() const;
  Scaling scaling() const;
  Activation activation() const;
  bool residual() const;
  const std::string& customEpilogue() const;

  explicit GemmProblem(const detail::GemmProblemState& state);
  const detail::GemmProblemState& state() const { return *state_; }

 private:
  detail::Boxed<detail::GemmProblemState> state_;
};

/// The operands of one run. Every pointer is an address on the GPU.
class PTXKIT_API GemmArguments {
 public:
  GemmArguments(const void* a, const void* b, void* d);

  /// The rows of A and D, from 0 up to the problem's m. A problem with dynamicM() needs it.
  GemmArguments& m(std::int64_t rows);
  /// Default: 1.
  GemmArguments& alpha(float alpha);
  /// C may be D.
  GemmArguments& addend(const void* c, float beta);
  GemmArguments& bias(const void* bias);
  /// Floats, laid out as the problem's Scaling says. With masked groups, each has block scales for
  /// A of its own, and those follow one another.
  GemmArguments& scales(const void* scaleA, const void* scaleB);
  /// Floats from one row of the block scales to the next. Default, and for 0: for A, m or a masked
  /// group's room, rounded up to a multiple of 4; for B, ceil(k / 128).
  GemmArguments& scalePitches(std::int64_t a, std::int64_t b);
  /// An int32_t for each group, which is read on the GPU. One that falls, or lies past the end, is
  /// clamped.
  GemmArguments& groupRows(const void* rows);
  /// The residual may be D.
  GemmArguments& residual(const void* residual);
  /// Passed to the custom epilogue as `data`. Default: null.
  GemmArguments& epilogueData(const void* data);
  /// Lends Gemm::workspaceBytesFor(m) or more, aligned to 256, until the product has finished.
  /// Default, and for null: the memory that all Gemms share on the stream.
  GemmArguments& workspace(void* data, std::size_t bytes);

  /// What was set; null for an operand that was not.
  const void* a() const;
  const void* b() const;
  void* d() const;
  float alpha() const;
  const void* c() const;
  float beta() const;
  const void* bias() const;
  const void* scaleA() const;
  const void* scaleB() const;
  std::int64_t scalePitchA() const;
  std::int64_t scalePitchB() const;
  const void* groupRows() const;
  const void* residual() const;
  const void* epilogueData() const;
  /// -1 if it was not set.
  std::int64_t m() const;
  void* workspace() const;
  std::size_t workspaceBytes() const;

  explicit GemmArguments(const detail::GemmArgumentsState& state);
  const detail::GemmArgumentsState& state() const { return *state_; }

 private:
  detail::Boxed<detail::GemmArgumentsState> state_;
};

}  // namespace ptxkit
