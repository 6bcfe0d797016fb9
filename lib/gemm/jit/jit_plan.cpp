#include "gemm/jit/jit_plan.h"

#include <optional>

#include "gemm/scratch.h"
#include "support/arithmetic.h"
#include "support/try.h"

namespace ptxkit::gemm {
namespace {

constexpr int kColumnsPerThread = 4;
constexpr int kReductionThreads = 128;

std::int64_t partialPitch(const Problem& problem) {
  constexpr int kFloatsPerSector = 8;
  return roundUp(problem.outputColumns(), kFloatsPerSector) * productColumnsPerOutput(problem);
}

struct Kernels {
  std::optional<Kernel> repack;
  Kernel product;
  std::optional<Kernel> reduction;
};

class JitPlan : public detail::GemmPlan {
 public:
  JitPlan(const Device& device, std::shared_ptr<const JitConfig> config, Kernels kernels,
          Scratch scratch)
      : GemmPlan(config->problem(), GemmBackend::Jit, config->description(), config->id()),
        device_(device),
        config_(std::move(config)),
        kernels_(std::move(kernels)),
        scratch_(std::move(scratch)) {}

  std::size_t workspaceBytes() const override { return scratch_.bytes(); }

  Result<void> run(const Arguments& arguments, const Stream& stream) const override {
    const Inputs& inputs = config_->inputs();
    PTXKIT_TRY_ASSIGN(const runtime::Workspace scratch, scratch_.get(arguments, stream));
    char* const packedA = static_cast<char*>(scratch.data);
    char* const packedB = packedA + inputs.a.repackedBytes;
    Params params = paramsOf(problem(), arguments);
    if (inputs.a.repackedBytes > 0) params.a = packedA;
    if (inputs.b.repackedBytes > 0) params.b = packedB;
    params.partials = reinterpret_cast<float*>(packedB + inputs.b.repackedBytes);

    const bool canOverlap = config_->machine().hasDependentLaunch;
    if (kernels_.repack) {
      PTXKIT_TRY(launchRepack(*kernels_.repack, problem(), inputs, arguments, params, stream));
    }
    const bool overlaps = canOverlap && (kernels_.repack || problem().dependentLaunch);
    PTXKIT_TRY(config_->launch(kernels_.product, {device_, stream, params, overlaps}));
    if (!kernels_.reduction) return {};
    const std::int64_t rows = problem().batch * params.m;
    const std::int64_t threads = rows * ceilDiv(problem().outputColumns(), kColumnsPerThread);
    return kernels_.reduction->launch(
        LaunchConfig(ceilDiv(threads, kReductionThreads), kReductionThreads)
            .stream(stream)
            .programmaticDependency(canOverlap),
        params);
  }

 private:
  Device device_;
  std::shared_ptr<const JitConfig> config_;
  Kernels kernels_;
  Scratch scratch_;
};

}  // namespace

void addPartialLayout(ConfigFields& fields, const Problem& problem, int splits) {
  fields.set("kGlobalSplits", splits).set("kPartialPitch", partialPitch(problem));
  fields.set("kHalfPartialPitch", partialPitch(problem) / 2);
}

KernelCode reductionCode(const Problem& problem, int splits, Target target) {
  ConfigFields fields(problem);
  addPartialLayout(fields, problem, splits);
  return cudaKernel({"epilogue/split_k.cuh", "splitKReduceKernel"}, fields, problem.customEpilogue,
                    target);
}

Result<Plan> JitConfig::build(const Device& device, const Compiler& compiler) const {
  const auto load = [&](const KernelCode& code) { return loadKernel(device, compiler, code); };
  PTXKIT_TRY_ASSIGN(const Kernel product, load(code()));
  Kernels kernels{.product = product};
  if (inputs_.repackedBytes() > 0) {
    PTXKIT_TRY_ASSIGN(kernels.repack, load(repackCode(problem_, inputs_, machine_.target)));
  }
  if (partials() > 0) {
    PTXKIT_TRY_ASSIGN(kernels.reduction,
                      load(reductionCode(problem_, partials(), machine_.target)));
  }
  const std::size_t partialBytes =
      partials() * problem_.batch * problem_.m * partialPitch(problem_) * sizeof(float) +
      ownScratchBytes();
  PTXKIT_TRY_ASSIGN(Scratch scratch,
                    Scratch::create(device, inputs_.repackedBytes() + partialBytes));
  return std::make_shared<JitPlan>(device, shared_from_this(), std::move(kernels),
                                   std::move(scratch));
}

}  // namespace ptxkit::gemm
