#include "gemm/problem.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "support/text.h"
#include "support/try.h"

namespace ptxkit {
namespace {

DataType defaultOutput(DataType input) {
  if (gemm::isFp8(input)) return DataType::Bf16;
  return input == DataType::Tf32 ? DataType::F32 : input;
}

}  // namespace

GemmProblem::GemmProblem(std::int64_t m, std::int64_t n, std::int64_t k, DataType input)
    : state_({.m = m, .n = n, .k = k, .input = input, .output = defaultOutput(input)}) {}

GemmProblem& GemmProblem::output(DataType type) {
  state_->output = type;
  return *this;
}

GemmProblem& GemmProblem::transposedA(bool on) {
  state_->transposedA = on;
  return *this;
}

GemmProblem& GemmProblem::transposedB(bool on) {
  state_->transposedB = on;
  return *this;
}

GemmProblem& GemmProblem::leadingDimensions(std::int64_t a, std::int64_t b, std::int64_t d) {
  state_->lda = a;
  state_->ldb = b;
  state_->ldd = d;
  return *this;
}

GemmProblem& GemmProblem::batch(std::int64_t count, std::int64_t strideA, std::int64_t strideB,
                                std::int64_t strideD) {
  state_->batch = count;
  state_->strideA = strideA;
  state_->strideB = strideB;
  state_->strideD = strideD;
  return *this;
}

GemmProblem& GemmProblem::alignment(int bytes) {
  state_->alignment = bytes;
  return *this;
}

GemmProblem& GemmProblem::addend(bool on) {
  state_->addend = on;
  return *this;
}

GemmProblem& GemmProblem::bias(bool on) {
  state_->bias = on;
  return *this;
}

GemmProblem& GemmProblem::scaled(bool on) {
  state_->scaled = on;
  return *this;
}

GemmProblem& GemmProblem::activation(Activation activation) {
  state_->activation = activation;
  return *this;
}

GemmProblem& GemmProblem::residual(bool on) {
  state_->residual = on;
  return *this;
}

GemmProblem& GemmProblem::customEpilogue(std::string cuda) {
  state_->customEpilogue = std::move(cuda);
  return *this;
}

GemmArguments::GemmArguments(const void* a, const void* b, void* d)
    : state_({.a = a, .b = b, .d = d}) {}

GemmArguments& GemmArguments::alpha(float alpha) {
  state_->alpha = alpha;
  return *this;
}

GemmArguments& GemmArguments::addend(const void* c, float beta) {
  state_->c = c;
  state_->beta = beta;
  return *this;
}

GemmArguments& GemmArguments::bias(const void* bias) {
  state_->bias = bias;
  return *this;
}

GemmArguments& GemmArguments::scales(const void* scaleA, const void* scaleB) {
  state_->scaleA = scaleA;
  state_->scaleB = scaleB;
  return *this;
}

GemmArguments& GemmArguments::residual(const void* residual) {
  state_->residual = residual;
  return *this;
}

GemmArguments& GemmArguments::epilogueData(const void* data) {
  state_->epilogueData = data;
  return *this;
}

namespace gemm {
namespace {

// Kernels index rows and columns with 32 bits.
constexpr std::int64_t kMaxDimension = std::numeric_limits<std::int32_t>::max();
// Beyond any GPU, and low enough that no count of bytes overflows.
constexpr double kMaxElements = 0x1p44;
constexpr int kLargestUsefulAlignment = 256;

Error invalid(std::string message, std::string remedy) {
  return {ErrorCode::InvalidArgument, std::move(message), std::move(remedy)};
}

Result<void> checkDimension(const char* name, std::int64_t value) {
  if (value < 1) {
    return invalid(strFormat("{} is {}, but it must be 1 or more", name, value),
                   "skip products that are empty");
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
                   strFormat("create the Gemm from a problem with {}(true)", operand.setter));
  }
  if (reinterpret_cast<std::uintptr_t>(operand.pointer) % operand.alignment != 0) {
    return invalid(strFormat("{} is at {}, which is not aligned to {} bytes", operand.name,
                             operand.pointer, operand.alignment),
                   "align it to its element size, and state that in GemmProblem::alignment()");
  }
  return {};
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

const char* typeName(DataType type) {
  switch (type) {
    case DataType::F16:
      return "f16";
    case DataType::Bf16:
      return "bf16";
    case DataType::F32:
      return "f32";
    case DataType::Tf32:
      return "tf32";
    case DataType::F8E4M3:
      return "e4m3";
    case DataType::F8E5M2:
      return "e5m2";
  }
  return "unknown";
}

MatrixLayout layoutA(const Problem& problem) {
  return {problem.transposedA ? problem.k : problem.m, problem.transposedA ? problem.m : problem.k,
          problem.lda, problem.batch, problem.strideA};
}

MatrixLayout layoutB(const Problem& problem) {
  return {problem.transposedB ? problem.k : problem.n, problem.transposedB ? problem.n : problem.k,
          problem.ldb, problem.batch, problem.strideB};
}

MatrixLayout layoutD(const Problem& problem) {
  return {problem.m, problem.outputColumns(), problem.ldd, problem.batch, problem.strideD};
}

Result<Problem> resolve(const GemmProblem& problem) {
  Problem resolved = problem.state();
  PTXKIT_TRY(checkDimension("m", resolved.m));
  PTXKIT_TRY(checkDimension("n", resolved.n));
  PTXKIT_TRY(checkDimension("k", resolved.k));
  PTXKIT_TRY(checkDimension("the batch count", resolved.batch));
  PTXKIT_TRY(checkTypes(resolved));
  PTXKIT_TRY(checkEpilogue(resolved));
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
  PTXKIT_TRY(checkLayout("D", layoutD(resolved)));
  PTXKIT_TRY(checkOutputsApart(layoutD(resolved)));
  return resolved;
}

Result<void> checkArguments(const Problem& problem, const Arguments& arguments) {
  const int output = std::max(problem.alignment, elementBytes(problem.output));
  const Operand operands[] = {
      {"A", arguments.a, true, problem.alignment, ""},
      {"B", arguments.b, true, problem.alignment, ""},
      {"D", arguments.d, true, output, ""},
      {"C", arguments.c, problem.addend, output, "addend"},
      {"a bias", arguments.bias, problem.bias, output, "bias"},
      {"a residual", arguments.residual, problem.residual, output, "residual"},
      {"A's scale", arguments.scaleA, problem.scaled, sizeof(float), "scaled"},
      {"B's scale", arguments.scaleB, problem.scaled, sizeof(float), "scaled"},
  };
  for (const Operand& operand : operands) PTXKIT_TRY(checkOperand(operand));
  return {};
}

}  // namespace gemm
}  // namespace ptxkit
