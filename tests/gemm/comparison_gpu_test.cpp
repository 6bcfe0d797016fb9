// Both backends under the comparison's checks, and the checks under kernels that are wrong.
#include <algorithm>

#include "gemm_fixture.h"

#include "ptxkit/buffer.h"
#include "ptxkit/gemm_comparison.h"
#include "random_problem.h"
#include "support/try.h"
#include "testing/expect_text.h"
#include "testing/results.h"

namespace ptxkit::test {
namespace {

using enum DataType;

GemmRun runOf(const Gemm& gemm) {
  return [gemm](const GemmArguments& arguments, const Stream& stream) {
    return gemm.run(arguments, stream);
  };
}

class Comparison : public GemmGpuTest {
 protected:
  static GemmComparison checkOnly() {
    return GemmComparison().jit(false).cublasLt(false).timed(false);
  }

  /// Each problem has `contender` in the report, and no kernel is wrong.
  void expectAllRight(GemmComparison comparison, const std::vector<GemmProblem>& problems,
                      std::string_view contender) const {
    for (const GemmProblem& problem : problems) comparison.add(problem, nameOf(problem));
    const GemmReport report = comparison.alpha(-0.75F).run(device(), compiler).value();
    for (const std::string& failure : report.failures()) ADD_FAILURE() << failure;
    std::vector<std::string> covered;
    for (const GemmMeasurement& measurement : report.measurements()) {
      if (measurement.contender() == contender) covered.push_back(measurement.problem());
    }
    for (const GemmProblem& problem : problems) {
      EXPECT_GT(std::ranges::count(covered, nameOf(problem)), 0) << "left out: " << nameOf(problem);
    }
  }

  /// What the comparison finds wrong with a contender that runs `instead` through `twist`.
  using Twist = std::function<Result<void>(const Gemm&, const GemmArguments&, const Stream&)>;
  std::string failureOf(const GemmProblem& problem, const GemmProblem& instead,
                        const Twist& twist = &Gemm::run) const {
    const Gemm gemm = create(instead, GemmBackend::CublasLt).value();

    const GemmReport report =
        checkOnly()
            .timed(true)
            .add(problem)
            .contender("suspect",
                       [&](const GemmProblem&) { return GemmRun(std::bind_front(twist, gemm)); })
            .run(device(), compiler)
            .value();
    const GemmMeasurement suspect = report.measurements().at(0);
    EXPECT_EQ(suspect.microseconds().has_value(), suspect.failure().empty());
    return suspect.failure();
  }
};

TEST_F(Comparison, EveryCublasLtCandidateIsRightInEveryTypeAndLayout) {
  std::vector<GemmProblem> problems;
  for (const DataType type : {F16, Bf16, Tf32, F32}) {
    for (const int transposes : {0, 1, 2, 3}) {
      const auto of = [&](int m, int n, int k) {
        return GemmProblem(m, n, k, type)
            .transposedA(transposes / 2 == 1)
            .transposedB(transposes % 2 == 1);
      };
      problems.push_back(of(136, 200, 328).leadingDimensions(400, 352, 208));
      problems.push_back(of(37, 1, 101).alignment(1).output(F32));
      problems.push_back(of(33, 65, 17).alignment(4).batch(3, 600, 0, 2200));
    }
    problems.emplace_back(16, 32, 20000, type);
  }
  problems.push_back(GemmProblem(64, 64, 64, F16).output(Bf16));
  for (const DataType output : {Bf16, F16, F32}) {
    if (!hasFp8()) break;
    problems.push_back(GemmProblem(7, 208, 4112, F8E4M3).output(output).scaled(true));
    problems.push_back(GemmProblem(144, 48, 32, F8E4M3).output(output).batch(2, 4608, 1536, 6912));
  }
  expectAllRight(checkOnly().cublasLt(true), problems, "cublaslt");
}

TEST_F(Comparison, EveryCublasLtCandidateIsRightWithEveryEpilogue) {
  std::vector<GemmProblem> problems;
  for (const Activation activation : {Activation::None, Activation::Relu, Activation::Gelu,
                                      Activation::Silu, Activation::SwiGlu}) {
    const bool addend = activation != Activation::SwiGlu;
    const auto of = [&](DataType type, int n = 160) {
      return GemmProblem(72, n, 272, type).activation(activation);
    };
    problems.push_back(of(Bf16));
    problems.push_back(of(Bf16).bias(true).addend(addend).batch(2, 0, 43520, 11520));
    problems.push_back(of(F16, 154).bias(true).alignment(2));
    problems.push_back(of(F16).residual(true).bias(true));
    problems.push_back(of(Tf32).bias(true).scaled(true).addend(addend).residual(true));
    problems.push_back(of(Bf16, 154).customEpilogue(kCustomEpilogue).batch(2, 19584, 0, 12000));
    if (!hasFp8()) continue;
    problems.push_back(of(F8E4M3).scaled(true).bias(true).addend(addend));
    problems.push_back(of(F8E4M3).scaled(true).bias(true).output(F32));
  }
  expectAllRight(checkOnly().cublasLt(true), problems, "cublaslt");
}

TEST_F(Comparison, TwoHundredRandomProblemsAreRightThroughTheJit) {
  std::mt19937 random = problemGenerator();
  std::vector<GemmProblem> problems;
  while (problems.size() < 200) {
    const GemmProblem problem = randomProblem(random, 2200);
    if (hasFp8() || !isFp8(problem.input())) problems.push_back(problem);
  }
  const auto gemms = createAll(problems, GemmBackend::Jit);
  std::size_t next = 0;
  const GemmContender contender = [&](const GemmProblem&) -> Result<GemmRun> {
    PTXKIT_TRY_ASSIGN(const Gemm gemm, Result<Gemm>(*gemms.at(next++)));
    EXPECT_EQ(gemm.backend(), GemmBackend::Jit);
    return runOf(gemm);
  };
  expectAllRight(checkOnly().contender("Gemm", contender), problems, "Gemm");
}

TEST_F(Comparison, CatchesADroppedTileOfADeepK) {
  for (const DataType type : {Bf16, F8E4M3}) {
    if (isFp8(type) && !hasFp8()) continue;
    const GemmProblem problem(16, 16, 65536, type);
    EXPECT_EQ(failureOf(problem, problem), "");
    EXPECT_HAS(failureOf(problem,
                         GemmProblem(16, 16, 65536 - 16, type).leadingDimensions(65536, 65536, 0)),
               "on inputs of 1 and -1");
  }
}

TEST_F(Comparison, CatchesLesserArithmetic) {
  EXPECT_HAS(failureOf({64, 64, 512, F32}, {64, 64, 512, Tf32}), "on random inputs");
  const GemmProblem plain(64, 64, 512, Bf16);
  EXPECT_HAS(failureOf(GemmProblem(plain).activation(Activation::Gelu),
                       GemmProblem(plain).activation(Activation::Silu)),
             "elements are wrong");
  // Two halves of k, with the first one's sum rounded to bf16 on the way.
  const GemmProblem half = GemmProblem(64, 64, 256, Bf16).leadingDimensions(512, 512, 0);
  const Gemm rest = create(GemmProblem(half).addend(true), GemmBackend::CublasLt).value();
  const Twist inHalves = [&](const Gemm& first, const GemmArguments& given, const Stream& stream) {
    first.run(given, stream).value();
    return rest.run(GemmArguments(static_cast<const char*>(given.a()) + 512,
                                  static_cast<const char*>(given.b()) + 512, given.d())
                        .addend(given.d(), 1),
                    stream);
  };
  EXPECT_HAS(failureOf(plain, half, inHalves), "on random inputs");
}

TEST_F(Comparison, SaysWhereAKernelMissedOrStrayed) {
  const GemmProblem problem = GemmProblem(40, 48, 64, Bf16).leadingDimensions(0, 0, 56);
  const auto sized = [](int m, int n) {
    return GemmProblem(m, n, 64, Bf16).leadingDimensions(0, 0, 56);
  };
  EXPECT_HAS(
      failureOf(problem, sized(39, 48)),
      "48 of 1920 elements are wrong (48 never written), within rows 39..39 and columns 0..47");
  EXPECT_HAS(failureOf(problem, sized(41, 48)), "outside D, the first at row 40, column 0");
  EXPECT_HAS(failureOf(problem, sized(40, 49)), "outside D, the first at row 0, column 48");
  const Twist scribbles = [](const Gemm& gemm, const GemmArguments& given, const Stream& stream) {
    gemm.run(given, stream).value();
    return gemm.run(GemmArguments(given.a(), given.a(), const_cast<void*>(given.b())), stream);
  };
  EXPECT_HAS(failureOf(problem, problem, scribbles), "it wrote to its inputs");
}

TEST_F(Comparison, CatchesWorkThatTimingWouldNotSee) {
  const GemmProblem problem(64, 64, 64, Bf16);
  const Stream other = Stream::create(device()).value();
  const Twist elsewhere = [&](const Gemm& gemm, const GemmArguments& given, const Stream&) {
    return gemm.run(given, other);
  };
  EXPECT_HAS(failureOf(problem, problem, elsewhere),
             "from a graph: 4096 of 4096 elements are wrong");
  int calls = 0;
  const Twist throws = [&](const Gemm& gemm, const GemmArguments& given, const Stream& stream) {
    if (++calls == 2) throw std::runtime_error("out of luck");
    return gemm.run(given, stream);
  };
  EXPECT_HAS(failureOf(problem, problem, throws),
             "it did not run: the contender threw: out of luck");
}

TEST_F(Comparison, CatchesAKernelThatNeedsFreshScratchMemory) {
  const GemmProblem problem(64, 64, 64, Bf16);
  // Zeros for the direct run and for the graph, as a pool of workspaces gives them.
  constexpr std::size_t kBytes = std::size_t{64} * 64 * 2;
  const Buffer scratch = Buffer::allocate(device(), 2 * kBytes).value();
  scratch.fill(0).value();
  device().synchronize().value();
  std::size_t calls = 0;
  const Twist dirties = [&](const Gemm& gemm, const GemmArguments& given, const Stream& stream) {
    char* const mine = static_cast<char*>(scratch.data()) + calls++ % 2 * kBytes;
    gemm.run(GemmArguments(given).addend(mine, 1), stream).value();
    return gemm.run(GemmArguments(given.a(), given.b(), mine).addend(mine, 1), stream);
  };
  EXPECT_HAS(failureOf(problem, GemmProblem(problem).addend(true), dirties), "from a graph");
}

TEST_F(Comparison, CatchesAKernelThatIsWrongOnlyAsItIsTimed) {
  const GemmProblem problem(256, 256, 256, Bf16);
  constexpr int kVerifiedCalls = 2;
  int calls = 0;
  // As with tensor maps that are made once, it stays on one copy of the operands, and so in L2.
  std::optional<GemmArguments> kept;
  const Twist staysPut = [&](const Gemm& gemm, const GemmArguments& given, const Stream& stream) {
    if (++calls <= kVerifiedCalls + 1) kept = given;
    return gemm.run(*kept, stream);
  };
  const std::string failure = failureOf(problem, problem, staysPut);
  EXPECT_HAS(failure, "as it was timed, on copy 2 of");
  EXPECT_HAS(failure, "65536 of 65536 elements are wrong (65536 never written)");

  calls = 0;
  const Twist tires = [&](const Gemm& gemm, const GemmArguments& given, const Stream& stream) {
    return gemm.run(GemmArguments(given).alpha(++calls <= kVerifiedCalls ? 1 : 2), stream);
  };
  EXPECT_HAS(failureOf(problem, problem, tires), "as it was timed, on copy 1 of");
}

TEST_F(Comparison, TimesEveryoneAndGoesOnPastAWrongKernel) {
  std::string shown;
  const GemmContender idle = [](const GemmProblem&) -> Result<GemmRun> {
    return GemmRun([](const GemmArguments&, const Stream&) { return Result<void>(); });
  };
  const GemmReport report = GemmComparison()
                                .add({512, 512, 512, Bf16}, "cube", "small")
                                .add(GemmProblem(8, 1024, 1024, F16).activation(Activation::SwiGlu))
                                .contender("idle", idle)
                                .tune(true)
                                .candidates(3)
                                .samples(7)
                                .onText([&](std::string_view text) { shown += text; })
                                .run(device(), compiler)
                                .value();
  std::vector<std::string> timed;
  for (const GemmMeasurement& measurement : report.measurements()) {
    if (measurement.problem() == "cube" && measurement.speedup() > 0)
      timed.push_back(measurement.contender());
  }
  EXPECT_EQ(join(timed, " "), "cublaslt cublaslt-first control jit jit-model");
  EXPECT_EQ(report.failures().size(), 2);
  EXPECT_HAS(shown, "cuBLASLt plus a separate epilogue kernel");
  EXPECT_EQ(shown, report.toText());
  EXPECT_EQ(GemmReport::fromJson(report.toJson()).value().toJson(), report.toJson());
}

TEST_F(Comparison, ShowsAClockThatTheGpuCanRunAt) {
  if (device().target().sm() != 90) GTEST_SKIP() << "other GPUs may boost past their stated clock";
  const std::string json = GemmComparison()
                               .jit(false)
                               .add({2048, 2048, 2048, Bf16})
                               .run(device(), compiler)
                               .value()
                               .toJson();
  const auto numberAfter = [&](std::string_view key) {
    return std::stod(json.substr(json.find(key) + key.size()));
  };
  const double share = numberAfter(R"("clock_mhz":)") / numberAfter(R"("max_clock_mhz":)");
  EXPECT_GT(share, 0.3);
  EXPECT_LT(share, 1.02);
}

TEST_F(Comparison, RefusesWhatCannotRun) {
  const auto run = [&](const GemmProblem& problem) {
    return GemmComparison().jit(false).add(problem).run(device(), compiler);
  };
  EXPECT_TRUE(failedWith(run({1 << 20, 1 << 20, 64, Bf16}), ErrorCode::OutOfMemory, {"GiB"}));
  EXPECT_TRUE(failedWith(run({64, 64, 63, F8E4M3}), ErrorCode::Unsupported,
                         {"has no algorithm", "16 bytes"}));
}

}  // namespace
}  // namespace ptxkit::test
