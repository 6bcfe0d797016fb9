#include <algorithm>

#include "gemm/jit/hopper.h"
#include "gemm/jit/jit_plan.h"
#include "ptxkit/tensor_map.h"
#include "support/text.h"
#include "support/try.h"

namespace ptxkit::gemm {
namespace {

struct Box {
  int columns, rows;
};

/// A map of [matrices][rows][columns], swizzled as wide as the box.
Result<TensorMap> mapMatrices(const Device& device, const void* address, int bytes,
                              const MatrixLayout& layout, Box box, int promotion) {
  const std::int64_t rowBytes = layout.leading * bytes;
  return TensorMap::tiled(
      device, TensorMapOptions(bytes == 1 ? TensorElement::U8 : TensorElement::U16, address)
                  .dimension(layout.columns, box.columns)
                  .dimension(layout.rows, box.rows, rowBytes)
                  .dimension(layout.batch, 1, layout.batch > 1 ? layout.stride * bytes : rowBytes)
                  .swizzleBytes(box.columns * bytes)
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
    const int parts = productColumnsPerOutput(problem_);
    PTXKIT_TRY_ASSIGN(const TensorMap mapX,
                      mapInput(call.device, config_.swapped ? call.b : call.a, config_.x,
                               config_.tileX / config_.clusterY, config_.clusterY));
    PTXKIT_TRY_ASSIGN(
        const TensorMap mapY,
        mapInput(call.device, config_.swapped ? call.a : call.b, config_.y,
                 config_.tileY / std::max(parts, config_.clusterX), config_.clusterX));
    TensorMap mapD;
    if (config_.bulkStore) {
      const Box box = config_.swapped ? Box{64, config_.boxY} : Box{config_.boxY, 64};
      PTXKIT_TRY_ASSIGN(mapD,
                        mapMatrices(call.device, call.operands.d, 2, layoutD(problem_), box, 0));
    }
    LaunchConfig launch(config_.clusters * config_.clusterSize(), 128 * (config_.consumers + 1));
    launch.stream(call.stream)
        .sharedBytes(config_.sharedBytes)
        .programmaticDependency(call.overlapsRepack || config_.xPdl);
    if (config_.clusterSize() > 1) launch.cluster(config_.clusterSize());
    return kernel.launch(launch, mapX, mapY, mapD, call.operands);
  }

 private:
  Result<TensorMap> mapInput(const Device& device, const void* address, const Input& input,
                             int boxRows, int sharers) const {
    const int bytes = elementBytes(problem_.input);
    MatrixLayout layout{input.rows, problem_.k, input.leading, input.matrices, input.stride};
    if (input.transposed) std::swap(layout.rows, layout.columns);
    return mapMatrices(device, address, bytes, layout,
                       {128 / bytes, input.transposed ? 64 / sharers : boxRows},
                       config_.xPromotion);
  }

  Constants constants() const {
    const HopperConfig& config = config_;
    const auto readOnce = [&](const Input& input, std::int64_t readers) {
      return readers == 1 && input.matrices == problem_.batch && config.xEvict;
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
    constants.add("kReadOnceX", readOnce(config.x, config.clusterTilesY));
    constants.add("kReadOnceY", readOnce(config.y, config.clusterTilesX));
    constants.add("kStaged", config.staged).add("kBulkStore", config.bulkStore);
    constants.add("kDeferStores", config.deferStores).add("kBoxY", config.boxY);
    constants.add("kStages", config.stages).add("kStagingBuffers", config.stagingBuffers);
    constants.add("kStagingOffset", config.stagingOffset)
        .add("kBarrierOffset", config.barrierOffset);
    constants.add("kReducePitch", config.reducePitch);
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
