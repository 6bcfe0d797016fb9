#include <vector>

#include "gemm/problem.h"
#include "support/text.h"

namespace ptxkit::gemm {
namespace {

template <class Enum>
std::optional<Enum> findByName(std::string_view name, Enum first, Enum last,
                               const char* (*nameOf)(Enum)) {
  for (int i = static_cast<int>(first); i <= static_cast<int>(last); ++i) {
    if (name == nameOf(static_cast<Enum>(i))) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

}  // namespace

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

std::optional<DataType> typeNamed(std::string_view name) {
  return findByName(name, DataType::F16, DataType::F8E5M2, typeName);
}

const char* activationName(Activation activation) {
  constexpr const char* kNames[] = {"none", "relu", "gelu", "silu", "swiglu"};
  return kNames[static_cast<int>(activation)];
}

std::optional<Activation> activationNamed(std::string_view name) {
  return findByName(name, Activation::None, Activation::SwiGlu, activationName);
}

const char* scalingName(Scaling scaling) {
  constexpr const char* kNames[] = {"tensor", "row", "block"};
  return kNames[static_cast<int>(scaling)];
}

std::optional<Scaling> scalingNamed(std::string_view name) {
  return findByName(name, Scaling::Tensor, Scaling::Block, scalingName);
}

std::string epilogueName(const Problem& problem) {
  std::vector<std::string> steps;
  if (problem.has(Scaling::Tensor)) {
    steps.emplace_back("scaled");
  } else if (problem.scaled) {
    steps.push_back(strFormat("{}-scaled", scalingName(problem.scaling)));
  }
  if (problem.addend) steps.emplace_back("addend");
  if (problem.bias) steps.emplace_back("bias");
  if (problem.activation != Activation::None) {
    steps.emplace_back(activationName(problem.activation));
  }
  if (problem.residual) steps.emplace_back("residual");
  if (!problem.customEpilogue.empty()) steps.emplace_back("custom");
  return steps.empty() ? "none" : join(steps, "+");
}

std::string describeSettings(const Problem& problem) {
  std::string text = typeName(problem.input);
  if (problem.output != problem.input) text += strFormat(" to {}", typeName(problem.output));
  if (const std::string epilogue = epilogueName(problem); epilogue != "none") {
    text += ", " + epilogue;
  }
  if (problem.groups > 0) {
    text += strFormat(", {} {}groups", problem.groups, problem.masked() ? "masked " : "");
  }
  if (problem.transposedA) text += ", A transposed";
  if (problem.transposedB) text += ", B transposed";
  if (problem.lda != layoutA(problem).columns) text += strFormat(", lda {}", problem.lda);
  if (problem.ldb != layoutB(problem).columns) text += strFormat(", ldb {}", problem.ldb);
  if (problem.ldd != layoutD(problem).columns) text += strFormat(", ldd {}", problem.ldd);
  if (problem.batch > 1) {
    text += strFormat(", batch {} with strides {} {} {}", problem.batch, problem.strideA,
                      problem.strideB, problem.strideD);
  }
  if (problem.alignment < 16) text += strFormat(", aligned to {}", problem.alignment);
  return text;
}

std::string describe(const Problem& problem) {
  return strFormat("{}{}x{}x{} {}", problem.dynamicM ? "up to " : "", problem.m, problem.n,
                   problem.k, describeSettings(problem));
}

}  // namespace ptxkit::gemm
