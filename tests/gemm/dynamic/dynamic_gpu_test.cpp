// Every m against the first rows of one product with a fixed m. As a sample for the sanitizer:
//   compute-sanitizer bin/test-gemm-dynamic --gtest_filter='*InExactAllocations'
#include <filesystem>
#include <numeric>

#include "families/kernel_fixture.h"
#include "gemm/dynamic/set_plan.h"
#include "gemm/families/sm90/sm90.h"
#include "host_product.h"
#include "random_problem.h"
#include "runtime/graph.h"
#include "runtime/memory.h"
#include "support/try.h"
#include "testing/places.h"

namespace ptxkit::gemm {
namespace {

using enum DataType;

/// Counts the elements that are wrong: within m rows they must be the whole product's, and all
/// others must be as they were.
constexpr const char* kCompare = R"(
__device__ unsigned bitsAt(const void* matrix, long long i, int type) {
  return type == 3 ? ((const unsigned*)matrix)[i] : ((const unsigned short*)matrix)[i];
}
__device__ float decode(unsigned bits, int type) {
  float half;
  asm("cvt.f32.f16 %0, %1;" : "=f"(half) : "h"((unsigned short)bits));
  return type == 1 ? half : __uint_as_float(type == 2 ? bits << 16 : bits);
}
extern "C" __global__ void compare(const void* d, const void* whole, const void* before, int type,
                                   long long count, long long ldd, long long stride, long long m,
                                   bool exact, unsigned* wrong) {
  const long long i = blockIdx.x * 256LL + threadIdx.x;
  if (i >= count) return;
  const bool inside = i % stride / ldd < m;
  const unsigned actual = bitsAt(d, i, type), wanted = bitsAt(inside ? whole : before, i, type);
  const float x = decode(actual, type), y = decode(wanted, type);
  const float allowed = exact ? 0 : 0.03f + fabsf(y) / 64;
  if (inside ? !(fabsf(x - y) <= allowed) : actual != wanted) atomicAdd(wrong, 1);
})";

/// With the leading dimensions that HostProduct needs.
GemmProblem filledIn(const GemmProblem& problem) { return GemmProblem(resolve(problem).value()); }
Problem upTo(GemmProblem problem) { return resolve(problem.dynamicM(true)).value(); }

class DynamicMOnGpu : public KernelTest {
 protected:
  std::vector<std::int64_t> everySmallAndSomeLarger(std::int64_t largest) {
    std::vector<std::int64_t> rows(std::min<std::int64_t>(largest, 300) + 1);
    std::iota(rows.begin(), rows.end(), 0);
    for (int i = 0; largest > 300 && i < 200; ++i) rows.push_back(301 + random() % (largest - 300));
    rows.push_back(largest);
    return rows;
  }

  void expectRightForEveryM(const GemmProblem& fixed, const std::vector<Gemm>& gemms) {
    const GemmProblem problem = filledIn(fixed);
    const test::HostProduct product(device(), problem, random);
    const Buffer& d = product.output();
    const auto copy = [&](const Buffer& to, const Buffer& from) {
      runtime::copyOnDevice(device(), to.data(), from.data(), d.size(), {}).value();
    };
    const Buffer before = Buffer::allocate(device(), d.size()).value();
    const Buffer whole = Buffer::allocate(device(), d.size()).value();
    copy(before, d);
    Gemm::create(device(), compiler, problem).value().run(product.arguments()).value();
    ASSERT_TRUE(product.isRight(random));
    copy(whole, d);

    const Source source = Source::cuda(kCompare, "compare.cu");
    const Kernel compare =
        loadKernel(device(), compiler, {source, CompileOptions(device().target()), "compare"})
            .value();
    const std::int64_t count = layoutD(problem.state()).span();
    const std::vector<std::int64_t> rows = everySmallAndSomeLarger(problem.m());
    std::vector<unsigned> wrong(rows.size());
    const Buffer counts = Buffer::allocate(device(), rows.size() * sizeof(unsigned)).value();
    for (const Gemm& gemm : gemms) {
      counts.fill(0).value();
      for (std::size_t i = 0; i < rows.size(); ++i) {
        copy(d, before);
        gemm.run(product.arguments().m(rows[i])).value();
        compare
            .launch(LaunchConfig(count / 256 + 1, 256), d, whole, before,
                    static_cast<int>(problem.output()), count, problem.ldd(),
                    problem.batch() > 1 ? problem.strideD() : count, rows[i],
                    problem.activation() <= Activation::Relu,
                    static_cast<unsigned*>(counts.data()) + i)
            .value();
      }
      counts.download(wrong.data(), counts.size()).value();
      std::string failures;
      for (std::size_t i = 0; i < rows.size() && failures.size() < 400; ++i) {
        if (wrong[i] > 0) failures += strFormat("{} wrong at m = {}; ", wrong[i], rows[i]);
      }
      EXPECT_EQ(failures, "") << describe(problem.state()) << ": " << gemm.description();
    }
  }

  std::mt19937 random = test::problemGenerator();
};

struct SetCase {
  const char* name;
  GemmProblem problem;
  GemmBackend backend = GemmBackend::Jit;
};

std::vector<SetCase> setCases() {
  const auto batched = GemmProblem(500, 520, 328, F16).batch(3, 500L * 328, 0, 500L * 520 + 8);
  return {
      {"Plain", {4096, 4096, 4096, Bf16}},
      {"DeepK", {400, 136, 20000, F16}},
      {"Unaligned", GemmProblem(1500, 1003, 1005, Bf16).bias(true).activation(Activation::Relu)},
      {"SwiGlu", GemmProblem(1200, 4112, 520, Bf16).bias(true).activation(Activation::SwiGlu)},
      {"Fp8WithAddends",
       GemmProblem(1200, 2056, 1040, F8E4M3).scaled(true).addend(true).residual(true)},
      {"Library", GemmProblem(700, 520, 264, Bf16).bias(true), GemmBackend::CublasLt},
      {"LibraryWithSeparateEpilogue", GemmProblem(batched).activation(Activation::SwiGlu),
       GemmBackend::CublasLt},
  };
}

class DynamicSetOnGpu : public DynamicMOnGpu, public testing::WithParamInterface<SetCase> {};

TEST_P(DynamicSetOnGpu, IsRightForEveryM) {
  const auto& [name, problem, backend] = GetParam();
  if (isFp8(problem.input()) && device().target().sm() < 89) GTEST_SKIP() << "needs FP8";
  const Gemm gemm = Gemm::create(device(), compiler, GemmProblem(problem).dynamicM(true),
                                 GemmOptions().backend(backend))
                        .value();
  expectRightForEveryM(problem, {gemm});
}

INSTANTIATE_TEST_SUITE_P(Gemm, DynamicSetOnGpu, testing::ValuesIn(setCases()),
                         [](const auto& info) { return info.param.name; });

/// Kernels that a set may hold, whether or not the cost model would take them.
struct KernelCase {
  const char* name;
  GemmProblem problem;
  std::vector<Sm90Choice> choices;
};

std::vector<KernelCase> kernelCases() {
  const Sm90Choice swapped{.swapped = true, .tileY = 64};
  return {
      {"ManyWaves",
       {2900, 2936, 520, Bf16},
       {{.tileY = 256, .clusterX = 2},
        {.tileX = 192, .consumers = 3, .clusterY = 2},
        {.swapped = true, .tileY = 104, .clusterX = 2}}},
      {"StreamK",
       GemmProblem(2900, 2936, 5000, Bf16).bias(true).activation(Activation::Relu),
       {{.tileY = 256, .clusterX = 2, .streamK = true},
        {.clusterY = 2, .streamK = true},
        {.swapped = true, .tileX = 192, .tileY = 112, .consumers = 3, .streamK = true},
        {.swapped = true, .tileX = 256, .tileY = 192, .clusterY = 2, .streamK = true}}},
      {"StreamKWithSwiGlu",
       GemmProblem(1200, 4112, 4160, F16).activation(Activation::SwiGlu).transposedB(true),
       {{.tileY = 256, .streamK = true}}},
      {"Splits",
       GemmProblem(200, 264, 2120, Bf16).batch(2, 200L * 2120, 0, 200L * 264),
       {{.clusterSplits = 3},
        {.clusterSplits = 2, .globalSplits = 4},
        {.swapped = true, .clusterY = 2, .clusterSplits = 4}}},
      {"UnalignedBatch",
       GemmProblem(700, 1001, 135, F16).batch(3, 700L * 135 + 1, 0, 700L * 1001).residual(true),
       {{}, swapped}},
      {"Transposed",
       GemmProblem(1000, 2560, 200, Bf16).transposedA(true).transposedB(true),
       {{.clusterY = 2}, swapped}},
      {"TransposedUnalignedCustom",
       GemmProblem(333, 250, 300, F16)
           .transposedA(true)
           .output(F32)
           .batch(2, 333L * 300, 0, 333L * 250)
           .customEpilogue(test::kCustomEpilogue),
       {{.tileX = 48, .consumers = 1}}},
      {"Fp32WithAddends",
       GemmProblem(2900, 2940, 520, Bf16).output(F32).addend(true).residual(true),
       {{.tileY = 256, .clusterX = 2}, {.tileY = 184}, {.tileX = 112, .tileY = 72}, swapped}},
      {"Fp32WithStreamK", GemmProblem(2900, 2940, 5000, Bf16).output(F32), {{.streamK = true}}},
      {"FewRows", GemmProblem(16, 1001, 4104, Bf16).bias(true).addend(true), {}},
  };
}

class DynamicKernelOnGpu : public DynamicMOnGpu, public testing::WithParamInterface<KernelCase> {};

KernelConfigs configsFor(const KernelCase& given, const Machine& machine) {
  const Problem problem = upTo(given.problem);
  KernelConfigs configs;
  for (const Family* family : {&kPortableFamily, &kSkinnyFamily}) {
    const KernelConfigs offered = offerOf(*family, {problem, machine}).value().configs;
    if (!offered.empty()) configs.push_back(offered.front());
  }
  if (preferredBackend(machine.target) != GemmBackend::Jit) return configs;
  for (const Sm90Choice& choice : given.choices) {
    const Sm90Config config = configure(problem, sm90Inputs(problem), machine, choice).value();
    configs.push_back(sm90KernelConfig({problem, machine}, config));
  }
  return configs;
}

TEST(DynamicKernelCases, ExistOnAnH100) {
  for (const KernelCase& given : kernelCases())
    EXPECT_GE(configsFor(given, kH100).size(), 2) << given.name;
}

TEST_P(DynamicKernelOnGpu, IsRightForEveryMAndBetweenGuardBands) {
  const std::vector<Plan> plans = build(configsFor(GetParam(), machine()));
  if (plans.empty()) GTEST_SKIP() << "no JIT kernel runs on this GPU";
  expectRightForEveryM(GetParam().problem, {plans.begin(), plans.end()});
  for (const std::int64_t m : {std::int64_t{3}, GetParam().problem.m() * 2 / 3 + 1}) {
    std::vector<Plan> fixed;
    fixed.reserve(plans.size());
    for (const Plan& plan : plans) fixed.push_back(fixRows(plan, m));
    expectRight(fixed.front()->problem(), fixed);
  }
}

TEST_P(DynamicKernelOnGpu, IsRightInExactAllocations) {
  for (const Plan& plan : build(configsFor(GetParam(), machine()))) {
    for (const std::int64_t m : {std::int64_t{1}, plan->problem().m / 7 + 3}) {
      const test::HostProduct product(device(), GemmProblem(withRows(plan->problem(), m)), random);
      Gemm(plan).run(product.arguments().m(m)).value();
      EXPECT_TRUE(product.isRight(random)) << plan->description() << " at m = " << m;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Gemm, DynamicKernelOnGpu, testing::ValuesIn(kernelCases()),
                         [](const auto& info) { return info.param.name; });

TEST_F(DynamicMOnGpu, ATunedSetIsRightAndRemembered) {
  const test::ScratchFolder folder;
  const GemmProblem problem(40, 1024, 1024, Bf16);
  const auto options =
      GemmOptions().backend(GemmBackend::Jit).tune(true).recordFolder(folder.path());
  const Gemm gemm =
      Gemm::create(device(), compiler, GemmProblem(problem).dynamicM(true), options).value();
  EXPECT_FALSE(std::filesystem::is_empty(folder.path()));
  expectRightForEveryM(problem, {gemm});
}

class DependentLaunchOnGpu : public DynamicMOnGpu {
 protected:
  static constexpr int kSide = 2048, kLargestM = 160, kLinks = 41;

  /// Queues products that each read the one before, as A or as B, and overwrite its input.
  std::string runChain(const Gemm& gemm, std::int64_t m, const Buffer& start, const Buffer& fixed,
                       bool chainsB) const {
    const Stream stream = Stream::create(device()).value();
    const Buffer sides[] = {Buffer::allocate(device(), start.size()).value(),
                            Buffer::allocate(device(), start.size()).value()};
    const auto queue = [&]() -> Result<void> {
      for (const Buffer& side : sides)
        PTXKIT_TRY(
            runtime::copyOnDevice(device(), side.data(), start.data(), start.size(), stream));
      for (int link = 0; link < kLinks; ++link) {
        const void* input = sides[link % 2].data();
        GemmArguments arguments(chainsB ? fixed.data() : input, chainsB ? input : fixed.data(),
                                sides[1 - link % 2].data());
        PTXKIT_TRY(gemm.run(arguments.alpha(0.027F).m(m), stream));
      }
      return {};
    };
    // In a graph the kernels follow each other closely enough to overlap.
    runtime::Graph::capture(device(), stream, queue).value().launch(stream).value();
    std::string bytes(start.size(), '\0');
    sides[1].download(bytes.data(), bytes.size(), 0, stream).value();
    return bytes;
  }
};

TEST_F(DependentLaunchOnGpu, ChangesNoResultOfAChain) {
  const test::Tensor start(device(), kSide * kSide, Bf16, random);
  const test::Tensor fixed(device(), kSide * kSide, Bf16, random);
  for (const bool chainsB : {false, true}) {
    const auto create = [&](bool dependent) {
      const GemmProblem problem(chainsB ? 8 : kLargestM, kSide, kSide, Bf16);
      return Gemm::create(device(), compiler, GemmProblem(problem).dynamicM(true),
                          GemmOptions().dependentLaunch(dependent).constantB(!chainsB))
          .value();
    };
    const Gemm plain = create(false), dependent = create(true);
    for (const int m : chainsB ? std::vector{1, 8} : std::vector{1, 4, 7, 16, 40, 100, kLargestM}) {
      EXPECT_TRUE(runChain(plain, m, start.buffer, fixed.buffer, chainsB) ==
                  runChain(dependent, m, start.buffer, fixed.buffer, chainsB))
          << "m = " << m << (chainsB ? ", through B" : ", through A");
    }
  }
}

TEST_F(DependentLaunchOnGpu, IsRightWithARepackAndAReduction) {
  const GemmProblem problem(24, 64, 30001, F16);
  const auto options =
      GemmOptions().backend(GemmBackend::Jit).dependentLaunch(true).constantB(true);
  expectRightForEveryM(
      problem,
      {Gemm::create(device(), compiler, GemmProblem(problem).dynamicM(true), options).value()});
}

}  // namespace
}  // namespace ptxkit::gemm
