// What a run with a dynamic m asks of the driver, which is a fake.
#include <gtest/gtest.h>

#include <algorithm>

#include "gemm/dynamic/set_plan.h"
#include "gemm/dynamic/set_tuning.h"
#include "gemm/tune/tuner.h"
#include "ptxkit/gemm.h"
#include "runtime/fake_gpu.h"

namespace ptxkit {
namespace {

using test::failedWith;

class DynamicGemm : public test::FakeGpuTest {
 protected:
  static constexpr int kLargestM = 24;

  /// The fake driver reads no operand.
  static void* address(std::uintptr_t index) { return reinterpret_cast<void*>(index << 32); }
  static GemmArguments operands() { return {address(1), address(2), address(3)}; }

  /// Its rows are unaligned, so every kernel needs a workspace.
  static GemmProblem unaligned() {
    return GemmProblem(kLargestM, 16, 67, DataType::Bf16).dynamicM(true);
  }
  Gemm create(const GemmProblem& problem, const GemmOptions& options = {}) const {
    return Gemm::create(device, compiler, problem, options).value();
  }

  const Compiler compiler = Compiler::create().value();
};

TEST_F(DynamicGemm, RefusesAnMThatItWasNotMadeFor) {
  const Gemm gemm = create(unaligned());
  constexpr auto kInvalid = ErrorCode::InvalidArgument;
  EXPECT_TRUE(failedWith(gemm.run(operands().m(25)), kInvalid, {"m is 25", "at most 24"}));
  EXPECT_TRUE(failedWith(gemm.run(operands().m(-1)), kInvalid, {"m is -1"}));
  EXPECT_TRUE(failedWith(gemm.run(operands()), kInvalid, {"GemmArguments::m()"}));
  const Gemm fixed = create({2, 64, 64, DataType::F16});
  EXPECT_TRUE(failedWith(fixed.run(operands().m(1)), kInvalid, {"exactly 2"}));
  EXPECT_TRUE(fake.launches.empty());
  EXPECT_TRUE(test::succeeded(fixed.run(operands().m(2))));
}

TEST_F(DynamicGemm, DoesNothingForNoRows) {
  EXPECT_TRUE(
      test::succeeded(create(unaligned()).run(GemmArguments(nullptr, address(2), nullptr).m(0))));
  EXPECT_TRUE(fake.launches.empty());
}

TEST_F(DynamicGemm, SharesKernelsAndAllocatesOnceForEachStream) {
  const Gemm first = create(unaligned());
  const std::size_t loads = fake.images.size();
  const Gemm second = create(unaligned());
  const auto lookUps = [&] {
    const CacheStatistics counts = compiler.cacheStatistics().value();
    return counts.memoryHits() + counts.diskHits() + counts.misses();
  };
  const std::uint64_t before = lookUps();
  EXPECT_EQ(fake.liveAllocations, 0);
  const Stream stream = Stream::create(device).value();
  for (int m = 1; m <= kLargestM; ++m) {
    for (const Gemm& gemm : {first, second}) gemm.run(operands().m(m), stream).value();
    ASSERT_EQ(fake.liveAllocations, 1);
  }
  first.run(operands().m(3)).value();
  EXPECT_EQ(fake.liveAllocations, 2);
  EXPECT_EQ(fake.images.size(), loads);
  EXPECT_EQ(lookUps(), before);
}

TEST_F(DynamicGemm, UnloadsNothingWhenItIsDropped) {
  std::optional<Gemm> gemm = create(unaligned());
  const int modules = fake.liveModules;
  gemm.reset();
  EXPECT_EQ(fake.liveModules, modules);
}

TEST_F(DynamicGemm, UsesALentWorkspace) {
  const Gemm gemm = create(unaligned());
  EXPECT_GE(gemm.workspaceBytes(), (kLargestM + 16) * 67 * 2);
  const std::size_t bytes = gemm.workspaceBytesFor(7);
  void* const lent = address(4);
  fake.argumentSizes = {sizeof lent, sizeof lent};
  gemm.run(operands().m(7).workspace(lent, bytes)).value();
  EXPECT_EQ(fake.liveAllocations, 0);
  EXPECT_EQ(fake.launches.at(0).arguments.at(1),
            std::string(reinterpret_cast<const char*>(&lent), sizeof lent));
  EXPECT_TRUE(failedWith(gemm.run(operands().m(7).workspace(lent, bytes - 1)),
                         ErrorCode::InvalidArgument, {"needs " + std::to_string(bytes)}));
  EXPECT_TRUE(failedWith(gemm.run(operands().m(7).workspace(static_cast<char*>(lent) + 16, bytes)),
                         ErrorCode::InvalidArgument, {"aligned to 256"}));
}

TEST_F(DynamicGemm, NeedsOnlyTheWorkspaceOfTheRunsKernel) {
  // The fake GPU is too small for any real kernel to split k.
  struct Needing : detail::GemmPlan {
    Needing(const gemm::Problem& problem, std::size_t bytes)
        : GemmPlan(problem, GemmBackend::Jit, "a kernel"), bytes(bytes) {}
    Result<void> run(const gemm::Arguments&, const Stream&) const override { return {}; }
    std::size_t workspaceBytes() const override { return bytes; }
    std::size_t bytes;
  };
  const auto problem = gemm::resolve(GemmProblem(2, 64, 64, DataType::F16).dynamicM(true)).value();
  const Gemm gemm(std::make_shared<gemm::SetPlan>(
      problem,
      std::vector<gemm::Plan>{std::make_shared<Needing>(problem, 0),
                              std::make_shared<Needing>(problem, 512)},
      std::vector<std::uint8_t>{0, 1}, gemm::Scratch::create(device, 512).value()));
  for (const int m : {0, 1, 2, 3}) EXPECT_EQ(gemm.workspaceBytesFor(m), m == 2 ? 512 : 0);
  EXPECT_TRUE(test::succeeded(gemm.run(operands().m(1).workspace(address(4), 0))));
  EXPECT_TRUE(failedWith(gemm.run(operands().m(2).workspace(address(4), 0)),
                         ErrorCode::InvalidArgument, {"needs 512"}));
  EXPECT_EQ(fake.liveAllocations, 0);
}

TEST_F(DynamicGemm, IsADependentLaunchOnlyIfAsked) {
  const GemmProblem problem = GemmProblem(2, 64, 64, DataType::F16).dynamicM(true);
  for (const bool on : {false, true}) {
    create(problem, GemmOptions().dependentLaunch(on).constantB(true)).run(operands().m(1)).value();
    EXPECT_EQ(fake.launches.back().attributes.contains(
                  vendor::CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION),
              on);
  }
}

TEST_F(DynamicGemm, TakesTheRememberedKernelForARangeOfM) {
  const gemm::Problem problem =
      gemm::resolve(GemmProblem(4, 64, 64, DataType::F16).dynamicM(true)).value();
  const auto set = gemm::buildSetPlan(device, compiler, problem).value();
  ASSERT_NE(set->planFor(2), set->planFor(4));
  const test::ScratchFolder folder;
  const gemm::TuningRecords records(folder.path());
  gemm::TuningKey key = gemm::tuningKey(device, compiler, problem, GemmBackend::Jit);
  // The second is too small for its range, as a record of other code may be.
  for (const auto& [rows, winner] : {std::pair(2, 4), {4, 2}}) {
    key.rows = rows;
    records.store(key, gemm::winnerOf(gemm::fixRows(set, winner), 1)).value();
  }
  const gemm::Plan tuned = gemm::tuneSet(records, device, compiler, set, false).value();
  for (int m = 1; m <= 4; ++m)
    EXPECT_EQ(dynamic_cast<const gemm::SetPlan&>(*tuned).planFor(m), set->planFor(4)) << m;
}

TEST_F(DynamicGemm, WorksWithCublasLt) {
  const auto options = DiscoveryOptions()
                           .component("driver", test::buildPath("lib/libfake-driver-13000.so"))
                           .component("cublaslt", test::buildPath("lib/libmock-cublaslt-13.so"));
  const Device gpu = Device::open(0, Toolkit::discover(options).value()).value();
  const Gemm gemm =
      Gemm::create(gpu, compiler, GemmProblem(100, 8, 8, DataType::F32).dynamicM(true)).value();
  EXPECT_EQ(gemm.description(), "cuBLASLt");
  EXPECT_TRUE(
      test::succeeded(gemm.run(operands().m(33).workspace(address(4), gemm.workspaceBytes()))));
  EXPECT_EQ(fake.liveAllocations, 0);
}

}  // namespace
}  // namespace ptxkit
