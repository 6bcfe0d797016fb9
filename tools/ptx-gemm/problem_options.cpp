#include "ptx-gemm/problem_options.h"

#include <algorithm>
#include <limits>
#include <map>

#include "ptx-gemm/expression.h"
#include "support/arithmetic.h"
#include "support/text.h"
#include "support/try.h"

namespace ptxkit::tool {
namespace {

Result<DataType> parseType(const std::string& name) {
  static const std::map<std::string, DataType> kTypes{
      {"bf16", DataType::Bf16},     {"bfloat16", DataType::Bf16},  {"f16", DataType::F16},
      {"fp16", DataType::F16},      {"float16", DataType::F16},    {"half", DataType::F16},
      {"f32", DataType::F32},       {"fp32", DataType::F32},       {"float32", DataType::F32},
      {"tf32", DataType::Tf32},     {"fp8", DataType::F8E4M3},     {"f8", DataType::F8E4M3},
      {"e4m3", DataType::F8E4M3},   {"fp8e4m3", DataType::F8E4M3}, {"e5m2", DataType::F8E5M2},
      {"fp8e5m2", DataType::F8E5M2}};
  const auto found = kTypes.find(toLower(name));
  if (found != kTypes.end()) return found->second;
  return Error(ErrorCode::InvalidArgument, strFormat("'{}' is no type", name),
               "use bf16, f16, f32, tf32, e4m3 (or fp8) or e5m2");
}

Result<void> addEpilogue(std::string steps, GemmProblem& problem) {
  static const std::map<std::string, Activation, std::less<>> kActivations{
      {"relu", Activation::Relu},
      {"gelu", Activation::Gelu},
      {"silu", Activation::Silu},
      {"swiglu", Activation::SwiGlu}};
  steps = toLower(steps);
  std::ranges::replace_if(steps, [](char c) { return c == ',' || c == '_' || c == '-'; }, '+');
  for (const std::string_view piece : split(steps, '+')) {
    const std::string_view step = trim(piece);
    const auto activation = kActivations.find(step);
    if (activation != kActivations.end() && problem.activation() == Activation::None) {
      problem.activation(activation->second);
    } else if (step == "bias") {
      problem.bias(true);
    } else if (step == "residual") {
      problem.residual(true);
    } else if (step == "addend" || step == "beta") {
      problem.addend(true);
    } else if (step == "scaled") {
      problem.scaled(true);
    } else if (step != "none") {
      return Error(ErrorCode::InvalidArgument,
                   strFormat("the epilogue cannot take the step '{}'", step),
                   "join scaled, addend, bias, residual and one of relu, gelu, silu and swiglu "
                   "with +");
    }
  }
  return {};
}

Result<std::int64_t> leadingDimension(const std::string& expression, const Shape& shape,
                                      std::int64_t packed) {
  if (expression.empty()) return packed;
  PTXKIT_TRY_ASSIGN(const std::int64_t value,
                    evaluate(expression, {{"m", shape.m}, {"n", shape.n}, {"k", shape.k}}));
  if (value >= packed && value <= std::numeric_limits<std::uint32_t>::max()) return value;
  return Error(ErrorCode::InvalidArgument,
               strFormat("{}: the leading dimension '{}' is {}, for rows of {} elements",
                         shape.name, expression, value, packed),
               "give at least the length of a row, and less than 2^32");
}

GemmProblem sizedProblem(const Shape& shape, DataType input, bool masked) {
  const auto groups = static_cast<int>(shape.groupRows.size());
  if (groups == 0 || !masked) return GemmProblem(shape.m, shape.n, shape.k, input).groups(groups);
  constexpr int kRoomStep = 128;
  const std::int64_t room = roundUp(std::int64_t{std::ranges::max(shape.groupRows)}, kRoomStep);
  return GemmProblem(groups * room, shape.n, shape.k, input)
      .groups(groups, GroupLayout::Masked)
      .expectedGroupRows(ceilDiv(shape.m, groups));
}

}  // namespace

Result<GemmProblem> makeProblem(const Shape& shape, const ProblemOptions& options) {
  const char* const usualType = options.scaling.empty() ? "bf16" : "e4m3";
  PTXKIT_TRY_ASSIGN(const DataType input,
                    parseType(options.inputType.empty() ? usualType : options.inputType));
  GemmProblem problem = sizedProblem(shape, input, options.masked);
  if (!options.outputType.empty()) {
    PTXKIT_TRY_ASSIGN(const DataType output, parseType(options.outputType));
    problem.output(output);
  }
  problem.transposedA(options.transposedA)
      .transposedB(options.transposedB)
      .alignment(options.alignment)
      .scaled(input == DataType::F8E4M3 || input == DataType::F8E5M2)
      .customEpilogue(options.customEpilogue);
  PTXKIT_TRY(addEpilogue(options.epilogue, problem));
  if (options.scaling == "tensor") problem.scaling(Scaling::Tensor);
  if (options.scaling == "row") problem.scaling(Scaling::Row);
  if (options.scaling == "block") problem.scaling(Scaling::Block);

  const auto [m, n, k] = std::tuple(shape.m, shape.n, shape.k);
  const std::int64_t columns = problem.activation() == Activation::SwiGlu ? n / 2 : n;
  PTXKIT_TRY_ASSIGN(const auto lda,
                    leadingDimension(options.lda, shape, options.transposedA ? m : k));
  PTXKIT_TRY_ASSIGN(const auto ldb,
                    leadingDimension(options.ldb, shape, options.transposedB ? n : k));
  PTXKIT_TRY_ASSIGN(const auto ldd, leadingDimension(options.ldd, shape, columns));
  return problem.leadingDimensions(lda, ldb, ldd)
      .batch(shape.batch > 0 ? shape.batch : options.batch, lda * (options.transposedA ? k : m),
             ldb * (options.transposedB ? k : n), ldd * m);
}

}  // namespace ptxkit::tool
