// The table of families. No other file of this layer asks what GPU this is.
#include "gemm/families/table.h"

#include <algorithm>

#include "gemm/jit/kernel_code.h"
#include "runtime/device_state.h"
#include "support/text.h"
#include "support/thread_pool.h"
#include "support/try.h"

namespace ptxkit::gemm {
namespace {

bool isHopper(Target target) { return target == Target(90, Target::Variant::Specific); }
bool hasMmaSync(Target target) { return target.sm() >= 80; }
bool isAnyGpu(Target /*target*/) { return true; }

struct Row {
  const Family* family;
  bool (*runsOn)(Target);
  bool (*runsFp8On)(Target);
  /// Where it runs, it is known to keep up with cuBLASLt.
  bool preferred = false;
  bool usesClusters = false;
};

constexpr Row kTable[] = {
    {&kSm90Family, isHopper, isHopper, /*preferred=*/true, /*usesClusters=*/true},
    {&kPortableFamily, hasMmaSync, hasFp8},
    {&kSkinnyFamily, hasMmaSync, hasFp8},
    {&kCublasLtFamily, isAnyGpu, isAnyGpu},
};

Error nothingCovers(const Request& request, GemmBackend backend) {
  const char* const input = typeName(request.problem.input);
  const bool coveredElsewhere = std::ranges::any_of(kTable, [&](const Row& row) {
    return row.family->backend == backend && row.family->covers(request.problem);
  });
  if (request.problem.groups > 0 && (coveredElsewhere || backend == GemmBackend::CublasLt)) {
    return {ErrorCode::Unsupported,
            backend == GemmBackend::CublasLt ? "cuBLASLt has no grouped product"
                                             : strFormat("no JIT kernel multiplies groups on {}",
                                                         request.machine.target.toString()),
            "groups need the JIT kernels and a Hopper GPU; elsewhere, run a Gemm for each group"};
  }
  if (!coveredElsewhere) {
    return {ErrorCode::Unsupported, strFormat("no JIT kernel takes {} inputs", input),
            "use f16, bf16 or FP8 inputs, or the cuBLASLt backend"};
  }
  return {ErrorCode::Unsupported,
          strFormat("no JIT kernel covers this {} problem on {}", input,
                    request.machine.target.toString()),
          "use the cuBLASLt backend"};
}

/// Keeps the order of equal costs. libstdc++ 12's stable_sort draws a warning from Clang.
KernelConfigs cheapestFirst(const KernelConfigs& configs) {
  std::vector<std::pair<double, std::size_t>> order;
  order.reserve(configs.size());
  for (const auto& config : configs) order.emplace_back(config->cost(), order.size());
  std::ranges::sort(order);
  KernelConfigs sorted;
  sorted.reserve(configs.size());
  for (const auto& [cost, index] : order) sorted.push_back(configs[index]);
  return sorted;
}

Result<void> countResidentClusters(const Device& device, const Compiler& compiler,
                                   Machine& machine) {
  const KernelCode code{Source::cuda(std::string(kernelFile("probe.cu")), "probe.cu"),
                        CompileOptions(machine.target), "probe"};
  PTXKIT_TRY_ASSIGN(const Kernel probe, loadKernel(device, compiler, code));
  for (int size = 2; size <= kLargestCluster; ++size) {
    const auto config = LaunchConfig(size, 128).cluster(size).sharedBytes(machine.sharedBytes);
    // A partitioned GPU may refuse a size, which then is simply not used.
    machine.residentClusters[size] = probe.maxActiveClusters(config).value_or(0);
  }
  return {};
}

}  // namespace

bool hasFp8(Target target) { return target.sm() >= 89; }

std::vector<const Family*> allFamilies() {
  std::vector<const Family*> families;
  for (const Row& row : kTable) families.push_back(row.family);
  return families;
}

GemmBackend preferredBackend(Target target) {
  for (const Row& row : kTable) {
    if (row.preferred && row.runsOn(target)) return row.family->backend;
  }
  return GemmBackend::CublasLt;
}

Result<Machine> describeMachine(const Device& device, const Compiler& compiler,
                                GemmBackend backend) {
  const runtime::DeviceProperties& properties = device.state().properties;
  Machine machine{.target = device.target(),
                  .multiprocessors = device.multiprocessorCount(),
                  .sharedBytes = static_cast<std::int64_t>(device.maxSharedBytesPerBlock()),
                  .bytesPerMicrosecond =
                      properties.memoryClockKilohertz / 1e3 * 2 * properties.memoryBusBits / 8,
                  .hasDependentLaunch = device.target().sm() >= 90};
  machine.residentClusters[1] = machine.multiprocessors;
  if (machine.bytesPerMicrosecond <= 0) machine.bytesPerMicrosecond = kH100.bytesPerMicrosecond;
  if (std::ranges::any_of(kTable, [&](const Row& row) {
        return row.usesClusters && row.family->backend == backend && row.runsOn(machine.target);
      })) {
    PTXKIT_TRY(countResidentClusters(device, compiler, machine));
  }
  return machine;
}

Result<Offer> offerOf(const Family& family, const Request& request) {
  const Row& row = *std::ranges::find(kTable, &family, &Row::family);
  const auto runsOn = isFp8(request.problem.input) ? row.runsFp8On : row.runsOn;
  if (!runsOn(request.machine.target) || !family.covers(request.problem)) return Offer();
  PTXKIT_TRY_ASSIGN(Offer offer, family.offer(request));
  offer.configs = cheapestFirst(offer.configs);
  return offer;
}

Result<KernelConfigs> rankConfigs(const Request& request, GemmBackend backend) {
  KernelConfigs ranked;
  for (const Row& row : kTable) {
    if (row.family->backend != backend) continue;
    PTXKIT_TRY_ASSIGN(const Offer offer, offerOf(*row.family, request));
    auto place = ranked.end();
    if (offer.placement == Placement::First) place = ranked.begin();
    if (offer.placement == Placement::Second && !ranked.empty()) place = ranked.begin() + 1;
    ranked.insert(place, offer.configs.begin(), offer.configs.end());
  }
  if (ranked.empty()) return nothingCovers(request, backend);
  return ranked;
}

Result<KernelConfigs> rankConfigs(const Device& device, const Compiler& compiler,
                                  const Problem& problem, GemmBackend backend) {
  PTXKIT_TRY_ASSIGN(const Machine machine, describeMachine(device, compiler, backend));
  return rankConfigs({problem, machine, &device}, backend);
}

Result<std::vector<Plan>> buildPlans(const Device& device, const Compiler& compiler,
                                     const Problem& problem, GemmBackend backend,
                                     std::size_t count) {
  PTXKIT_TRY_ASSIGN(const Machine machine, describeMachine(device, compiler, backend));
  PTXKIT_TRY_ASSIGN(const KernelConfigs configs,
                    rankConfigs({problem, machine, &device, count}, backend));
  std::vector<Result<Plan>> built(std::min(count, configs.size()), Plan());
  parallelFor(built.size(), [&](std::size_t i) { built[i] = configs[i]->build(device, compiler); });
  std::vector<Plan> plans;
  for (const Result<Plan>& plan : built) {
    if (!plan) return plan.error();
    plans.push_back(*plan);
  }
  return plans;
}

}  // namespace ptxkit::gemm
