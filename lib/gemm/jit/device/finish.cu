// Adds up the partial sums that a product left in global memory and applies the epilogue.
#include "user_code.cuh"

#include "epilogue.cuh"

namespace ptxkit {

extern "C" __global__ void finish(const Operands operands) {
  constexpr int kRunsPerRow = ceilDiv(kColumns, 4);
  const i64 run = i64{blockIdx.x} * blockDim.x + threadIdx.x;
  const i64 row = run / kRunsPerRow;
  if (row >= i64{kBatch} * kM) return;
  const Position at{int(row / kM), int(row % kM), int(run % kRunsPerRow) * 4};
  awaitPreviousKernel();
  const auto part = [&](int split, bool isUp) {
    return __ldcg(partialAt(operands, at, split, isUp));
  };
  finishTotals(operands, productScale(operands), at, addParts<kGlobalSplits>(part));
}

}  // namespace ptxkit
