#include <array>

#include "gemm/jit/hopper.h"
#include "gemm/jit/jit_plan.h"
#include "ptxkit/tensor_map.h"
#include "support/text.h"
#include "support/try.h"

namespace ptxkit::gemm {
namespace {

constexpr int kLineBytes = 128;

struct Box {
  int columns, rows;
};

/// The kernel's MatrixMaps: two each for D, C and the residual, or fewer.
struct MatrixMaps {
  std::array<TensorMap, 6> maps;
  std::size_t count = 0;
};

/// A map of [matrices][rows][columns], swizzled as wide as the box where there is such a swizzle.
Result<TensorMap> mapMatrices(const Device& device, const void* address, int bytes,
                              const MatrixLayout& layout, Box box, int promotion) {
  const std::int64_t rowBytes = layout.leading * bytes;
  const int boxBytes = box.columns * bytes;
  const bool swizzled = boxBytes == 32 || boxBytes == 64 || boxBytes == 128;
  return TensorMap::tiled(
      device, TensorMapOptions(bytes == 1 ? TensorElement::U8 : TensorElement::U16, address)
                  .dimension(layout.columns, box.columns)
                  .dimension(layout.rows, box.rows, rowBytes)
                  .dimension(layout.batch, 1, layout.batch > 1 ? layout.stride * bytes : rowBytes)
                  .swizzleBytes(swizzled ? boxBytes : 0)
                  .l2PromotionBytes(promotion));
}

class HopperRecipe : public Recipe {
 public:
  HopperRecipe(Problem problem, const HopperConfig& config)
      : problem_(std::move(problem)),
        config_(config),
        inputs_(config.swapped ? Inputs{config.y, config.x} : Inputs{config.x, config.y}) {}

  std::string description() const override { return describe(config_); }
  const Inputs& inputs() const override { return inputs_; }
  int partialSums() const override { return config_.globalSplits > 1 ? config_.globalSplits : 0; }

  KernelCode code() const override {
    KernelCode code =
        cudaKernel("hopper_gemm.cu", problem_, constants(), Target(90, Target::Variant::Specific));
    const bool fp8 = isFp8(problem_.input);
    const std::string layouts =
        strFormat(", {:d}, {:d}", config_.x.transposed, config_.y.transposed);
    code.options.define("PTXKIT_TILE_Y", std::to_string(config_.tileY))
        .define("PTXKIT_MMA_TYPES",
                strFormat("\"k{0}.f32.{1}.{1}\"", fp8 ? 32 : 16, typeName(problem_.input)))
        .define("PTXKIT_MMA_LAYOUTS", strFormat("\"{}\"", fp8 ? "" : layouts));
    return code;
  }

  Result<void> launch(const Kernel& kernel, const ProductCall& call) const override {
    const bool swapped = config_.swapped;
    PTXKIT_TRY_ASSIGN(const TensorMap mapX,
                      mapInput(call.device, swapped ? call.operands.b : call.operands.a, config_.x,
                               config_.boxRowsX));
    PTXKIT_TRY_ASSIGN(const TensorMap mapY,
                      mapInput(call.device, swapped ? call.operands.a : call.operands.b, config_.y,
                               config_.boxRowsY));
    MatrixMaps maps;
    PTXKIT_TRY(addPieceMaps(call.device, config_.bulkStore ? call.operands.d : nullptr, maps));
    if (config_.loadsMatrices && problem_.addend) {
      PTXKIT_TRY(
          addPieceMaps(call.device, call.operands.beta != 0 ? call.operands.c : nullptr, maps));
    }
    if (config_.loadsMatrices && problem_.residual) {
      PTXKIT_TRY(addPieceMaps(call.device, call.operands.residual, maps));
    }
    LaunchConfig launch(config_.clusters * config_.clusterSize(), 128 * (config_.consumers + 1));
    launch.stream(call.stream)
        .sharedBytes(config_.sharedBytes)
        .programmaticDependency(call.overlapsRepack);
    if (config_.clusterSize() > 1) launch.cluster(config_.clusterSize());
    return kernel.launch(launch, mapX, mapY,
                         KernelArgument::bytes(maps.maps.data(), maps.count * sizeof(TensorMap)),
                         call.operands);
  }

 private:
  Result<TensorMap> mapInput(const Device& device, const void* address, const Input& input,
                             int boxRows) const {
    const int bytes = elementBytes(problem_.input);
    MatrixLayout layout{input.rows, problem_.k, input.leading, input.matrices, input.stride};
    if (input.transposed) std::swap(layout.rows, layout.columns);
    return mapMatrices(device, address, bytes, layout, {kLineBytes / bytes, boxRows}, kLineBytes);
  }

  /// Adds the kernel's PieceMaps of a matrix like D. Maps that it will not use stay empty.
  Result<void> addPieceMaps(const Device& device, const void* matrix, MatrixMaps& to) const {
    for (const int width : {config_.outputY >= 64 ? 64 : 0, config_.outputY % 64}) {
      TensorMap& map = to.maps.at(to.count++);
      if (matrix == nullptr || width == 0) continue;
      const Box box = config_.swapped ? Box{64, width} : Box{width, 64};
      PTXKIT_TRY_ASSIGN(map, mapMatrices(device, matrix, 2, layoutD(problem_), box, 0));
    }
    return {};
  }

  Constants constants() const {
    const HopperConfig& config = config_;
    const auto warms = [&](const Input& input) {
      return !input.transposed && input.matrices == 1 && input.repackedBytes == 0;
    };
    Constants constants(problem_);
    addPartialLayout(constants, problem_, config.globalSplits);
    constants.add("kSwapped", config.swapped)
        .add("kTileX", config.tileX)
        .add("kTileY", config.tileY);
    constants.add("kConsumers", config.consumers).add("kSlabs", config.slabs());
    constants.add("kClusterX", config.clusterX).add("kClusterY", config.clusterY);
    constants.add("kClusterSplits", config.clusterSplits).add("kClusters", config.clusters);
    constants.add("kBand", config.band).add("kBlocksPerStage", config.blocksPerStage);
    constants.add("kTransposedX", config.x.transposed).add("kTransposedY", config.y.transposed);
    constants.add("kBatchedX", config.x.matrices > 1).add("kBatchedY", config.y.matrices > 1);
    constants.add("kWarmsX", warms(config.x)).add("kWarmsY", warms(config.y));
    constants.add("kStaged", config.staged).add("kBulkStore", config.bulkStore);
    constants.add("kLoadsMatrices", config.loadsMatrices);
    constants.add("kDeferStores", config.deferStores).add("kHoldsRounded", config.holdsRounded);
    constants.add("kBoxRowsX", config.boxRowsX).add("kBoxRowsY", config.boxRowsY);
    constants.add("kShiftX", config.shiftX).add("kShiftY", config.shiftY);
    constants.add("kPitchX", config.x.leading * elementBytes(problem_.input))
        .add("kPitchY", config.y.leading * elementBytes(problem_.input));
    constants.add("kStages", config.stages).add("kStagingBuffers", config.stagingBuffers);
    constants.add("kStagingOffset", config.stagingOffset)
        .add("kBarrierOffset", config.barrierOffset);
    constants.add("kLead", config.lead).add("kReducePitch", config.reducePitch);
    constants.add("kProducerRegisters", config.producerRegisters);
    constants.add("kConsumerRegisters", config.consumerRegisters);
    return constants;
  }

  Problem problem_;
  HopperConfig config_;
  Inputs inputs_;
};

}  // namespace

std::shared_ptr<const Recipe> hopperRecipe(const Problem& problem, const HopperConfig& config) {
  return std::make_shared<HopperRecipe>(problem, config);
}

}  // namespace ptxkit::gemm
