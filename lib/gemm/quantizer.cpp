#include "ptxkit/quantizer.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "gemm/families/table.h"
#include "gemm/jit/kernel_code.h"
#include "support/arithmetic.h"
#include "support/invalid.h"
#include "support/text.h"
#include "support/try.h"

namespace ptxkit {

struct detail::QuantizerState {
  Kernel kernel;
  std::int64_t k;
  Scaling scaling;
  int threads;
};

namespace {

constexpr int kValuesPerThread = 8, kMostQuantizerThreads = 256;

Result<void> checkPointer(const char* name, const void* pointer, int alignment) {
  if (pointer != nullptr && reinterpret_cast<std::uintptr_t>(pointer) % alignment == 0) return {};
  return invalid(strFormat("the quantizer's {} is at {}", name, pointer),
                 strFormat("give an address on the GPU that is aligned to {} bytes", alignment));
}

}  // namespace

Result<Quantizer> Quantizer::create(const Device& device, const Compiler& compiler, std::int64_t k,
                                    DataType input, Scaling scaling) {
  PTXKIT_TRY_ASSIGN(const gemm::Problem row, gemm::resolve(GemmProblem(1, 1, k, input)));
  if (gemm::elementBytes(input) != 2) {
    return invalid(strFormat("{} cannot be quantized", gemm::typeName(input)), "give bf16 or f16");
  }
  if (scaling != Scaling::Row && scaling != Scaling::Block) {
    return invalid("a quantizer makes row scales or block scales", "ask for one of those");
  }
  if (!gemm::hasFp8(device.target())) {
    return Error(ErrorCode::Unsupported, strFormat("{} has no FP8", device.name()),
                 "use a GPU of sm_89 or newer");
  }
  const bool blocks = scaling == Scaling::Block;
  const std::uint64_t chunks = ceilDiv(k, kValuesPerThread);
  const auto threads = static_cast<int>(std::clamp<std::uint64_t>(
      blocks ? kMostQuantizerThreads : std::bit_ceil(chunks), 32, kMostQuantizerThreads));
  gemm::ConfigFields fields(row);
  fields.set("kThreads", threads).set("kWholeChunks", k % kValuesPerThread == 0);
  const gemm::KernelCode code =
      gemm::cudaKernel({"quantize.cuh", blocks ? "quantize::blockKernel" : "quantize::rowKernel"},
                       fields, "", device.target());
  PTXKIT_TRY_ASSIGN(const Kernel kernel, gemm::loadKernel(device, compiler, code));
  return Quantizer(std::make_shared<const detail::QuantizerState>(
      detail::QuantizerState{kernel, k, scaling, threads}));
}

Result<void> Quantizer::run(const void* input, void* output, void* scales, std::int64_t m,
                            const Stream& stream, int maskedGroups) const {
  const auto& [kernel, k, scaling, threads] = *state_;
  const int matrices = std::max(maskedGroups, 1);
  if (m < 0 || m > std::numeric_limits<int>::max() - 3 || maskedGroups < 0 || m % matrices != 0) {
    return invalid(strFormat("{} rows in {} masked groups are to be quantized", m, maskedGroups),
                   "give from 0 to 2^31 - 4 rows, and as many for each group");
  }
  if (m == 0) return {};
  PTXKIT_TRY(checkPointer("input", input, 16));
  PTXKIT_TRY(checkPointer("output", output, 16));
  PTXKIT_TRY(checkPointer("place for scales", scales, sizeof(float)));
  if (scaling == Scaling::Row) {
    return kernel.launch(LaunchConfig(m, threads).stream(stream), input, output, scales);
  }
  const std::int64_t lanes = m * roundUp(k, gemm::kScaleBlock) / kValuesPerThread;
  const auto rows = static_cast<int>(m / matrices);
  return kernel.launch(LaunchConfig(ceilDiv(lanes, threads), threads).stream(stream), input, output,
                       scales, matrices, rows, static_cast<int>(roundUp(rows, 4)));
}

}  // namespace ptxkit
