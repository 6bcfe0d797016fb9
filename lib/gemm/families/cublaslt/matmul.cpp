#include "gemm/families/cublaslt/matmul.h"

#include <algorithm>
#include <array>

#include "support/text.h"
#include "support/try.h"

namespace ptxkit::gemm {
namespace {

namespace lt = vendor::lt;

constexpr Version kFirstWithScaleModes{12, 9};

int libraryType(DataType type) {
  switch (type) {
    case DataType::F16:
      return lt::kF16;
    case DataType::Bf16:
      return lt::kBf16;
    case DataType::F8E4M3:
      return lt::kE4M3;
    case DataType::F8E5M2:
      return lt::kE5M2;
    default:
      return lt::kF32;
  }
}

std::uint32_t libraryEpilogue(const Problem& problem) {
  std::uint32_t epilogue = problem.bias ? lt::kBias : 0;
  if (problem.activation == Activation::Relu) epilogue |= lt::kRelu;
  if (problem.activation == Activation::Gelu) epilogue |= lt::kGelu;
  return epilogue == 0 ? lt::kNoEpilogue : epilogue;
}

/// Sets attributes of one descriptor. cuBLASLt insists on each value's exact size.
struct Attributes {
  template <class T>
  Result<void> set(int attribute, T value) const {
    const lt::Status status =
        setter(descriptor, attribute, static_cast<const void*>(&value), sizeof value);
    if (status == lt::kSuccess) return {};
    return library.check(status, strFormat("setting cuBLASLt's {} attribute {}", kind, attribute));
  }

  const vendor::CublasLt& library;
  lt::SetAttribute setter;
  void* descriptor;
  const char* kind;
};

/// An algorithm's attributes differ in size, and old libraries lack some. Those read as 0.
std::uint64_t configuration(const vendor::CublasLt& library, const lt::Algorithm& algorithm,
                            int attribute) {
  std::uint64_t value = 0;
  std::size_t bytes = 0;
  library.matmulAlgoConfigGetAttribute(&algorithm, attribute, nullptr, 0, &bytes);
  if (bytes > 0 && bytes <= sizeof value) {
    library.matmulAlgoConfigGetAttribute(&algorithm, attribute, &value, bytes, &bytes);
  }
  return value;
}

}  // namespace

bool fitsOneMatmul(const Problem& problem) {
  if (!problem.customEpilogue.empty()) return false;
  if (problem.activation == Activation::Silu || problem.activation == Activation::SwiGlu) {
    return false;
  }
  // A residual can take the place of C, which comes before the activation.
  if (problem.residual && (problem.addend || problem.activation != Activation::None)) return false;
  // Only FP8 takes scales, and with an f32 result it reads the bias as bf16.
  if (isFp8(problem.input)) return !(problem.bias && problem.output == DataType::F32);
  return !problem.scaled;
}

Result<Matmul> Matmul::describe(const vendor::CublasLt& library, const Problem& problem) {
  Matmul matmul(library, problem);
  PTXKIT_TRY_ASSIGN(matmul.a_, matmul.makeLayout(problem.input, layoutA(problem)));
  PTXKIT_TRY_ASSIGN(matmul.b_, matmul.makeLayout(problem.input, layoutB(problem)));
  PTXKIT_TRY_ASSIGN(matmul.d_, matmul.makeLayout(problem.output, layoutD(problem)));
  PTXKIT_TRY_ASSIGN(matmul.preference_, matmul.makePreference());
  return matmul;
}

Result<Matmul::Descriptor> Matmul::makeLayout(DataType type, const MatrixLayout& layout) const {
  void* created = nullptr;
  PTXKIT_TRY(
      library_->check(library_->matrixLayoutCreate(&created, libraryType(type), layout.columns,
                                                   layout.rows, layout.leading),
                      "cublasLtMatrixLayoutCreate"));
  Descriptor owned(created, library_->matrixLayoutDestroy);
  const Attributes attributes{*library_, library_->matrixLayoutSetAttribute, created, "layout"};
  PTXKIT_TRY(attributes.set(lt::kBatchCount, static_cast<std::int32_t>(layout.batch)));
  PTXKIT_TRY(attributes.set(lt::kBatchStride, layout.stride));
  return owned;
}

Result<Matmul::Descriptor> Matmul::makePreference() const {
  void* created = nullptr;
  PTXKIT_TRY(library_->check(library_->matmulPreferenceCreate(&created),
                             "cublasLtMatmulPreferenceCreate"));
  Descriptor owned(created, library_->matmulPreferenceDestroy);
  const Attributes attributes{*library_, library_->matmulPreferenceSetAttribute, created,
                              "preference"};
  PTXKIT_TRY(attributes.set(lt::kMaxWorkspaceBytes, std::uint64_t{kCublasLtWorkspaceBytes}));
  // The other schemes round split-K partial sums to the output type.
  PTXKIT_TRY(attributes.set(lt::kReductionMask, problem_.output == DataType::F32
                                                    ? lt::kReduceAnyhow
                                                    : lt::kReduceInComputeType));
  const auto input = static_cast<std::uint32_t>(problem_.alignment);
  const auto output = static_cast<std::uint32_t>(outputAlignment(problem_));
  PTXKIT_TRY(attributes.set(lt::kAlignmentA, input));
  PTXKIT_TRY(attributes.set(lt::kAlignmentB, input));
  PTXKIT_TRY(attributes.set(lt::kAlignmentC, output));
  PTXKIT_TRY(attributes.set(lt::kAlignmentD, output));
  return owned;
}

Result<Matmul::Descriptor> Matmul::operation(const Arguments& arguments) const {
  void* created = nullptr;
  const int compute = problem_.input == DataType::Tf32 ? lt::kCompute32FFastTf32 : lt::kCompute32F;
  PTXKIT_TRY(library_->check(library_->matmulDescCreate(&created, compute, lt::kF32),
                             "cublasLtMatmulDescCreate"));
  Descriptor owned(created, library_->matmulDescDestroy);
  const Attributes attributes{*library_, library_->matmulDescSetAttribute, created, "matmul"};
  PTXKIT_TRY(attributes.set(lt::kTransA, problem_.transposedB ? lt::kAsStored : lt::kTransposed));
  PTXKIT_TRY(attributes.set(lt::kTransB, problem_.transposedA ? lt::kTransposed : lt::kAsStored));
  PTXKIT_TRY(attributes.set(lt::kEpilogue, libraryEpilogue(problem_)));
  if (problem_.bias) PTXKIT_TRY(attributes.set(lt::kBiasPointer, arguments.bias));
  if (problem_.scaled) {
    PTXKIT_TRY(attributes.set(lt::kScaleAPointer, arguments.scaleB));
    PTXKIT_TRY(attributes.set(lt::kScaleBPointer, arguments.scaleA));
  }
  if (problem_.scaling != Scaling::Tensor) {
    const bool rows = problem_.scaling == Scaling::Row;
    PTXKIT_TRY(attributes.set(lt::kScaleAMode, rows ? lt::kScaleEachRow : lt::kScale128x128));
    PTXKIT_TRY(attributes.set(lt::kScaleBMode, rows ? lt::kScaleEachRow : lt::kScale1x128));
  }
  return owned;
}

Result<std::vector<lt::Algorithm>> Matmul::algorithms(void* handle, int most) const {
  if (problem_.scaling != Scaling::Tensor && library_->version < kFirstWithScaleModes) {
    return std::vector<lt::Algorithm>();
  }
  // The heuristic reads no pointer's memory, but it takes the bias's alignment from its value.
  constexpr std::uintptr_t kAligned = 1 << 20;
  Arguments standIns;
  standIns.bias = reinterpret_cast<const void*>(kAligned + outputAlignment(problem_));
  standIns.scaleA = standIns.scaleB = reinterpret_cast<const void*>(kAligned);
  PTXKIT_TRY_ASSIGN(const Descriptor described, operation(standIns));

  std::array<lt::HeuristicResult, kMostAlgorithms> results{};
  int found = 0;
  const lt::Status status =
      library_->matmulAlgoGetHeuristic(handle, described.get(), b_.get(), a_.get(), d_.get(),
                                       d_.get(), preference_.get(), most, results.data(), &found);
  std::vector<lt::Algorithm> usable;
  // Types that do not go together count as an invalid value.
  if (status == lt::kNotSupported || status == lt::kInvalidValue) return usable;
  PTXKIT_TRY(library_->check(status, "cublasLtMatmulAlgoGetHeuristic"));
  for (int i = 0; i < std::min(found, most); ++i) {
    if (results[i].state == lt::kSuccess) usable.push_back(results[i].algo);
  }
  return usable;
}

std::vector<std::pair<std::string, std::int64_t>> Matmul::attributesOf(
    const lt::Algorithm& algorithm) const {
  struct Part {
    const char* label;
    int attribute;
    std::int32_t usual;
  };
  constexpr Part kParts[] = {{"tile", lt::kTileId, 0},
                             {"stages", lt::kStagesId, 0},
                             {"cluster", lt::kClusterShapeId, 0},
                             {"split-k", lt::kSplitK, 1},
                             {"swizzle", lt::kSwizzle, 0},
                             {"option", lt::kCustomOption, 0}};
  std::vector<std::pair<std::string, std::int64_t>> attributes{
      {"algo", configuration(*library_, algorithm, lt::kAlgoId)}};
  for (const Part& part : kParts) {
    const auto value =
        static_cast<std::int32_t>(configuration(*library_, algorithm, part.attribute));
    if (value != 0 && value != part.usual) attributes.emplace_back(part.label, value);
  }
  return attributes;
}

Result<void> Matmul::run(void* handle, const lt::Algorithm& algorithm, const Arguments& arguments,
                         void* workspace, void* stream) const {
  PTXKIT_TRY_ASSIGN(const Descriptor described, operation(arguments));
  const void* c = problem_.addend ? arguments.c : arguments.d;
  float beta = problem_.addend ? arguments.beta : 0;
  if (problem_.residual) {
    c = arguments.residual;
    beta = 1;
  }
  return library_->check(
      library_->matmul(handle, described.get(), &arguments.alpha, arguments.b, b_.get(),
                       arguments.a, a_.get(), &beta, c, d_.get(), arguments.d, d_.get(), &algorithm,
                       workspace, kCublasLtWorkspaceBytes, stream),
      "cublasLtMatmul");
}

}  // namespace ptxkit::gemm
