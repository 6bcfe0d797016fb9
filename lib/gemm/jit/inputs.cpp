#include "gemm/jit/inputs.h"
#include "support/arithmetic.h"

namespace ptxkit::gemm {
namespace {

constexpr int kVectorBytes = 16;
constexpr int kLineBytes = 128;
constexpr int kRegionAlignment = 256;
constexpr int kRepackThreads = 256;
constexpr int kRepackBlockBytes = 4096;
constexpr int kRepackTileSide = 64;

std::int64_t repackPitch(const Problem& problem) {
  return roundUp(problem.k, kLineBytes / elementBytes(problem.input));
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

int repackBlocks(const Input& input, bool transposed) {
  if (input.repackedBytes == 0) return 0;
  if (!transposed) return static_cast<int>(ceilDiv(input.repackedBytes, kRepackBlockBytes));
  return static_cast<int>(input.matrices * ceilDiv(input.rows, kRepackTileSide) *
                          (input.leading / kRepackTileSide));
}

}  // namespace

Inputs planInputs(const Problem& problem, ReadAbility ability) {
  return {planInput(problem, layoutA(problem), problem.transposedA, ability.transposedA),
          planInput(problem, layoutB(problem), problem.transposedB, ability.transposedB)};
}

void addInputLayout(Constants& constants, const Problem& problem, const Inputs& inputs) {
  const int bytes = elementBytes(problem.input);
  constants.add("kPitchA", inputs.a.leading * bytes).add("kMatrixBytesA", inputs.a.stride * bytes);
  constants.add("kPitchB", inputs.b.leading * bytes).add("kMatrixBytesB", inputs.b.stride * bytes);
}

KernelCode repackCode(const Problem& problem, const Inputs& inputs, Target target) {
  Constants constants(problem);
  constants.add("kTransposedA", problem.transposedA).add("kTransposedB", problem.transposedB);
  constants.add("kLda", problem.lda).add("kLdb", problem.ldb);
  constants.add("kStrideA", problem.strideA).add("kStrideB", problem.strideB);
  constants.add("kThreads", kRepackThreads).add("kRepackPitch", repackPitch(problem));
  constants.add("kRepackBlockBytes", kRepackBlockBytes).add("kRepackTileSide", kRepackTileSide);
  constants.add("kRepackBlocksA", repackBlocks(inputs.a, problem.transposedA));
  return cudaKernel("repack.cu", problem, constants, target);
}

LaunchConfig repackLaunch(const Problem& problem, const Inputs& inputs) {
  return {std::int64_t{repackBlocks(inputs.a, problem.transposedA)} +
              repackBlocks(inputs.b, problem.transposedB),
          kRepackThreads};
}

}  // namespace ptxkit::gemm
