#include "measure/timing.h"

#include "runtime/fake_gpu.h"

namespace ptxkit::measure {
namespace {

using Timing = test::FakeGpuTest;

TEST_F(Timing, GivesAnErrorWhereverAFaultStrikes) {
  detail::ArtifactData data = artifactData();
  data.kernels = {{.name = "markClock", .symbol = "markClock"},
                  {.name = "countCycles",
                   .symbol = "countCycles",
                   .parameters = {{.size = 8, .kind = Kind::Pointer}}}};
  const Artifact artifact(std::make_shared<detail::ArtifactData>(data));
  const Kernel kernel = kernelOn(device);
  const Work work = [&](std::size_t, const Stream& stream) {
    return kernel.launch(LaunchConfig(1, 1).stream(stream));
  };
  const Work contenders[] = {work, work};
  const Schedule schedule{.sets = 2, .samples = 3, .sampleSeconds = 2e-6, .restSeconds = 1e-6};

  for (int calls = 0;; ++calls) {
    fake.callsBeforeFault.reset();
    const Probes probes = Probes::load(device, artifact).value();
    fake.callsBeforeFault = calls;
    const Result<Timings> timings = timeInterleaved(probes, contenders, schedule);
    if (fake.callsBeforeFault >= 0) {
      EXPECT_EQ(timings.value().microseconds.at(1).size(), 3);
      EXPECT_GT(calls, 50);
      break;
    }
    ASSERT_TRUE(test::failedWith(timings, ErrorCode::DeviceFailure, {"LAUNCH_FAILED"})) << calls;
  }
}

}  // namespace
}  // namespace ptxkit::measure
