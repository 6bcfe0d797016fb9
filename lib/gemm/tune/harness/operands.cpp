#include "gemm/tune/harness/operands.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "gemm/groups.h"
#include "measure/timing.h"
#include "support/arithmetic.h"
#include "support/try.h"

namespace ptxkit::gemm::harness {
namespace {

constexpr std::int64_t kAligned = 256;
constexpr float kBeta = 0.5F;

struct Storage {
  DataType type;
  MatrixLayout layout;

  std::int64_t bytes() const { return layout.span() * elementBytes(type); }
};

/// A matrix that the whole batch shares is stored once.
MatrixLayout distinct(MatrixLayout layout) {
  if (layout.stride == 0) layout.batch = 1;
  return layout;
}

std::optional<Storage> storageOf(const Problem& problem, Operand operand) {
  const auto when = [](bool present, DataType type, MatrixLayout layout) {
    return present ? std::optional(Storage{type, layout}) : std::nullopt;
  };
  switch (operand) {
    case Operand::A:
      return Storage{problem.input, distinct(layoutA(problem))};
    case Operand::B:
      return Storage{problem.input, distinct(layoutB(problem))};
    case Operand::C:
      return when(problem.addend, problem.output, layoutD(problem));
    case Operand::Bias:
      return when(problem.bias, problem.output,
                  {std::max(problem.groups, 1), problem.n, problem.n});
    case Operand::Residual:
      return when(problem.residual, problem.output, layoutD(problem));
    case Operand::ScaleA:
      return when(problem.scaled, DataType::F32, layoutScaleA(problem));
    case Operand::ScaleB:
      return when(problem.scaled, DataType::F32, layoutScaleB(problem));
    case Operand::GroupRows:
      return when(problem.groups > 0, DataType::F32, {.columns = problem.groups});
    case Operand::EpilogueData:
      return when(!problem.customEpilogue.empty(), DataType::F32,
                  {.columns = std::max(problem.m, problem.n)});
    case Operand::D:
      break;
  }
  return Storage{problem.output, layoutD(problem)};
}

Format formatOf(DataType type) {
  switch (type) {
    case DataType::F16:
      return Format::F16;
    case DataType::Bf16:
      return Format::Bf16;
    case DataType::F8E4M3:
      return Format::E4M3;
    case DataType::F8E5M2:
      return Format::E5M2;
    default:
      return Format::F32;
  }
}

/// Wide enough that a tile which overhangs the last row lands in it.
std::int64_t guardBytes(const Storage& storage) {
  const std::int64_t rows = 256 * storage.layout.leading * elementBytes(storage.type);
  return roundUp(std::clamp<std::int64_t>(rows, 1 << 16, 1 << 24), kAligned);
}

struct Filling {
  Pattern pattern = Pattern::Normal;
  float scale = 1;
};

/// Random data is scaled to keep the product near 1, where an activation's shape shows. FP8 has too
/// little range for that, and leaves it to the scales if there are any.
Filling fillingOf(const Problem& problem, Operand operand, Pattern pattern) {
  const bool exact = pattern == Pattern::Signs;
  const float shrink =
      exact ? 1 : std::exp2(-std::round(std::log2(static_cast<float>(problem.k)) / 2));
  const bool shrinksB = !isFp8(problem.input);
  const bool isScale = operand == Operand::ScaleA || operand == Operand::ScaleB;
  if (isScale && problem.scaling != Scaling::Tensor) {
    if (exact) return {Pattern::ExactScales};
    return {Pattern::Scales, 3 * (operand == Operand::ScaleB && !shrinksB ? shrink : 1)};
  }
  switch (operand) {
    case Operand::A:
      return {pattern};
    case Operand::B:
      return {pattern, shrinksB ? shrink : 1};
    case Operand::ScaleA:
      return {Pattern::Constant, exact ? 2 : 0.75F};
    case Operand::ScaleB:
      return {Pattern::Constant, exact ? 0.25F : 1.25F * (shrinksB ? 1 : shrink)};
    default:
      return {};
  }
}

}  // namespace

std::int64_t trafficBytes(const Problem& problem) {
  const auto bytesOf = [&](std::initializer_list<Operand> operands) {
    std::int64_t bytes = 0;
    for (const Operand operand : operands) {
      const bool isScale = operand == Operand::ScaleA || operand == Operand::ScaleB;
      const auto storage = storageOf(problem, operand);
      if (!storage || (isScale && problem.scaling == Scaling::Tensor)) continue;
      bytes += storage->layout.elements() * elementBytes(storage->type);
    }
    return bytes;
  };
  using enum Operand;
  return bytesOf({A, ScaleA, C, Residual, D}) / problem.m * routedRows(problem) +
         bytesOf({B, ScaleB, Bias}) / std::max(problem.groups, 1) * activeGroups(problem);
}

Result<Operands> Operands::guarded(const Device& device, const Problem& problem,
                                   const Inputs& inputs) {
  return allocate(device, problem, inputs, true, 1);
}

Result<Operands> Operands::rotating(const Device& device, const Problem& problem,
                                    const Inputs& inputs) {
  return allocate(device, problem, inputs, false,
                  measure::setsToEvict(trafficBytes(problem), device.l2CacheBytes()));
}

Result<Operands> Operands::allocate(const Device& device, const Problem& problem,
                                    const Inputs& inputs, bool guarded, std::size_t sets) {
  Placement placement;
  for (std::size_t i = 0; i < kOperands; ++i) {
    const auto storage = storageOf(problem, static_cast<Operand>(i));
    if (!storage) continue;
    const std::int64_t guard = guarded ? guardBytes(*storage) : 0;
    const std::int64_t skew =
        guarded ? std::max(problem.alignment, elementBytes(storage->type)) % kAligned : 0;
    placement.outputStart = placement.setBytes;
    placement.offsets[i] = placement.setBytes + guard + skew;
    placement.setBytes = roundUp(placement.offsets[i] + storage->bytes() + guard, kAligned);
  }
  PTXKIT_TRY_ASSIGN(Buffer memory, Buffer::allocate(device, sets * placement.setBytes));
  return Operands(problem, inputs, placement, sets, std::move(memory));
}

Result<void> Operands::fill(const Context& context, Pattern pattern) const {
  PTXKIT_TRY(memory_.fill(measure::kPoison, context.stream()));
  for (std::size_t i = 0; i < kOperands; ++i) {
    const auto operand = static_cast<Operand>(i);
    const View target = view(operand);
    if (target.data == nullptr || operand == Operand::D || operand == Operand::GroupRows) continue;
    const Filling filling = fillingOf(problem_, operand, pattern);
    PTXKIT_TRY(context.fill.launch(context.probes.everywhere(), target, filling.pattern,
                                   filling.scale, inputs_.seed * kOperands + i));
  }
  if (problem_.groups > 0) {
    std::vector<int> given;
    for (const auto& [first, rows] : routedRanges(problem_)) {
      given.push_back(static_cast<int>(problem_.masked() ? rows : first + rows));
    }
    PTXKIT_TRY(memory_.upload(given.data(), given.size() * sizeof(int),
                              placement_.offsets[static_cast<std::size_t>(Operand::GroupRows)],
                              context.stream()));
  }
  return context.probes.replicate({base(), memory_.size()}, placement_.setBytes);
}

void* Operands::address(Operand operand, std::size_t set) const {
  if (!storageOf(problem_, operand)) return nullptr;
  return base() + set * placement_.setBytes + placement_.offsets[static_cast<std::size_t>(operand)];
}

Arguments Operands::arguments(std::size_t set) const {
  return {.a = address(Operand::A, set),
          .b = address(Operand::B, set),
          .d = address(Operand::D, set),
          .c = address(Operand::C, set),
          .bias = address(Operand::Bias, set),
          .scaleA = address(Operand::ScaleA, set),
          .scaleB = address(Operand::ScaleB, set),
          .residual = address(Operand::Residual, set),
          .epilogueData = inputs_.epilogueData != nullptr ? inputs_.epilogueData
                                                          : address(Operand::EpilogueData, set),
          .alpha = inputs_.alpha,
          .beta = problem_.addend ? kBeta : 0,
          .groupRows = address(Operand::GroupRows, set)};
}

View Operands::view(Operand operand) const {
  const auto storage = storageOf(problem_, operand);
  if (!storage) return {};
  const MatrixLayout& layout = storage->layout;
  return {address(operand, 0), formatOf(storage->type), layout.batch,  layout.rows,
          layout.columns,      layout.stride,           layout.leading};
}

measure::Region Operands::inputRegion() const {
  return {base(), static_cast<std::size_t>(placement_.outputStart)};
}

measure::Region Operands::outputRegion() const {
  return {base() + placement_.outputStart,
          static_cast<std::size_t>(placement_.setBytes - placement_.outputStart)};
}

}  // namespace ptxkit::gemm::harness
