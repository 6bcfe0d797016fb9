// The family for a few rows of A: B goes from memory straight to mma.sync. The limits here are
// fitted to timings on an H100 and an H200.
#include <algorithm>
#include <bit>
#include <limits>

#include "gemm/jit/jit_config.h"
#include "support/arithmetic.h"
#include "support/text.h"

namespace ptxkit::gemm {
namespace {

constexpr int kMostRows = 16;
constexpr int kChunkBytes = 16;

struct Choice {
  int tileColumns, warps;
  /// How many chunks of B each thread has on their way.
  int loads;
};

std::int64_t blocksOf(const Problem& problem, int tileColumns) {
  return ceilDiv(problem.outputColumns(), tileColumns) * problem.batch;
}

/// What follows from a choice. Folds and fragments are explained in kernels/skinny/gemm.cuh.
struct Config : Choice {
  Config(const Problem& problem, Choice choice)
      : Choice(choice),
        folds(problem.m <= 4 ? 4 : 2),
        tileRows(tileColumns * productColumnsPerOutput(problem)),
        fragmentsA(static_cast<int>(ceilDiv(problem.m * folds, 8))),
        fragmentsB(tileRows * folds / 8),
        blocks(blocksOf(problem, tileColumns)) {}

  int steps() const { return loads / fragmentsB; }

  bool isWorthBuilding() const {
    if (warps < 4 || warps > 16) return false;
    if (fragmentsB > 4 || fragmentsA > 2 * fragmentsB) return false;
    constexpr int kOtherRegisters = 40;
    const int operands = (fragmentsA + fragmentsB) * steps() * 4;
    const int accumulators = (fragmentsA + 1) / 2 * fragmentsB * 4;
    return operands + accumulators + kOtherRegisters <= 65536 / (32 * warps) &&
           blocks <= std::numeric_limits<int>::max();
  }

  int folds, tileRows, fragmentsA, fragmentsB;
  std::int64_t blocks;
};

class SkinnyConfig : public JitConfig {
 public:
  SkinnyConfig(const Request& request, const Config& config, double cost)
      : JitConfig(request, planInputs(request.problem, {}), cost), config_(config) {}

  ConfigId id() const override {
    return {"skinny",
            {{"tile_columns", config_.tileColumns},
             {"warps", config_.warps},
             {"loads", config_.loads}}};
  }
  std::string description() const override {
    return strFormat("skinny {} w{} loads{}", config_.tileColumns, config_.warps, config_.loads);
  }
  int partials() const override { return 0; }

  KernelCode code() const override {
    ConfigFields fields(problem());
    addInputLayout(fields, problem(), inputs());
    fields.set("kTileColumns", config_.tileColumns).set("kWarps", config_.warps);
    fields.set("kFolds", config_.folds).set("kMostSteps", config_.steps());
    fields.set("kFragmentsA", config_.fragmentsA).set("kFragmentsB", config_.fragmentsB);
    return cudaKernel({"skinny/gemm.cuh", "skinny::gemmKernel"}, fields, problem().customEpilogue,
                      machine().target);
  }

  Result<void> launch(const Kernel& kernel, const ProductCall& call) const override {
    return kernel.launch(LaunchConfig(config_.blocks, 32 * config_.warps)
                             .stream(call.stream)
                             .programmaticDependency(call.mayOverlap),
                         call.params);
  }

 private:
  Config config_;
};

Choice pick(const Problem& problem, const Machine& machine) {
  const auto isCrowded = [&](int tileColumns, int blocksEach) {
    return blocksOf(problem, tileColumns) > std::int64_t{blocksEach} * machine.multiprocessors;
  };
  // Each block reads all of A, so more rows of A want more of B, once there are blocks enough.
  int tileRows = problem.m <= 8 ? 4 : 8;
  if (problem.m > 4 && isCrowded(tileRows, 2)) tileRows *= 2;
  // Short rows leave a block too little to read.
  constexpr std::int64_t kFewestBlockBytes = 8192;
  if (tileRows < (problem.m <= 4 ? 8 : 16) && isCrowded(tileRows, 4) &&
      tileRows * rowBytesOf(problem) < kFewestBlockBytes) {
    tileRows *= 2;
  }
  const int tileColumns = std::max(4, tileRows / productColumnsPerOutput(problem));

  // Few blocks should ask for all their rows at once. Many should be small, to share
  // multiprocessors.
  const bool crowded = isCrowded(tileColumns, 2);
  const int loads = crowded && problem.m > 2 && problem.m <= 8 ? 4 : 8;
  const std::uint64_t warpsAtOnce =
      ceilDiv(tileRows * rowBytesOf(problem), 32 * loads * kChunkBytes);
  const auto warps = std::clamp<std::uint64_t>(std::bit_ceil(warpsAtOnce), 4, crowded ? 8 : 16);
  // Such a block's registers would fill a multiprocessor that two must share.
  if (warps == 16 && problem.m > 2 && isCrowded(tileColumns, 1))
    return problem.m <= 8 ? Choice{tileColumns, 16, 4} : Choice{tileColumns, 8, 8};
  return {tileColumns, static_cast<int>(warps), loads};
}

/// Whether the config is expected to beat every kernel of the other families.
bool leads(const Problem& problem, const Machine& machine, const Config& config) {
  // In microseconds, and bytes a microsecond.
  constexpr double kBlockRate = 110e3;
  constexpr double kSplitKernelsTake = 3.5;
  // Up to this size, the quick start makes up for more than 8 rows of A.
  constexpr double kSmallBytes = 8.5e6;
  constexpr std::int64_t kShortestRowBytes = 1024;
  const auto rowBytes = static_cast<double>(rowBytesOf(problem));
  const double bytes = rowBytes * static_cast<double>(config.blocks * config.tileRows);
  if (problem.m > 8 && (bytes > kSmallBytes || isFp8(problem.input))) return false;
  if (rowBytesOf(problem) < kShortestRowBytes && config.blocks > 8L * machine.multiprocessors)
    return false;
  // Every block reads all of A, which then no longer stays in L1.
  constexpr std::int64_t kL1Bytes = std::int64_t{256} * 1024;
  if (problem.m > 2 && problem.m * rowBytesOf(problem) > kL1Bytes) return false;
  // k is never split, so one block must not outlast the rest.
  const double blockTime = rowBytes * static_cast<double>(config.tileRows + problem.m) / kBlockRate;
  return blockTime <= std::max(kSplitKernelsTake, bytes / machine.bytesPerMicrosecond);
}

bool covers(const Problem& problem) {
  return hasNarrowInputs(problem) && problem.m <= kMostRows && problem.groups == 0 &&
         !problem.has(Scaling::Block) && rowBytesOf(problem) % kChunkBytes == 0 &&
         planInputs(problem, {}).repackedBytes() == 0;
}

/// The pick, then its neighbours for the tuner. With no model of time, a cost is a place in line.
Result<Offer> offerSkinny(const Request& request) {
  const Problem& problem = request.problem;
  const Machine& machine = request.machine;
  Offer offer{.placement = Placement::Second};
  const auto [columns, warps, loads] = pick(problem, machine);
  const int otherLoads = loads == 8 ? 4 : 8;
  for (const Choice choice :
       {Choice{columns, warps, loads}, Choice{columns, warps, otherLoads},
        Choice{columns, warps / 2, loads}, Choice{columns / 2, warps * 2, loads},
        Choice{columns * 2, warps, 8}, Choice{columns, warps / 2, otherLoads}}) {
    if (choice.tileColumns < 4) continue;
    const Config config(problem, choice);
    if (!config.isWorthBuilding()) continue;
    if (offer.configs.empty() && leads(problem, machine, config))
      offer.placement = Placement::First;
    const auto cost = static_cast<double>(offer.configs.size());
    offer.configs.push_back(std::make_shared<SkinnyConfig>(request, config, cost));
  }
  return offer;
}

}  // namespace

constinit const Family kSkinnyFamily{"skinny", GemmBackend::Jit, covers, offerSkinny};

}  // namespace ptxkit::gemm
