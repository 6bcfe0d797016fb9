// An owner waits for its helpers, so a wrong schedule would hang a GPU. It is played through here.
#include "gemm/families/sm90/stream_k.h"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <vector>

#include "gemm/families/sm90/sm90.h"
#include "kernel_fixture.h"
#include "ptxkit/buffer.h"
#include "ptxkit/gemm.h"

namespace ptxkit::gemm {
namespace {

void expectEachStepOnce(const Sm90Config& config, int resident) {
  const StreamK& wave = config.lastWave;
  const auto steps = static_cast<int>(config.steps);
  const int clusters = config.clusters;
  ASSERT_LE(clusters, resident);
  std::map<int, StreamK::Work> left;
  std::vector<int> stores(config.workTiles);
  // In the order in which blocks start, so that no owner may need a later one.
  for (int cluster = 0; cluster < clusters; ++cluster) {
    bool hasTile = false;
    for (int index = cluster;; index = wave.next(index, clusters)) {
      const StreamK::Work work = wave.workAt(index, clusters, steps);
      ASSERT_EQ(hasTile, index >= clusters && !wave.followsPart(index, clusters));
      ASSERT_TRUE(work.steps == steps || work.steps > config.stages);
      hasTile = !work.helps;
      if (work.helps) {
        ASSERT_TRUE(left.emplace(work.slot, work).second);
      } else {
        int done = 0;
        for (int slot = work.slot; work.owns && slot < wave.slots();
             slot += static_cast<int>(wave.tiles.value)) {
          const auto part = left.extract(slot);
          ASSERT_TRUE(part && part.mapped().tile == work.tile && part.mapped().firstStep == done);
          done += part.mapped().steps;
        }
        ASSERT_TRUE(work.firstStep == done && done + work.steps == steps);
        ++stores.at(work.tile);
      }
      if (wave.isLast(index, clusters)) break;
    }
  }
  EXPECT_TRUE(left.empty());
  EXPECT_EQ(stores, std::vector(config.workTiles, 1));
  const std::size_t tileBytes = sizeof(float) * config.tileX * config.tileY * config.clusterSize();
  EXPECT_LT(wave.slots() * tileBytes, partialSumBytes(config, resident));
}

TEST(StreamK, CoversEveryStepOnceAndOwnersFindAllTheirParts) {
  int cut = 0, whole = 0;
  for (const int k : {64, 1000, 2048, 4096, 25600}) {
    for (const int n : {256, 1000, 5120}) {
      const Problem problem =
          resolve(GemmProblem(8192, n, k, DataType::Bf16).dynamicM(true)).value();
      for (Sm90Choice choice : {Sm90Choice{false, 128, 256, 2, 2, 1}, {true, 192, 112, 3}}) {
        choice.streamK = true;
        const Sm90Config config = configure(problem, sm90Inputs(problem), kH100, choice).value();
        for (int m = 1; m <= problem.m; m += 53) {
          SCOPED_TRACE(testing::Message() << m << "x" << n << "x" << k << " " << describe(choice));
          const Sm90Config run = withRows(problem, kH100, config, m);
          ++(run.lastWave.parts > 0 ? cut : whole);
          ASSERT_NO_FATAL_FAILURE(
              expectEachStepOnce(run, kH100.residentClusters[choice.clusterSize()]));
        }
      }
    }
  }
  EXPECT_GT(cut, 1000);
  EXPECT_GT(whole, 1000);
}

class StreamKOnGpu : public KernelTest {};

// The last tile of rows moves back over its neighbour, and only one of the two is cut.
TEST_F(StreamKOnGpu, RepeatsToTheBitInAWorkspaceThatHoldsAnything) {
  if (!runsHere(kSm90Family)) GTEST_SKIP() << "needs a Hopper GPU";
  constexpr int kM = 800, kN = 2600, kK = 4096;
  const Problem problem = resolve({kM, kN, kK, DataType::Bf16}).value();
  const Sm90Config config =
      configure(problem, sm90Inputs(problem), machine(), {.streamK = true}).value();
  ASSERT_TRUE(config.shiftX && config.lastWave.parts > 0);
  const Gemm gemm(build({sm90KernelConfig({problem, machine()}, config)}).at(0));

  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat.
  const auto noise = [&](std::size_t count) {
    std::vector<std::uint16_t> values(count);
    for (std::uint16_t& value : values) value = 0x3C00 | (random() & 0x83FF);
    Buffer buffer = Buffer::allocate(device(), 2 * count).value();
    buffer.upload(values.data(), buffer.size()).value();
    return buffer;
  };
  const Buffer a = noise(std::size_t{kM} * kK), b = noise(std::size_t{kN} * kK);
  const Buffer d = noise(std::size_t{kM} * kN), lent = noise(gemm.workspaceBytes() / 2);
  const auto run = [&](const GemmArguments& arguments) {
    d.fill(0).value();
    gemm.run(arguments).value();
    std::string bytes(d.size(), 0);
    d.download(bytes.data(), bytes.size()).value();
    return bytes;
  };
  GemmArguments arguments(a.data(), b.data(), d.data());
  const std::string first = run(arguments);
  arguments.workspace(lent.data(), lent.size());
  for (int i = 0; i < 50; ++i) ASSERT_TRUE(run(arguments) == first) << "in run " << i;
}

}  // namespace
}  // namespace ptxkit::gemm
