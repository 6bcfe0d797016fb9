// The program as a user runs it.
#include <gtest/gtest.h>

#include <filesystem>

#include "ptxkit/compiler.h"
#include "ptxkit/gemm_report.h"
#include "support/files.h"
#include "support/subprocess.h"
#include "support/text.h"
#include "testing/expect_text.h"
#include "testing/gpu.h"
#include "testing/places.h"

namespace ptxkit::test {
namespace {

CommandOutcome ptxGemm(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), buildPath("bin/ptx-gemm"));
  return runCommand({arguments}).value();
}

std::string example(const std::string& name) { return sourcePath("examples/gemm-kernels/" + name); }

/// Status 1 with one message and its remedy. A new report is not made, and an old one stays.
void expectRefusal(std::vector<std::string> arguments, std::string_view phrase) {
  const ScratchFolder folder;
  arguments.insert(arguments.end(),
                   {"--json", folder.path("new.json"), "--html", folder.write("old.html", "old")});
  const CommandOutcome outcome = ptxGemm(arguments);
  EXPECT_EQ(outcome.exitStatus, 1) << phrase;
  EXPECT_EQ(outcome.output, "");
  EXPECT_EQ(outcome.errors.rfind("ptx-gemm: error: "), 0) << outcome.errors;
  EXPECT_HAS(outcome.errors, phrase);
  EXPECT_HAS(outcome.errors, "remedy: ");
  EXPECT_FALSE(std::filesystem::exists(folder.path("new.json")));
  EXPECT_EQ(readFile(folder.path("old.html")).value(), "old");
}

TEST(PtxGemm, RefusesBadInputBeforeItNeedsAGpu) {
  const ScratchFolder folder;
  expectRefusal({"--shape", "0x4x4"}, "m is 0");
  expectRefusal({"--shape", "2000000000x2000000000x4"}, "more than any GPU holds");
  expectRefusal({"--shape", "4x5x4", "--epilogue", "swiglu"}, "4x5x4: SwiGLU needs an even n");
  expectRefusal({"--shapes", folder.path("absent.csv")}, "absent.csv");
  expectRefusal({"--shapes", folder.write("s.csv", "m,n,k\n1,x,3")}, "s.csv, line 2");
  expectRefusal({"--samples", "3"}, "3 samples");
  expectRefusal({"--kernel", folder.write("k.ll", "")}, "nothing gives the grid");
  expectRefusal({"--from-json", folder.write("r.json", "{}")}, "r.json: this is not a readable");
  const CommandOutcome nowhere = ptxGemm({"--json", folder.path("absent/r.json")});
  EXPECT_EQ(nowhere.exitStatus, 1);
  EXPECT_HAS(nowhere.errors, "absent/r.json");
}

TEST(PtxGemm, AWrongCallGivesStatus2) {
  using Call = std::vector<std::string>;
  for (const Call& call :
       {Call{"--frobnicate"}, Call{"--samples", "many"}, Call{"--grid", "1"},
        Call{"--remember", "--verify-only"}, Call{"--from-json", "a", "--shape", "1x1x1"},
        Call{"--json", "a", "--html", "a"},
        Call{"--kernel", "a", "--block", "1", "--block", "2"}}) {
    EXPECT_EQ(ptxGemm(call).exitStatus, 2) << call[0];
  }
}

TEST(PtxGemm, NamesAMissingDriverOrCublasLt) {
  const ScratchFolder folder;
  {
    const ScopedVariable driver("PTXKIT_DRIVER", folder.path("libcuda.so.1"));
    expectRefusal({"--no-cublaslt"}, "libcuda.so.1");
  }
  const ScopedVariable driver("PTXKIT_DRIVER", buildPath("lib/libfake-driver-13000.so"));
  const ScopedVariable library("PTXKIT_CUBLASLT", folder.path("libcublasLt.so.13"));
  expectRefusal({}, "libcublasLt.so.13");
}

TEST(PtxGemm, PassesNothingOnADriverThatRunsNothing) {
  const ScopedVariable driver("PTXKIT_DRIVER", buildPath("lib/libfake-driver-13000.so"));
  const std::vector<std::string> call{"--no-cublaslt", "--no-jit", "--shape", "8x8x8", "--kernel"};
  const auto with = [&](std::vector<std::string> more) {
    more.insert(more.begin(), call.begin(), call.end());
    return more;
  };
  const CommandOutcome outcome = ptxGemm(with({example("naive.ll"), "--json", "-"}));
  EXPECT_EQ(outcome.exitStatus, 1);
  const GemmMeasurement kernel = GemmReport::fromJson(outcome.output).value().measurements().at(0);
  EXPECT_HAS(kernel.failure(), "never reached 64 elements");
  EXPECT_FALSE(kernel.microseconds());

  const ScratchFolder folder;
  expectRefusal(with({folder.write("k.ll", "\ndefine oops"), "--grid", "1", "--block", "1"}),
                "k.ll:2:8");
}

TEST(PtxGemm, RedrawsAStoredRunWithNoGpu) {
  const ScratchFolder folder;
  const std::string stored = sourcePath("tests/gemm/fixtures/report-v1.json");
  const CommandOutcome outcome = ptxGemm({"--from-json", stored, "--html", folder.path("r.html")});
  const GemmReport report = GemmReport::fromJson(readFile(stored).value()).value();
  EXPECT_EQ(outcome.exitStatus, 0) << outcome.errors;
  EXPECT_EQ(outcome.output, report.toText());
  EXPECT_EQ(readFile(folder.path("r.html")).value(), report.toHtml());
}

class PtxGemmOnGpu : public GpuTest {};

TEST_F(PtxGemmOnGpu, TimesKernelsOfEveryFileKind) {
  const ScratchFolder folder;
  const Artifact naive =
      Compiler::create()
          .value()
          .compile(Source::fromFile(example("naive.ll")).value(), CompileOptions(device().target()))
          .value();
  const std::vector<std::string> common{"--shape", "200x300x136", "--samples", "6", "--json", "-"};
  std::vector<std::string> sources{"--kernel", example("naive.ll"), "--kernel",
                                   example("tensor_cores.cu")};
  std::vector<std::string> compiled{"--kernel", folder.write("k.ptx", naive.ptx()),
                                    "--kernel", folder.write("k.cubin", naive.cubin()),
                                    "--grid",   "cdiv(n,16),cdiv(m,16)",
                                    "--block",  "16,16",
                                    "--args",   "a,b,d,m,n,k,k,k,n"};
  std::vector<std::string> timed;
  for (std::vector<std::string> call : {sources, compiled}) {
    call.insert(call.end(), common.begin(), common.end());
    const CommandOutcome outcome = ptxGemm(call);
    ASSERT_EQ(outcome.exitStatus, 0) << outcome.errors;
    for (const GemmMeasurement& m : GemmReport::fromJson(outcome.output).value().measurements()) {
      if (m.verdict() && contains(m.contender(), ".")) timed.push_back(m.contender());
    }
  }
  EXPECT_EQ(join(timed, " "), "naive.ll tensor_cores.cu k.ptx k.cubin");
}

TEST_F(PtxGemmOnGpu, CatchesAWrongKernelAndFinishesTheRun) {
  const CommandOutcome outcome =
      ptxGemm({"--shape", "64x48x256", "--shape", "32x32x32", "--samples", "6", "--kernel",
               example("naive.ll"), "--args", "a,b,d,m,n,min(k,255),lda,ldb,ldd"});
  EXPECT_EQ(outcome.exitStatus, 1);
  EXPECT_HAS(outcome.output,
             "WRONG naive.ll: on inputs of 1 and -1: 3072 of 3072 elements are wrong");
  EXPECT_HAS(outcome.output, "WRONG, and not timed: 1 of the kernels.");
  EXPECT_HAS(outcome.errors, "the first on 64x48x256: naive.ll");
}

TEST_F(PtxGemmOnGpu, GivesUpOnAKernelThatDoesNotEnd) {
  const ScratchFolder folder;
  // About a minute, so that the GPU comes free even if the limit fails.
  const std::string kernel = folder.write("spin.cu", R"(
    extern "C" __global__ void spin(long long cycles) {
      for (const long long start = clock64(); clock64() - start < cycles;) {}
    })");
  const CommandOutcome outcome =
      ptxGemm({"--no-jit", "--no-cublaslt", "--shape", "8x8x8", "--kernel", kernel, "--grid", "1",
               "--block", "1", "--args", "120000000000"});
  EXPECT_EQ(outcome.exitStatus, 1);
  EXPECT_HAS(outcome.errors, "error: 'spin.cu' has not ended after 10 s on 8x8x8");
}

}  // namespace
}  // namespace ptxkit::test
