#include "gemm/families/cublaslt/separate_epilogue.h"

#include <numeric>

#include "support/arithmetic.h"
#include "support/try.h"

namespace ptxkit::gemm {
namespace {

constexpr int kThreads = 256;
constexpr int kWidestAccessBytes = 16;

/// The most elements that every row lets one aligned access take.
std::int64_t vectorWidth(const Problem& problem) {
  std::int64_t width =
      std::min(outputAlignment(problem), kWidestAccessBytes) / elementBytes(problem.output);
  for (const std::int64_t step : {problem.outputColumns(), problem.ldd, problem.strideD}) {
    width = std::gcd(width, step);
  }
  return width;
}

}  // namespace

Problem bareProduct(const Problem& problem, DataType type) {
  Problem product = problem;
  product.output = type;
  product.addend = product.bias = product.residual = false;
  // Row scales wait for the epilogue, which needs no recent cuBLASLt or GPU.
  product.scaled = problem.scaled && isFp8(problem.input) && problem.scaling != Scaling::Row;
  if (!product.scaled) product.scaling = Scaling::Tensor;
  product.activation = Activation::None;
  product.customEpilogue.clear();
  product.ldd = roundUp(problem.n, kWidestAccessBytes / elementBytes(type));
  product.strideD = problem.batch > 1 ? problem.m * product.ldd : 0;
  return product;
}

KernelCode separateEpilogueCode(const Problem& problem, const Problem& product, Target target) {
  ConfigFields fields(problem);
  fields.set("kProduct", product.output).set("kProductPitch", product.ldd);
  fields.set("kThreads", kThreads).set("kVectorWidth", static_cast<int>(vectorWidth(problem)));
  fields.set("kScaled", problem.has(Scaling::Tensor) && !product.scaled);
  // This kernel waits for memory anyway, and runs on GPUs that have no tanh.approx.
  fields.set("kGeluByTanh", false);
  return cudaKernel({"epilogue/separate.cuh", "separateEpilogueKernel"}, fields,
                    problem.customEpilogue, target);
}

Result<SeparateEpilogue> SeparateEpilogue::create(const Device& device, const Compiler& compiler,
                                                  const Problem& problem, const Problem& product) {
  PTXKIT_TRY_ASSIGN(
      Kernel kernel,
      loadKernel(device, compiler, separateEpilogueCode(problem, product, device.target())));
  return SeparateEpilogue(std::move(kernel), problem);
}

Result<void> SeparateEpilogue::run(const void* product, const Arguments& arguments,
                                   const Stream& stream) const {
  Params params = paramsOf(problem_, arguments);
  // cuBLASLt has applied it.
  params.alpha = 1;
  const std::int64_t threads =
      problem_.batch * params.m * problem_.outputColumns() / vectorWidth(problem_);
  return kernel_.launch(LaunchConfig(ceilDiv(threads, kThreads), kThreads).stream(stream), product,
                        params);
}

}  // namespace ptxkit::gemm
