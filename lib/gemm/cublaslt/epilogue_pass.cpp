#include "gemm/cublaslt/epilogue_pass.h"

#include <numeric>

#include "gemm/embedded.h"
#include "support/arithmetic.h"
#include "support/text.h"
#include "support/try.h"

namespace ptxkit::gemm {
namespace {

constexpr int kThreads = 256;
constexpr int kWidestAccessBytes = 16;

/// The most elements that every row lets one aligned access take.
std::int64_t vectorLength(const Problem& problem) {
  std::int64_t length =
      std::min(outputAlignment(problem), kWidestAccessBytes) / elementBytes(problem.output);
  for (const std::int64_t step : {problem.outputColumns(), problem.ldd, problem.strideD}) {
    length = std::gcd(length, step);
  }
  return length;
}

const char* elementStruct(DataType type) {
  if (type == DataType::F32) return "F32";
  return type == DataType::F16 ? "F16" : "Bf16";
}

std::string problemHeader(const Problem& problem, const Problem& product) {
  return strFormat(
      "using Product = {};\nusing Output = {};\n"
      "constexpr int kThreads = {}, kVector = {}, kActivation = {};\n"
      "constexpr long long kBatch = {}, kRows = {}, kColumns = {};\n"
      "constexpr long long kLeading = {}, kStride = {}, kProductLeading = {};\n"
      "constexpr bool kScaled = {}, kAddend = {}, kBias = {}, kResidual = {};\n",
      elementStruct(product.output), elementStruct(problem.output), kThreads, vectorLength(problem),
      static_cast<int>(problem.activation), problem.batch, problem.m, problem.outputColumns(),
      problem.ldd, problem.strideD, product.ldd, problem.scaled && !product.scaled, problem.addend,
      problem.bias, problem.residual);
}

}  // namespace

Problem bareProduct(const Problem& problem, DataType type) {
  Problem product = problem;
  product.output = type;
  product.addend = product.bias = product.residual = false;
  product.scaled = problem.scaled && isFp8(problem.input);
  product.activation = Activation::None;
  product.customEpilogue.clear();
  product.ldd = roundUp(problem.n, kWidestAccessBytes / elementBytes(type));
  product.strideD = problem.batch > 1 ? problem.m * product.ldd : 0;
  return product;
}

Result<Artifact> compileEpiloguePass(const Compiler& compiler, Target target,
                                     const Problem& problem, const Problem& product) {
  return compiler.compile(embeddedSource("epilogue_pass.cu"),
                          optionsWithEpilogue(target, problem.customEpilogue)
                              .header("problem.cuh", problemHeader(problem, product)));
}

Result<EpiloguePass> EpiloguePass::create(const Device& device, const Compiler& compiler,
                                          const Problem& problem, const Problem& product) {
  PTXKIT_TRY_ASSIGN(const Artifact artifact,
                    compileEpiloguePass(compiler, device.target(), problem, product));
  PTXKIT_TRY_ASSIGN(const Program program, Program::load(artifact, device));
  PTXKIT_TRY_ASSIGN(Kernel kernel, program.kernel("epiloguePass"));
  const std::int64_t threads = layoutD(problem).elements() / vectorLength(problem);
  return EpiloguePass(std::move(kernel), ceilDiv(threads, kThreads));
}

Result<void> EpiloguePass::run(const void* product, const Arguments& arguments,
                               const Stream& stream) const {
  return kernel_.launch(LaunchConfig(blocks_, kThreads).stream(stream), product, arguments.d,
                        arguments.c, arguments.beta, arguments.bias, arguments.residual,
                        arguments.scaleA, arguments.scaleB, arguments.epilogueData);
}

}  // namespace ptxkit::gemm
