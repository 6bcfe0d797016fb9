// Which backend an untuned Gemm takes, on the fake driver's two GPUs.
#include <gtest/gtest.h>

#include "ptxkit/gemm.h"
#include "testing/places.h"

namespace ptxkit {
namespace {

constexpr int kHopper = 0, kAmpere = 1;

GemmBackend automaticChoice(int gpu, const std::string& cublasLtMajor, DataType type) {
  const auto options =
      DiscoveryOptions()
          .component("driver", test::buildPath("lib/libfake-driver-13000.so"))
          .component("cublaslt", test::buildPath("lib/libmock-cublaslt-" + cublasLtMajor + ".so"));
  const Device device = Device::open(gpu, Toolkit::discover(options).value()).value();
  return Gemm::create(device, Compiler::create().value(), {2, 64, 64, type}).value().backend();
}

TEST(AutomaticBackend, OnHopperIsTheJitWhereItCoversTheProblem) {
  EXPECT_EQ(automaticChoice(kHopper, "13", DataType::F16), GemmBackend::Jit);
  EXPECT_EQ(automaticChoice(kHopper, "13", DataType::F32), GemmBackend::CublasLt);
}

TEST(AutomaticBackend, ElsewhereIsCublasLtIfItCanBeUsed) {
  EXPECT_EQ(automaticChoice(kAmpere, "13", DataType::F16), GemmBackend::CublasLt);
  EXPECT_EQ(automaticChoice(kAmpere, "10", DataType::F16), GemmBackend::Jit);
}

}  // namespace
}  // namespace ptxkit
