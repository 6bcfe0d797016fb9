#include "gemm/families/cublaslt/scales.h"

#include <utility>

#include "runtime/memory.h"
#include "support/arithmetic.h"
#include "support/try.h"

namespace ptxkit::gemm {
namespace {

constexpr int kFloatsAligned = 4;

std::int64_t conformingBytes(const MatrixLayout& scales) {
  return scales.rows * roundUp(scales.columns, kFloatsAligned) * std::int64_t{sizeof(float)};
}

}  // namespace

std::size_t scaleCopyBytes(const Problem& problem) {
  return roundUp(conformingBytes(layoutScaleA(problem)) + conformingBytes(layoutScaleB(problem)),
                 256);
}

Result<void> conformScales(const Device& device, const Problem& problem, Arguments& arguments,
                           char* spare, const Stream& stream) {
  const auto conform = [&](const void*& scales, const MatrixLayout& layout,
                           std::int64_t pitch) -> Result<void> {
    const std::int64_t wanted = roundUp(layout.columns, kFloatsAligned);
    char* const copy = std::exchange(spare, spare + conformingBytes(layout));
    const bool aligned =
        reinterpret_cast<std::uintptr_t>(scales) % (kFloatsAligned * sizeof(float)) == 0;
    if (aligned && (layout.rows == 1 || pitch == wanted)) return {};
    return runtime::copyRowsOnDevice(
        device, {copy, wanted * sizeof(float)},
        {std::exchange(scales, copy), (layout.rows == 1 ? wanted : pitch) * sizeof(float)},
        layout.columns * sizeof(float), layout.rows, stream);
  };
  MatrixLayout layoutA = layoutScaleA(problem);
  if (problem.scaling != Scaling::Tensor) layoutA.columns = rowsOf(problem, arguments);
  PTXKIT_TRY(conform(arguments.scaleA, layoutA, scalePitchA(problem, arguments)));
  return conform(arguments.scaleB, layoutScaleB(problem), scalePitchB(problem, arguments));
}

}  // namespace ptxkit::gemm
