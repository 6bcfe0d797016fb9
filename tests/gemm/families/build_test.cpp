// Every family of GEMM kernels compiles, with no GPU, and keeps its accumulators in registers.
#include <gtest/gtest.h>

#include <algorithm>
#include <iterator>

#include "gemm/families/table.h"
#include "gemm/jit/jit_plan.h"
#include "support/text.h"
#include "testing/results.h"

namespace ptxkit::gemm {
namespace {

using enum DataType;

constexpr Machine kA100{.target = Target(80),
                        .multiprocessors = 108,
                        .sharedBytes = 166912,
                        .bytesPerMicrosecond = 2e6};
constexpr Machine kL4{
    .target = Target(89), .multiprocessors = 58, .sharedBytes = 101376, .bytesPerMicrosecond = 3e5};
const char* const kCustom =
    "// Some of our own names.\n"
    "constexpr float kM = 2;\n"
    "#define Config 1\n"
    "#define params 2\n"
    "#define value 3\n"
    "#define INLINE\n"
    "__device__ float epilogue(float v, int row, int, const void* data) {\n"
    "  return kM * v + static_cast<const float*>(data)[row];\n"
    "}";

const char* const kTmaStore = "global.shared::cta.bulk_group";

struct Case {
  const char* name;
  Machine machine;
  GemmProblem problem;
  /// The best kernel whose description holds this is built.
  const char* kernel;
  std::vector<const char*> instructions;
};

std::vector<Case> sm90Cases() {
  return {
      {"Persistent",
       kH100,
       {5000, 5120, 3072, Bf16},
       "128x256 w2 c2x1",
       {"m64n256k16.f32.bf16", "multicast", "setmaxnreg", kTmaStore}},
      {"TwoMmaTiles", kH100, {5120, 4800, 512, F16}, "256x192", {"m64n192k16.f32.f16"}},
      {"ThreeConsumers", kH100, {4800, 4800, 512, Bf16}, "192x192 w3", {kTmaStore}},
      {"StreamK", kH100, {890, 5120, 20480, Bf16}, "128x256 w2 c1x2 stream-k", {"ld.acquire.gpu"}},
      {"FullEpilogue",
       kH100,
       GemmProblem(4096, 4096, 512, Bf16)
           .addend(true)
           .bias(true)
           .residual(true)
           .activation(Activation::Gelu),
       "",
       {"tanh.approx", "ldmatrix"}},
      {"WidestWithAddends",
       kH100,
       GemmProblem(5000, 5120, 3072, F16).bias(true).residual(true),
       "128x256",
       {"ldmatrix", "shfl"}},
      {"SwappedWithAddends",
       kH100,
       GemmProblem(3000, 4096, 512, Bf16).bias(true).addend(true),
       "swapped",
       {"x4.trans"}},
      {"UnalignedWithAddends",
       kH100,
       GemmProblem(2001, 3003, 512, Bf16).bias(true).addend(true),
       "",
       {"ld.global"}},
      {"SwiGlu",
       kH100,
       GemmProblem(3000, 8192, 2048, Bf16).activation(Activation::SwiGlu),
       "",
       {"ex2.approx", kTmaStore}},
      {"Custom", kH100, GemmProblem(2000, 4096, 512, F16).customEpilogue(kCustom), "", {"wgmma"}},
      {"Fp8", kH100, GemmProblem(5120, 5120, 2048, F8E4M3).scaled(true), "", {"k32.f32.e4m3"}},
      {"RowScales",
       kH100,
       GemmProblem(5120, 5120, 2048, F8E4M3).scaling(Scaling::Row),
       "256x128",
       {"shfl"}},
      {"BlockScales",
       kH100,
       GemmProblem(5120, 5120, 2048, F8E4M3).scaling(Scaling::Block),
       "256x128",
       {"cp.async.mbarrier.arrive.noinc"}},
      {"BlockScalesForFewRows",
       kH100,
       GemmProblem(9, 5120, 5120, F8E4M3).scaling(Scaling::Block),
       "cluster-split2 swapped",
       {"ld.shared.v2.f32"}},
      {"Groups", kH100, GemmProblem(30000, 2048, 1024, Bf16).groups(64), "128x256", {kTmaStore}},
      {"SmallGroups", kH100, GemmProblem(4000, 2048, 1024, Bf16).groups(64), "skip", {"wgmma"}},
      {"MaskedGroupsWithBlockScales",
       kH100,
       GemmProblem(32768, 2048, 1024, F8E4M3)
           .groups(64, GroupLayout::Masked)
           .scaling(Scaling::Block)
           .activation(Activation::SwiGlu),
       "256x128 w2 c1x2",
       {"multicast", "ex2.approx"}},
      {"Transposed",
       kH100,
       GemmProblem(2048, 2048, 512, Bf16).transposedA(true).transposedB(true),
       "",
       {"1, 1, 1, 1;"}},
      {"Unaligned", kH100, {2001, 3003, 777, Bf16}, "", {"wgmma", "st.global"}},
      {"Swapped", kH100, {4, 5120, 5120, Bf16}, "swapped", {"m64n8k16"}},
      {"ClusterSplit", kH100, {96, 2048, 8192, Bf16}, "cluster-split", {"ld.shared::cluster"}},
      {"SharedClusterSplit", kH100, {256, 2048, 8192, F16}, "c2x1 cluster-split", {"multicast"}},
      {"GlobalSplit", kH100, {128, 128, 50000, F8E5M2}, " split", {"e5m2"}},
  };
}

std::vector<Case> sm90EpilogueCases() {
  return {
      {"WideOutput", kH100, GemmProblem(3072, 3072, 256, Bf16).output(F32), "", {kTmaStore}},
      {"WideOutputWithAddend",
       kH100,
       GemmProblem(4096, 4096, 4096, Bf16).output(F32).addend(true),
       "128x256",
       {kTmaStore, "prefetch.tensor.3d"}},
      {"WideOutputDeferred",
       kH100,
       GemmProblem(4096, 4096, 4096, Bf16).output(F32).residual(true),
       "128x200",
       {kTmaStore}},
      {"WideOutputSwapped",
       kH100,
       GemmProblem(4096, 4096, 4096, Bf16).output(F32).addend(true).residual(true).bias(true),
       "128x256 w2 c2x1 swapped",
       {"st.global"}},
      {"WideOutputUnaligned",
       kH100,
       GemmProblem(4604, 1025, 1024, F8E4M3).output(F32).residual(true),
       "256x128",
       {"st.global"}},
      {"UnalignedWidestWithAddend",
       kH100,
       GemmProblem(4096, 4099, 4096, Bf16).addend(true),
       "128x256",
       {"ld.global"}},
      {"GroupsWithResidual",
       kH100,
       GemmProblem(30000, 2048, 1024, Bf16).groups(64).residual(true),
       "128x256",
       {"prefetch.tensor.3d"}},
      {"BlockScalesWithAddends",
       kH100,
       GemmProblem(5120, 5120, 2048, F8E4M3).scaling(Scaling::Block).addend(true).residual(true),
       "128x128",
       {"prefetch.tensor.3d"}},
  };
}

std::vector<Case> otherCases() {
  return {
      {"Skinny", kH100, {1, 5120, 13824, Bf16}, "skinny", {"m16n8k16", "L1::no_allocate"}},
      {"SkinnyWithFewBlocks",
       kH100,
       GemmProblem(8, 500, 20008, F16).bias(true).residual(true),
       "skinny 4 w16",
       {}},
      {"SkinnySwiGlu",
       kA100,
       GemmProblem(13, 22016, 4096, Bf16).activation(Activation::SwiGlu),
       "skinny",
       {"ex2.approx"}},
      {"SkinnyFp8",
       kL4,
       GemmProblem(4, 1000, 5120, F8E4M3).customEpilogue(kCustom),
       "skinny",
       {"m16n8k32"}},
      {"PortableWidest", kA100, GemmProblem(3001, 4003, 1000, F16).bias(true), "128x256", {}},
      {"Portable",
       kA100,
       GemmProblem(4096, 4096, 1024, Bf16).activation(Activation::Gelu),
       "128x128",
       {"mma.sync.aligned.m16n8k16", "cp.async", "ldmatrix", "ex2.approx"}},
      {"PortableSplit",
       kA100,
       GemmProblem(9, 1022, 9001, F16).activation(Activation::SwiGlu).transposedB(true),
       "split",
       {"f32.f16.f16"}},
      {"PortableFp8",
       kL4,
       GemmProblem(999, 2048, 512, F8E4M3).customEpilogue(kCustom),
       "",
       {"m16n8k32"}},
  };
}

std::vector<Case> cases() {
  std::vector<Case> all = sm90Cases();
  std::ranges::copy(sm90EpilogueCases(), std::back_inserter(all));
  std::ranges::copy(otherCases(), std::back_inserter(all));
  return all;
}

class KernelFamily : public testing::TestWithParam<Case> {
 protected:
  static std::string buildWithoutSpills(const KernelCode& code) {
    const Artifact artifact = Compiler::create().value().compile(code.source, code.options).value();
    EXPECT_EQ(artifact.kernels().at(0).spillStoreBytes(), 0);
    EXPECT_EQ(artifact.kernels().at(0).stackBytes(), 0);
    // ptxas says this when it serialises wgmma or ignores setmaxnreg.
    EXPECT_FALSE(contains(artifact.log(), "Performance Loss")) << artifact.log();
    EXPECT_EQ(artifact.kernels().at(0).name(), code.entry);
    return artifact.ptx();
  }
};

TEST_P(KernelFamily, CompilesWithoutSpills) {
  const Case& given = GetParam();
  const Problem problem = resolve(given.problem).value();
  const KernelConfigs configs = rankConfigs({problem, given.machine}, GemmBackend::Jit).value();
  const auto found = std::ranges::find_if(
      configs, [&](const auto& config) { return contains(config->description(), given.kernel); });
  ASSERT_NE(found, configs.end());
  const JitConfig& config = asJit(**found);
  SCOPED_TRACE(config.description());

  const std::string ptx = buildWithoutSpills(config.code());
  for (const char* instruction : given.instructions)
    EXPECT_TRUE(contains(ptx, instruction)) << instruction;
  // A relaxed arrival lets a block end while accesses to it are on their way: only the start has
  // one.
  const char* const relaxed = "barrier.cluster.arrive.relaxed";
  EXPECT_EQ(ptx.find(relaxed), ptx.rfind(relaxed));
  if (config.inputs().repackedBytes() > 0)
    buildWithoutSpills(repackCode(problem, config.inputs(), given.machine.target));
  if (config.partials() > 0)
    buildWithoutSpills(reductionCode(problem, config.partials(), given.machine.target));
}

INSTANTIATE_TEST_SUITE_P(Gemm, KernelFamily, testing::ValuesIn(cases()),
                         [](const auto& info) { return info.param.name; });

}  // namespace
}  // namespace ptxkit::gemm
