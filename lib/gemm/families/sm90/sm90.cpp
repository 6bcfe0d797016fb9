#include "gemm/families/sm90/sm90.h"

#include <array>

#include "gemm/families/sm90/stream_k.h"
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

/// The kernel's EpilogueMaps: two each for D, C and the residual, or fewer.
struct EpilogueMaps {
  std::array<TensorMap, 6> maps;
  std::size_t count = 0;
};

/// A map of [matrices][rows][columns], swizzled as wide as the box where there is such a swizzle.
Result<TensorMap> mapMatrices(const Device& device, const void* address, int bytes,
                              const MatrixLayout& layout, Box box, int promotion) {
  const std::int64_t rowBytes = layout.leading * bytes;
  const int boxBytes = box.columns * bytes;
  const bool swizzled = boxBytes == 32 || boxBytes == 64 || boxBytes == 128;
  const TensorElement element =
      bytes == 1 ? TensorElement::U8 : (bytes == 2 ? TensorElement::U16 : TensorElement::U32);
  return TensorMap::tiled(
      device, TensorMapOptions(element, address)
                  .dimension(layout.columns, box.columns)
                  .dimension(layout.rows, box.rows, rowBytes)
                  .dimension(layout.batch, 1, layout.batch > 1 ? layout.stride * bytes : rowBytes)
                  .swizzleBytes(swizzled ? boxBytes : 0)
                  .l2PromotionBytes(promotion));
}

/// A map of D that is one box high, and whose third axis moves that window down by a row. Its start
/// lies before D, where no store reaches.
Result<TensorMap> mapWindow(const Device& device, const void* d, int bytes,
                            const MatrixLayout& layout, Box box) {
  const auto start = reinterpret_cast<std::uintptr_t>(d) - box.rows * layout.leading * bytes;
  return mapMatrices(device, reinterpret_cast<const void*>(start), bytes,
                     {box.rows, layout.columns, layout.leading, layout.rows + 1, layout.leading},
                     box, 0);
}

double costOf(const Problem& problem, const Machine& machine, const Sm90Config& config) {
  return problem.groups > 0 ? estimateGroupedTime(problem, machine, config)
                            : estimateTime(problem, machine, config);
}

class Sm90KernelConfig : public JitConfig {
 public:
  Sm90KernelConfig(const Request& request, const Sm90Config& config)
      : JitConfig(request, config.swapped ? Inputs{config.y, config.x} : Inputs{config.x, config.y},
                  costOf(request.problem, request.machine, config)),
        config_(config) {}

  ConfigId id() const override { return idOf(config_); }
  std::string description() const override { return describe(config_); }
  int partials() const override { return config_.globalSplits > 1 ? config_.globalSplits : 0; }
  std::size_t ownScratchBytes() const override {
    const int resident = machine().residentClusters[config_.clusterSize()];
    return config_.streamK ? partialSumBytes(config_, resident) : 0;
  }

  KernelCode code() const override {
    ConfigFields fields(problem());
    addPartialLayout(fields, problem(), config_.globalSplits);
    addMainloop(fields);
    addSchedule(fields);
    addPipeline(fields);
    addEpilogue(fields);
    return cudaKernel({"sm90/gemm.cuh", "sm90::gemmKernel"}, fields, problem().customEpilogue,
                      machine().target);
  }

  Result<void> launch(const Kernel& kernel, const ProductCall& call) const override {
    Params params = call.params;
    const Sm90Config run = params.m == problem().m ? config_ : runWith(params.m);
    params.boxRowsA = run.boxRowsA();
    params.streamK = run.lastWave;
    if (problem().dynamicM && problem().groups == 0) params.order = tileOrderOf(run);
    PTXKIT_TRY_ASSIGN(const TensorMap mapX, mapInput(call.device, run.swapped ? params.b : params.a,
                                                     run.x, run.boxRowsX));
    PTXKIT_TRY_ASSIGN(const TensorMap mapY, mapInput(call.device, run.swapped ? params.a : params.b,
                                                     run.y, run.boxRowsY));
    EpilogueMaps maps;
    PTXKIT_TRY(addSubtileMaps(call, config_.tmaStore ? params.d : nullptr, maps));
    if (config_.tmaAddends && problem().addend) {
      PTXKIT_TRY(addSubtileMaps(call, params.beta != 0 ? params.c : nullptr, maps));
    }
    if (config_.tmaAddends && problem().residual) {
      PTXKIT_TRY(addSubtileMaps(call, params.residual, maps));
    }
    LaunchConfig launch(run.clusters * config_.clusterSize(), 128 * (config_.consumers + 1));
    launch.stream(call.stream)
        .sharedBytes(config_.sharedBytes)
        .programmaticDependency(call.mayOverlap);
    if (config_.clusterSize() > 1) launch.cluster(config_.clusterSize());
    return kernel.launch(launch, mapX, mapY,
                         KernelArgument::bytes(maps.maps.data(), maps.count * sizeof(TensorMap)),
                         params);
  }

  /// A kernel for one wave has no staging buffers and may split k, so it stays one for one wave.
  std::shared_ptr<const JitConfig> widened(std::int64_t m) const override {
    if (!config_.persists()) {
      const std::int64_t tiles = config_.swapped ? config_.clusterTilesY : config_.clusterTilesX;
      const std::int64_t fitting =
          machine().residentClusters[config_.clusterSize()] / (config_.workTiles / tiles);
      m = std::min(m, fitting * config_.clusterRows());
    }
    const Problem wider = withRows(problem(), m);
    const auto config = configure(wider, sm90Inputs(wider), machine(), config_);
    return config ? sm90KernelConfig({wider, machine()}, *config) : shared_from_this();
  }

  double costAt(std::int64_t m) const override {
    // The model was fitted to no such kernel, so this only keeps them from being chosen.
    constexpr double kOverhangPenalty = 1.5;
    const Sm90Config run = runWith(m);
    const bool overhangs = problem().groups == 0 && overhangsA(run);
    return costOf(problem(), machine(), run) * (overhangs ? kOverhangPenalty : 1);
  }

 private:
  Sm90Config runWith(std::int64_t m) const { return withRows(problem(), machine(), config_, m); }

  Result<TensorMap> mapInput(const Device& device, const void* address, const Input& input,
                             int boxRows) const {
    const int bytes = elementBytes(problem().input);
    MatrixLayout layout{input.rows, problem().k, input.leading, input.matrices, input.stride};
    if (input.transposed) std::swap(layout.rows, layout.columns);
    return mapMatrices(device, address, bytes, layout, {kLineBytes / bytes, boxRows}, kLineBytes);
  }

  /// Adds the kernel's SubtileMaps of a matrix like D. Maps that it will not use stay empty.
  Result<void> addSubtileMaps(const ProductCall& call, const void* matrix, EpilogueMaps& to) const {
    MatrixLayout layout = layoutD(problem());
    layout.rows = call.params.m;
    const bool isWindow = (problem().groups > 0 || config_.streamK) && to.count == 0;
    const int bytes = elementBytes(problem().output), whole = config_.subtileY;
    for (const int width : {config_.outputY >= whole ? whole : 0, config_.outputY % whole}) {
      TensorMap& map = to.maps.at(to.count++);
      if (matrix == nullptr || width == 0) continue;
      const Box box = config_.swapped ? Box{64, width} : Box{width, 64};
      PTXKIT_TRY_ASSIGN(map, isWindow ? mapWindow(call.device, matrix, bytes, layout, box)
                                      : mapMatrices(call.device, matrix, bytes, layout, box, 0));
    }
    return {};
  }

  void addMainloop(ConfigFields& fields) const {
    fields.set("kSwapAB", config_.swapped).set("kTileX", config_.tileX);
    fields.set("kTileY", config_.tileY).set("kOutputY", config_.outputY);
    fields.set("kConsumers", config_.consumers).set("kMmaTiles", config_.mmaTiles());
    fields.set("kProducerRegisters", config_.producerRegisters);
    fields.set("kConsumerRegisters", config_.consumerRegisters).set("kStagger", config_.stagger);
    fields.set("kUnroll", config_.unroll).set("kSkipsRows", config_.skipsRows);
    fields.addMember(strFormat("PTXKIT_WGMMA({}, {}, {:d}, {:d})", config_.tileY,
                               typeName(problem().input), config_.x.transposed,
                               config_.y.transposed));
  }

  void addSchedule(ConfigFields& fields) const {
    fields.set("kClusterX", config_.clusterX).set("kClusterY", config_.clusterY);
    fields.set("kClusters", config_.clusters).set("kRasterGroup", config_.rasterGroup);
    fields.set("kShiftX", config_.shiftX).set("kShiftY", config_.shiftY);
    fields.set("kClusterSplits", config_.clusterSplits).set("kStreamK", config_.streamK);
    fields.set("kSteps", static_cast<int>(config_.steps));
    if (problem().groups > 0) fields.set("kGroupTableOffset", config_.groupTableOffset);
  }

  void addPipeline(ConfigFields& fields) const {
    const Input &x = config_.x, &y = config_.y;
    const auto prefetches = [](const Input& input) {
      return !input.transposed && input.matrices == 1 && input.repackedBytes == 0;
    };
    const int bytes = elementBytes(problem().input);
    fields.set("kStages", config_.stages).set("kStageBytes", config_.stageBytes());
    fields.set("kBlocksPerStage", config_.blocksPerStage);
    fields.set("kBarrierOffset", config_.barrierOffset);
    fields.set("kBoxRowsX", config_.boxRowsX).set("kBoxRowsY", config_.boxRowsY);
    fields.set("kTransposedX", x.transposed).set("kTransposedY", y.transposed);
    fields.set("kBatchedX", x.matrices > 1).set("kBatchedY", y.matrices > 1);
    fields.set("kPrefetchX", prefetches(x)).set("kPrefetchY", prefetches(y));
    fields.set("kPitchX", x.leading * bytes).set("kPitchY", y.leading * bytes);
    if (!problem().has(Scaling::Block)) return;
    fields.set("kScaleSegment", config_.scaleSegment).set("kScaleOffset", config_.scaleOffset);
    fields.set("kScaleBytes", config_.scaleBytes).set("kScaleBytesX", config_.scaleBytesX);
  }

  void addEpilogue(ConfigFields& fields) const {
    fields.set("kStagedStore", config_.stagedStore).set("kTmaStore", config_.tmaStore);
    fields.set("kTmaAddends", config_.tmaAddends).set("kReducePitch", config_.reducePitch);
    fields.set("kDeferStores", config_.deferStores).set("kHoldsRounded", config_.holdsRounded);
    fields.set("kStagingOffset", config_.stagingOffset);
    fields.set("kStagingBuffers", config_.stagingBuffers);
  }

  Sm90Config config_;
};

Result<Offer> offerSm90(const Request& request) {
  Offer offer;
  constexpr std::size_t kFew = 64;
  for (const Sm90Config& config :
       request.wanted <= kFew && request.problem.groups == 0
           ? fastestSm90Configs(request.problem, request.machine, request.wanted)
           : searchSm90Configs(request.problem, request.machine)) {
    offer.configs.push_back(sm90KernelConfig(request, config));
  }
  return offer;
}

}  // namespace

constinit const Family kSm90Family{"sm90", GemmBackend::Jit, hasNarrowInputs, offerSm90};

std::shared_ptr<const JitConfig> sm90KernelConfig(const Request& request,
                                                  const Sm90Config& config) {
  return std::make_shared<Sm90KernelConfig>(request, config);
}

}  // namespace ptxkit::gemm
