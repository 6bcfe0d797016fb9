#include "gemm/jit/inputs.h"
#include "support/arithmetic.h"

namespace ptxkit::gemm {
namespace {

constexpr int kVectorBytes = 16;
constexpr int kPackedRowAlignment = 128;
constexpr int kRegionAlignment = 256;
constexpr int kRepackThreads = 256;
constexpr int kRepackBlockBytes = 4096;
constexpr int kRepackTileSide = 64;

std::int64_t repackPitch(const Problem& problem) {
  return roundUp(problem.k, kPackedRowAlignment / elementBytes(problem.input));
}

Input planInput(const Problem& problem, const MatrixLayout& layout, bool transposed,
                bool canTranspose) {
  const int bytes = elementBytes(problem.input);
  Input input{.rows = transposed ? layout.columns : layout.rows,
              .leading = layout.leading,
              .stride = layout.stride,
              .matrices = layout.stride == 0 ? 1 : layout.batch,
              .transposed = transposed};
  // Nothing steps over the end of a single row.
  if (layout.rows == 1) input.leading = roundUp(input.leading, kVectorBytes);
  const bool aligned = problem.alignment >= kVectorBytes &&
                       input.leading * bytes % kVectorBytes == 0 &&
                       input.stride * bytes % kVectorBytes == 0;
  if (aligned && (!transposed || canTranspose)) return input;

  input.transposed = false;
  input.leading = repackPitch(problem);
  input.stride = layout.stride == 0 ? 0 : input.rows * input.leading;
  input.repackedBytes =
      roundUp(input.matrices * input.rows * input.leading * bytes, kRegionAlignment);
  return input;
}

int repackBlocks(const Problem& problem, const Input& input, std::int64_t rows, bool transposed) {
  if (input.repackedBytes == 0) return 0;
  const std::int64_t bytes = input.matrices * rows * input.leading * elementBytes(problem.input);
  if (!transposed) return static_cast<int>(ceilDiv(bytes, kRepackBlockBytes));
  return static_cast<int>(input.matrices * ceilDiv(rows, kRepackTileSide) *
                          (input.leading / kRepackTileSide));
}

}  // namespace

Inputs planInputs(const Problem& problem, ReadAbility ability) {
  return {planInput(problem, layoutA(problem), problem.transposedA, ability.transposedA),
          planInput(problem, layoutB(problem), problem.transposedB, ability.transposedB)};
}

void addInputLayout(ConfigFields& fields, const Problem& problem, const Inputs& inputs) {
  const int bytes = elementBytes(problem.input);
  fields.set("kPitchA", inputs.a.leading * bytes).set("kMatrixBytesA", inputs.a.stride * bytes);
  fields.set("kPitchB", inputs.b.leading * bytes).set("kMatrixBytesB", inputs.b.stride * bytes);
}

KernelCode repackCode(const Problem& problem, const Inputs& inputs, Target target) {
  ConfigFields fields(problem);
  fields.set("kBatch", static_cast<int>(layoutB(problem).batch));
  fields.set("kTransposedA", problem.transposedA).set("kTransposedB", problem.transposedB);
  fields.set("kLda", problem.lda).set("kLdb", problem.ldb);
  fields.set("kStrideA", problem.strideA).set("kStrideB", problem.strideB);
  fields.set("kThreads", kRepackThreads).set("kRepackPitch", repackPitch(problem));
  fields.set("kRepackBlockBytes", kRepackBlockBytes).set("kRepackTileSide", kRepackTileSide);
  fields.set("kRepackBlocksA", repackBlocks(problem, inputs.a, problem.m, problem.transposedA));
  return cudaKernel({"repack.cuh", "repack::repackKernel"}, fields, "", target);
}

Result<void> launchRepack(const Kernel& kernel, const Problem& problem, const Inputs& inputs,
                          const Arguments& arguments, const Params& params, const Stream& stream) {
  const int blocksA = repackBlocks(problem, inputs.a, params.m, problem.transposedA);
  const std::int64_t blocksB = repackBlocks(problem, inputs.b, problem.n, problem.transposedB);
  return kernel.launch(LaunchConfig(blocksA + blocksB, kRepackThreads).stream(stream), arguments.a,
                       params.a, arguments.b, params.b, params.m, blocksA);
}

}  // namespace ptxkit::gemm
