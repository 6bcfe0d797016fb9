#include "gemm/problem.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

#include "gemm/groups.h"
#include "support/arithmetic.h"
#include "support/invalid.h"
#include "support/text.h"
#include "support/try.h"

namespace ptxkit::gemm {
namespace {

// Kernels index rows and columns with 32 bits.
constexpr std::int64_t kMaxDimension = std::numeric_limits<std::int32_t>::max();
// Beyond any GPU, and low enough that no count of bytes overflows.
constexpr double kMaxElements = 0x1p44;
constexpr int kLargestUsefulAlignment = 256;

Result<void> checkDimension(const char* name, std::int64_t value) {
  if (value < 1) {
    return invalid(strFormat("{} is {}, but it must be 1 or more", name, value),
                   "skip products that are empty; a Gemm with a dynamic m can run with 0 rows");
  }
  if (value > kMaxDimension) {
    return Error(ErrorCode::LimitExceeded,
                 strFormat("{} is {}, but the limit is {}", name, value, kMaxDimension),
                 "split the product into smaller ones");
  }
  return {};
}

Result<void> checkTypes(const Problem& problem) {
  if (elementBytes(problem.input) == 0 || elementBytes(problem.output) == 0) {
    return invalid("the input or output type is no DataType", "use one of DataType's names");
  }
  if (isFp8(problem.output) || problem.output == DataType::Tf32) {
    return Error(ErrorCode::Unsupported,
                 strFormat("the output type cannot be {}", typeName(problem.output)),
                 "use f16, bf16 or f32 for the output");
  }
  return {};
}

Result<void> checkEpilogue(const Problem& problem) {
  if (problem.activation < Activation::None || problem.activation > Activation::SwiGlu) {
    return invalid("the activation is no Activation", "use one of Activation's names");
  }
  if (problem.activation != Activation::SwiGlu) return {};
  if (problem.n % 2 != 0) {
    return invalid(strFormat("SwiGLU needs an even n, but n is {}", problem.n),
                   "count both the gate rows and the up rows of B in n");
  }
  if (problem.addend) {
    return invalid("SwiGLU cannot take beta * C, because C has half of the product's columns",
                   "use a residual, which is added after the activation");
  }
  return {};
}

Result<void> checkScaling(const Problem& problem) {
  if (problem.scaling < Scaling::Tensor || problem.scaling > Scaling::Block) {
    return invalid("the scaling is no Scaling", "use one of Scaling's names");
  }
  if (problem.has(Scaling::Block) && !isFp8(problem.input)) {
    return invalid(strFormat("block scales need FP8 inputs, not {}", typeName(problem.input)),
                   "use e4m3 or e5m2 inputs, or scales for each row");
  }
  if (problem.scaling == Scaling::Tensor || problem.batch == 1) return {};
  return Error(ErrorCode::Unsupported,
               strFormat("a batch cannot have {} scales", scalingName(problem.scaling)),
               "use masked groups, one for each matrix");
}

Result<void> checkLayout(const char* name, const MatrixLayout& layout) {
  if (layout.leading < layout.columns) {
    return invalid(strFormat("{}'s leading dimension is {}, but its rows hold {} elements", name,
                             layout.leading, layout.columns),
                   "give the distance from one row to the next, or 0 for packed rows");
  }
  if (layout.stride < 0) {
    return invalid(strFormat("{}'s batch stride is {}", name, layout.stride),
                   "give a stride of 0 or more");
  }
  const double span = static_cast<double>(layout.rows) * static_cast<double>(layout.leading) +
                      static_cast<double>(layout.batch - 1) * static_cast<double>(layout.stride);
  if (span > kMaxElements) {
    return Error(ErrorCode::LimitExceeded,
                 strFormat("{} spans {:.3g} elements, more than any GPU holds", name, span),
                 "split the product into smaller ones");
  }
  return {};
}

Result<void> checkOutputsApart(const MatrixLayout& d) {
  const bool stacked = d.stride >= (d.rows - 1) * d.leading + d.columns;
  const bool sideBySide =
      d.stride >= d.columns && d.leading >= (d.batch - 1) * d.stride + d.columns;
  if (d.batch == 1 || stacked || sideBySide) return {};
  return invalid(strFormat("with a batch stride of {}, the matrices of D overlap", d.stride),
                 strFormat("give D a batch stride of {} or more", d.rows * d.leading));
}

struct Operand {
  const char* name;
  const void* pointer;
  bool wanted;
  int alignment;
  /// The GemmProblem setter that asks for it.
  const char* setter;
};

Result<void> checkOperand(const Operand& operand) {
  if (operand.wanted && operand.pointer == nullptr) {
    return invalid(strFormat("the problem needs {}, but that pointer is null", operand.name),
                   "give it in GemmArguments");
  }
  if (!operand.wanted && operand.pointer != nullptr) {
    return invalid(strFormat("{} is given, but the problem has none", operand.name),
                   strFormat("create the Gemm from a problem with {}", operand.setter));
  }
  if (reinterpret_cast<std::uintptr_t>(operand.pointer) % operand.alignment != 0) {
    return invalid(strFormat("{} is at {}, which is not aligned to {} bytes", operand.name,
                             operand.pointer, operand.alignment),
                   "align it to its element size, and state that in GemmProblem::alignment()");
  }
  return {};
}

Result<void> checkRows(const Problem& problem, std::optional<std::int64_t> m) {
  if (!problem.dynamicM) {
    if (m.value_or(problem.m) == problem.m) return {};
    return invalid(strFormat("m is {}, but this Gemm was made for exactly {}", *m, problem.m),
                   "make it with a dynamic m, to run any m up to the problem's");
  }
  if (!m) {
    return invalid("this Gemm has a dynamic m, but the run gives none",
                   "give it with GemmArguments::m(), or in C call ptxkit_gemm_run_rows()");
  }
  if (*m < 0) return invalid(strFormat("m is {}", *m), "give an m of 0 or more");
  if (*m <= problem.m) return {};
  return invalid(strFormat("m is {}, but this Gemm was made for at most {}", *m, problem.m),
                 "make it with a larger m, or run the rows in several parts");
}

/// A's block scales have a column for each of these.
std::int64_t scaledRows(const Problem& problem, std::int64_t m) {
  return problem.masked() ? m / problem.groups : m;
}

Result<void> checkScalePitch(const char* name, std::int64_t pitch, std::int64_t least,
                             const Problem& problem) {
  if (pitch == 0) return {};
  if (!problem.has(Scaling::Block)) {
    return invalid(strFormat("{}'s scales have a pitch, but they are no block scales", name),
                   "leave it 0, or create the Gemm from a problem with Scaling::Block");
  }
  if (pitch >= least && pitch <= kMaxDimension) return {};
  return invalid(
      strFormat("the pitch of {}'s scales is {}, but their rows hold {}", name, pitch, least),
      "store A's block scales as [ceil(k / 128), m], and B's as [ceil(n / 128), ceil(k / 128)]");
}

Result<void> checkWorkspace(const Arguments& arguments, std::size_t needed) {
  if (arguments.workspace == nullptr || needed == 0) return {};
  if (arguments.workspaceBytes < needed) {
    return invalid(strFormat("the workspace has {} bytes, but this Gemm needs {}",
                             arguments.workspaceBytes, needed),
                   "ask the Gemm for its workspace's size, and lend that much or nothing");
  }
  if (reinterpret_cast<std::uintptr_t>(arguments.workspace) % kLargestUsefulAlignment == 0)
    return {};
  return invalid(strFormat("the workspace is at {}, which is not aligned to {} bytes",
                           arguments.workspace, kLargestUsefulAlignment),
                 "lend the start of an allocation");
}

}  // namespace

int elementBytes(DataType type) {
  switch (type) {
    case DataType::F8E4M3:
    case DataType::F8E5M2:
      return 1;
    case DataType::F16:
    case DataType::Bf16:
      return 2;
    case DataType::F32:
    case DataType::Tf32:
      return 4;
  }
  return 0;
}

MatrixLayout layoutA(const Problem& problem) {
  return {problem.transposedA ? problem.k : problem.m, problem.transposedA ? problem.m : problem.k,
          problem.lda, problem.batch, problem.strideA};
}

MatrixLayout layoutB(const Problem& problem) {
  return {problem.transposedB ? problem.k : problem.n, problem.transposedB ? problem.n : problem.k,
          problem.ldb, problem.groups > 0 ? problem.groups : problem.batch, problem.strideB};
}

MatrixLayout layoutD(const Problem& problem) {
  return {problem.m, problem.outputColumns(), problem.ldd, problem.batch, problem.strideD};
}

MatrixLayout layoutScaleA(const Problem& problem) {
  if (problem.scaling == Scaling::Tensor) return {};
  if (problem.scaling == Scaling::Row) return {1, problem.m, problem.m};
  const std::int64_t blocks = ceilDiv(problem.k, kScaleBlock);
  const std::int64_t pitch = scalePitchA(problem, {});
  return {blocks, scaledRows(problem, problem.m), pitch, problem.masked() ? problem.groups : 1,
          blocks * pitch};
}

MatrixLayout layoutScaleB(const Problem& problem) {
  const int matrices = std::max(problem.groups, 1);
  if (problem.scaling == Scaling::Tensor) return {};
  if (problem.scaling == Scaling::Row) return {1, problem.n, problem.n, matrices, problem.n};
  const std::int64_t rows = ceilDiv(problem.n, kScaleBlock), pitch = scalePitchB(problem, {});
  return {rows, pitch, pitch, matrices, rows * pitch};
}

std::int64_t scalePitchA(const Problem& problem, const Arguments& arguments) {
  if (arguments.scalePitchA != 0) return arguments.scalePitchA;
  return roundUp(scaledRows(problem, rowsOf(problem, arguments)), 4);
}

std::int64_t scalePitchB(const Problem& problem, const Arguments& arguments) {
  return arguments.scalePitchB != 0 ? arguments.scalePitchB : ceilDiv(problem.k, kScaleBlock);
}

int outputAlignment(const Problem& problem) {
  return std::max(problem.alignment, elementBytes(problem.output));
}

Result<Problem> resolve(const GemmProblem& problem) {
  Problem resolved = problem.state();
  PTXKIT_TRY(checkDimension("m", resolved.m));
  PTXKIT_TRY(checkDimension("n", resolved.n));
  PTXKIT_TRY(checkDimension("k", resolved.k));
  PTXKIT_TRY(checkDimension("the batch count", resolved.batch));
  PTXKIT_TRY(checkTypes(resolved));
  PTXKIT_TRY(checkEpilogue(resolved));
  if (!resolved.scaled) resolved.scaling = Scaling::Tensor;
  PTXKIT_TRY(checkScaling(resolved));
  PTXKIT_TRY(checkGroups(resolved));
  if (resolved.alignment < 1 || !std::has_single_bit(static_cast<unsigned>(resolved.alignment))) {
    return invalid(strFormat("the alignment is {} bytes", resolved.alignment),
                   "give a power of two");
  }
  resolved.alignment =
      std::clamp(resolved.alignment, elementBytes(resolved.input), kLargestUsefulAlignment);

  if (resolved.lda == 0) resolved.lda = layoutA(resolved).columns;
  if (resolved.ldb == 0) resolved.ldb = layoutB(resolved).columns;
  if (resolved.ldd == 0) resolved.ldd = layoutD(resolved).columns;
  if (resolved.batch == 1) resolved.strideA = resolved.strideB = resolved.strideD = 0;
  PTXKIT_TRY(checkLayout("A", layoutA(resolved)));
  PTXKIT_TRY(checkLayout("B", layoutB(resolved)));
  if (resolved.groups > 1) {
    resolved.strideB = layoutB(resolved).rows * resolved.ldb;
    PTXKIT_TRY(checkLayout("B", layoutB(resolved)));
  }
  PTXKIT_TRY(checkLayout("D", layoutD(resolved)));
  PTXKIT_TRY(checkOutputsApart(layoutD(resolved)));
  return resolved;
}

Problem withRows(Problem problem, std::int64_t m) {
  problem.m = m;
  return problem;
}

Problem withFixedRows(Problem problem, std::int64_t m) {
  problem.dynamicM = false;
  return withRows(std::move(problem), m);
}

Result<void> checkArguments(const Problem& problem, const Arguments& arguments,
                            std::size_t workspaceBytes) {
  PTXKIT_TRY(checkRows(problem, arguments.m));
  // Frameworks give an empty array a null pointer.
  if (arguments.m == 0) return {};
  PTXKIT_TRY(checkWorkspace(arguments, workspaceBytes));
  const std::int64_t m = rowsOf(problem, arguments);
  PTXKIT_TRY(checkMaskedRows(problem, m));
  PTXKIT_TRY(checkScalePitch("A", arguments.scalePitchA, scaledRows(problem, m), problem));
  PTXKIT_TRY(checkScalePitch("B", arguments.scalePitchB, scalePitchB(problem, {}), problem));
  const int output = outputAlignment(problem);
  const Operand operands[] = {
      {"A", arguments.a, true, problem.alignment, ""},
      {"B", arguments.b, true, problem.alignment, ""},
      {"D", arguments.d, true, output, ""},
      {"C", arguments.c, problem.addend, output, "addend(true)"},
      {"a bias", arguments.bias, problem.bias, output, "bias(true)"},
      {"a residual", arguments.residual, problem.residual, output, "residual(true)"},
      {"A's scale", arguments.scaleA, problem.scaled, sizeof(float), "scaled(true)"},
      {"B's scale", arguments.scaleB, problem.scaled, sizeof(float), "scaled(true)"},
      {"a list of the groups' rows", arguments.groupRows, problem.groups > 0, sizeof(int),
       "groups()"},
  };
  for (const Operand& operand : operands) PTXKIT_TRY(checkOperand(operand));
  return {};
}

}  // namespace ptxkit::gemm
