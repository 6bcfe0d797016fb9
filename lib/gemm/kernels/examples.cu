// One Config for each kernel, as the host writes them, with what each field means. The library does
// not use this file. scripts/check-kernels compiles it with nvcc.
#include "gemm/kernels/epilogue/separate.cuh"
#include "gemm/kernels/epilogue/split_k.cuh"
#include "gemm/kernels/quantize.cuh"
#include "gemm/kernels/repack.cuh"
#include "gemm/kernels/skinny/gemm.cuh"
#include "gemm/kernels/sm90/gemm.cuh"

namespace ptxkit {

/// Every Config has these fields.
template <int kRows>
struct ProblemConfig {
  static constexpr int kM = kRows, kN = 2048, kK = 4096, kBatch = 1;
  /// kM is only the largest m, and each run gives its own.
  static constexpr bool kDynamicM = kRows != 4096;
  /// The kernel may start before the previous one ends, and may then read B at once.
  static constexpr bool kDependentLaunch = kDynamicM, kConstantB = kDynamicM;
  /// D's columns. SwiGLU makes one of two halves of the product's kN.
  static constexpr int kColumns = 2048, kHalves = 1;
  static constexpr DataType kInput = DataType::Bf16, kOutput = DataType::Bf16;
  static constexpr int kInputBytes = 2;
  /// In elements, for D, C and the residual. kAlignment is the pointers', in bytes.
  static constexpr i64 kLdd = 2048, kStrideD = 0;
  static constexpr int kAlignment = 16;

  /// B has a matrix for each group, or kGroups is 0. Masked groups each have kM / kGroups rows.
  static constexpr int kGroups = 0;
  static constexpr bool kMaskedGroups = false;
  /// A and B have one scale each, one for each row, or one for each block.
  static constexpr bool kScaled = false, kRowScaled = false, kBlockScaled = false;

  static constexpr bool kBias = true, kAddend = false, kResidual = false;
  static constexpr Activation kActivation = Activation::Gelu;
  static constexpr bool kSwiGlu = false;
  /// tanh.approx takes one turn of the special function units, and ex2 and rcp take two.
  static constexpr bool kGeluByTanh = true;
  /// The function is defined after the user's code, whose macros could replace a plainer name.
  static constexpr bool kCustomEpilogue = true;
  PTXKIT_DEVICE static float ptxkitCustomEpilogue(float value, int row, int, const void* data) {
    return value * static_cast<const float*>(data)[row];
  }
};

struct Sm90Config : ProblemConfig<4096> {
  /// A block's tile. X is A and Y is B, or the reverse. Along Y, kOutputY of it reach D.
  static constexpr bool kSwapAB = false;
  static constexpr int kTileX = 128, kTileY = 128, kOutputY = 128;
  /// Warpgroups that multiply, each one's tiles of 64 rows of X, and their instruction.
  static constexpr int kConsumers = 2, kMmaTiles = 1;
  PTXKIT_WGMMA(128, bf16, 0, 0)
  static constexpr int kProducerRegisters = 24, kConsumerRegisters = 240;
  /// Each warpgroup ends a tile this many steps before the next one does.
  static constexpr int kStagger = 3;
  /// Steps in one turn of the main loop.
  static constexpr int kUnroll = 1;
  /// MMA tiles past a group's end are not multiplied.
  static constexpr bool kSkipsRows = false;

  /// Blocks along X and Y that share their loads, and the clusters in the grid.
  static constexpr int kClusterX = 2, kClusterY = 1, kClusters = 64;
  /// Cluster tiles along X in a raster group.
  static constexpr int kRasterGroup = 4;
  /// A tile at the edge moves back inside the matrix.
  static constexpr bool kShiftX = false, kShiftY = false;
  /// k is divided among the blocks of a cluster, and among clusters.
  static constexpr int kClusterSplits = 1, kGlobalSplits = 1;
  /// Clusters that the last wave would leave idle take parts of its tiles.
  static constexpr bool kStreamK = false;
  /// In floats: a row of partials in shared memory, and in global memory, and SwiGLU's half of
  /// that.
  static constexpr int kReducePitch = 136;
  static constexpr i64 kPartialPitch = 2048, kHalfPartialPitch = 1024;

  /// A step is one stage's worth of k, in blocks of 128 bytes. kSteps covers all of k.
  static constexpr int kBlocksPerStage = 1, kSteps = 64;
  /// Shared memory holds the stages, each consumer's staging buffers, then the mbarriers.
  static constexpr int kStages = 6, kStageBytes = 32768;
  static constexpr int kStagingOffset = 196608, kStagingBuffers = 2, kBarrierOffset = 229376;

  /// Rows in one TMA box; for a transposed operand, rows of k.
  static constexpr int kBoxRowsX = 128, kBoxRowsY = 64;
  static constexpr bool kTransposedX = false, kTransposedY = false;
  static constexpr bool kBatchedX = false, kBatchedY = false;
  /// The first tile's rows, which lie this many bytes apart, are prefetched into L2.
  static constexpr bool kPrefetchX = true, kPrefetchY = true;
  static constexpr i64 kPitchX = 8192, kPitchY = 8192;

  /// D leaves through shared memory, and from there by TMA. C and the residual come by TMA.
  static constexpr bool kStagedStore = true, kTmaStore = true, kTmaAddends = false;
  /// A tile leaves during the next one's main loop, and waits as accumulators or else rounded.
  static constexpr bool kDeferStores = true, kHoldsRounded = false;
};

struct StreamKConfig : Sm90Config {
  static constexpr bool kStreamK = true;
};

struct GroupedConfig : Sm90Config {
  static constexpr int kGroups = 8, kClusterX = 1, kClusterY = 2, kStagger = 0;
  static constexpr int kBoxRowsX = 32, kBoxRowsY = 128, kSteps = 32;
  static constexpr DataType kInput = DataType::F8E4M3;
  static constexpr int kInputBytes = 1;
  PTXKIT_WGMMA(128, e4m3, 0, 0)
  static constexpr bool kSkipsRows = true;
  static constexpr bool kBlockScaled = true, kBatchedY = true, kDeferStores = false;
  /// Rows of B's tile that are sure to have one scale.
  static constexpr int kScaleSegment = 128;
  /// After the mbarriers come the scales of each stage's blocks of k, X's first, and then what the
  /// scheduler knows of the groups.
  static constexpr int kScaleOffset = 213376, kScaleBytes = 528, kScaleBytesX = 512;
  static constexpr int kGroupTableOffset = 216544;
  static constexpr int kStagingBuffers = 1, kBarrierOffset = 212992;
};

struct QuantizeConfig : ProblemConfig<64> {
  static constexpr int kThreads = 256;
  /// Rows start at multiples of 16 bytes.
  static constexpr bool kWholeChunks = true;
};

struct SkinnyConfig : ProblemConfig<4> {
  /// A block's columns of D, and its warps, which divide k.
  static constexpr int kTileColumns = 4, kWarps = 8;
  /// Quads of lanes that share a row; loads of a warp for each step; steps in flight together.
  static constexpr int kFolds = 4, kFragmentsA = 2, kFragmentsB = 2, kMostSteps = 4;
  /// Bytes from row to row, and from matrix to matrix.
  static constexpr i64 kPitchA = 8192, kPitchB = 8192, kMatrixBytesA = 0, kMatrixBytesB = 0;
};

struct SplitKConfig : ProblemConfig<64> {
  static constexpr int kGlobalSplits = 4;
  static constexpr i64 kPartialPitch = 2048, kHalfPartialPitch = 1024;
};

struct SeparateEpilogueConfig : ProblemConfig<64> {
  /// The type and the leading dimension of the bare product.
  static constexpr DataType kProduct = DataType::F32;
  static constexpr i64 kProductPitch = 2048;
  static constexpr int kThreads = 256, kVectorWidth = 8;
};

struct RepackConfig : ProblemConfig<64> {
  /// The operands as they are given, in elements.
  static constexpr bool kTransposedA = false, kTransposedB = true;
  static constexpr i64 kLda = 4097, kLdb = 2049, kStrideA = 0, kStrideB = 0;
  /// The copies' leading dimension.
  static constexpr i64 kRepackPitch = 4096;
  /// A block copies so many bytes, or transposes a square of this side.
  static constexpr int kThreads = 256, kRepackBlockBytes = 4096, kRepackTileSide = 64;
  static constexpr int kRepackBlocksA = 128;
};

/// Taking a kernel's address instantiates it.
extern const void* const kExampleKernels[] = {
    reinterpret_cast<const void*>(sm90::gemmKernel<Sm90Config>),
    reinterpret_cast<const void*>(sm90::gemmKernel<StreamKConfig>),
    reinterpret_cast<const void*>(sm90::gemmKernel<GroupedConfig>),
    reinterpret_cast<const void*>(quantize::blockKernel<QuantizeConfig>),
    reinterpret_cast<const void*>(quantize::rowKernel<QuantizeConfig>),
    reinterpret_cast<const void*>(skinny::gemmKernel<SkinnyConfig>),
    reinterpret_cast<const void*>(splitKReduceKernel<SplitKConfig>),
    reinterpret_cast<const void*>(separateEpilogueKernel<SeparateEpilogueConfig>),
    reinterpret_cast<const void*>(repack::repackKernel<RepackConfig>)};

}  // namespace ptxkit
