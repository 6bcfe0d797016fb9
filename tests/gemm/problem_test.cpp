#include "gemm/problem.h"

#include <gtest/gtest.h>

#include <cmath>

#include "gemm/tune/harness/verify.h"
#include "testing/results.h"

namespace ptxkit::gemm {
namespace {

using test::failedWith;
using test::succeeded;

GemmProblem small() { return {4, 6, 8, DataType::Bf16}; }

TEST(Problem, FillsInWhatWasLeftOut) {
  const Problem problem = resolve(GemmProblem(4, 6, 8, DataType::F8E4M3)
                                      .transposedB(true)
                                      .activation(Activation::SwiGlu)
                                      .alignment(4096)
                                      .batch(1, 7, 7, 7))
                              .value();
  EXPECT_EQ(std::vector({problem.lda, problem.ldb, problem.ldd, problem.strideD}),
            (std::vector<std::int64_t>{8, 6, 3, 0}));
  EXPECT_EQ(problem.alignment, 256);
  EXPECT_EQ(describe(problem), "4x6x8 e4m3 to bf16, swiglu, B transposed");
  EXPECT_EQ(GemmProblem(1, 1, 1, DataType::Tf32).output(), DataType::F32);
}

TEST(Problem, RefusesWhatCannotBeComputed) {
  constexpr std::int64_t kHuge = std::int64_t{1} << 31;
  const struct {
    GemmProblem problem;
    ErrorCode code;
    const char* phrase;
  } cases[] = {
      {{0, 1, 1, DataType::F16}, ErrorCode::InvalidArgument, "m is 0"},
      {{1, 1, -3, DataType::F16}, ErrorCode::InvalidArgument, "k is -3"},
      {{1, kHuge, 1, DataType::F16}, ErrorCode::LimitExceeded, "n is 2147483648"},
      {{kHuge - 1, kHuge - 1, 1, DataType::F16}, ErrorCode::LimitExceeded, "D spans"},
      {{1, 1, 1, static_cast<DataType>(99)}, ErrorCode::InvalidArgument, "no DataType"},
      {small().output(DataType::F8E4M3), ErrorCode::Unsupported, "e4m3"},
      {small().leadingDimensions(7, 0, 0), ErrorCode::InvalidArgument,
       "A's leading dimension is 7"},
      {small().leadingDimensions(0, -8, 0), ErrorCode::InvalidArgument, "B's leading dimension"},
      {small().leadingDimensions(0, 0, INT64_MAX), ErrorCode::LimitExceeded, "D spans"},
      {small().batch(0, 0, 0, 0), ErrorCode::InvalidArgument, "batch count is 0"},
      {small().batch(2, -1, 0, 24), ErrorCode::InvalidArgument, "stride is -1"},
      {small().batch(2, 0, 0, 23), ErrorCode::InvalidArgument, "overlap"},
      {small().alignment(12), ErrorCode::InvalidArgument, "power of two"},
      {GemmProblem(4, 5, 8, DataType::F16).activation(Activation::SwiGlu),
       ErrorCode::InvalidArgument, "even n"},
      {small().activation(Activation::SwiGlu).addend(true), ErrorCode::InvalidArgument, "beta * C"},
      {small().scaling(Scaling::Block), ErrorCode::InvalidArgument, "need FP8 inputs, not bf16"},
      {small().scaling(static_cast<Scaling>(9)), ErrorCode::InvalidArgument, "no Scaling"},
      {small().scaling(Scaling::Row).batch(2, 0, 0, 24), ErrorCode::Unsupported, "masked groups"},
      {small().groups(-1), ErrorCode::InvalidArgument, "-1 groups"},
      {small().groups(2049), ErrorCode::LimitExceeded, "the limit is 2048"},
      {small().groups(2).transposedA(true), ErrorCode::Unsupported, "a transposed A"},
      {small().groups(3, GroupLayout::Masked), ErrorCode::InvalidArgument, "cannot share"},
  };
  for (const auto& c : cases) EXPECT_TRUE(failedWith(resolve(c.problem), c.code, {c.phrase}));
}

TEST(Problem, LaysBlockScalesOutAsCheckpointsAndCublasLtDo) {
  const auto given = GemmProblem(30, 257, 385, DataType::F8E4M3).scaling(Scaling::Block);
  const auto fields = [](const MatrixLayout& l) {
    return std::vector({l.batch, l.rows, l.columns, l.leading, l.span()});
  };
  using List = std::vector<std::int64_t>;
  const Problem dense = resolve(given).value();
  EXPECT_EQ(fields(layoutScaleA(dense)), (List{1, 4, 30, 32, 126}));
  EXPECT_EQ(fields(layoutScaleB(dense)), (List{1, 3, 4, 4, 12}));
  const Problem masked = resolve(GemmProblem(given).groups(3, GroupLayout::Masked)).value();
  EXPECT_EQ(fields(layoutScaleA(masked)), (List{3, 4, 10, 12, 142}));
  EXPECT_EQ(fields(layoutScaleB(masked)), (List{3, 3, 4, 4, 36}));
  EXPECT_EQ(layoutB(masked).stride, 257 * 385);
  EXPECT_EQ(describe(masked), "30x257x385 e4m3 to bf16, block-scaled, 3 masked groups");
}

TEST(Problem, ChecksARunsScalesAndGroups) {
  const Problem problem = resolve(GemmProblem(30, 257, 385, DataType::F8E4M3)
                                      .scaling(Scaling::Block)
                                      .groups(3, GroupLayout::Masked)
                                      .dynamicM(true))
                              .value();
  alignas(16) char memory[16];
  const auto right =
      GemmArguments(memory, memory, memory).m(27).scales(memory, memory).groupRows(memory);
  EXPECT_TRUE(succeeded(checkArguments(problem, GemmArguments(right).scalePitches(9, 4).state())));
  const std::pair<GemmArguments, const char*> wrong[] = {
      {GemmArguments(right).m(28), "3 masked groups cannot share"},
      {GemmArguments(right).scalePitches(8, 0), "pitch of A's scales is 8, but their rows hold 9"},
      {GemmArguments(right).scalePitches(0, 3), "pitch of B's scales is 3, but their rows hold 4"},
      {GemmArguments(right).groupRows(nullptr), "needs a list of the groups' rows"},
      {GemmArguments(right).groupRows(memory + 2), "not aligned to 4"}};
  for (const auto& [arguments, phrase] : wrong) {
    EXPECT_TRUE(failedWith(checkArguments(problem, arguments.state()), ErrorCode::InvalidArgument,
                           {phrase}));
  }
}

TEST(Problem, LetsTheMatricesOfABatchLieSideBySide) {
  EXPECT_TRUE(succeeded(resolve(small().leadingDimensions(0, 0, 18).batch(3, 0, 0, 6))));
  EXPECT_FALSE(resolve(small().leadingDimensions(0, 0, 17).batch(3, 0, 0, 6)));
}

TEST(Arguments, MustMatchTheProblem) {
  alignas(16) char memory[32] = {};
  const Problem plain = resolve(small()).value();
  const Problem biased = resolve(small().bias(true)).value();
  const auto given = [&] { return GemmArguments(memory, memory, memory); };
  EXPECT_TRUE(succeeded(checkArguments(biased, given().bias(memory + 16).state())));
  EXPECT_TRUE(failedWith(checkArguments(biased, given().state()), ErrorCode::InvalidArgument,
                         {"needs a bias"}));
  EXPECT_TRUE(failedWith(checkArguments(plain, given().residual(memory).state()),
                         ErrorCode::InvalidArgument, {"residual(true)"}));
  EXPECT_TRUE(failedWith(checkArguments(biased, given().bias(memory + 2).state()),
                         ErrorCode::InvalidArgument, {"not aligned to 16"}));
}

TEST(Traffic, CountsEachOperandOnceAndNoPadding) {
  const Problem problem =
      resolve(small().leadingDimensions(64, 64, 64).batch(2, 256, 0, 256).residual(true)).value();
  EXPECT_EQ(harness::trafficBytes(problem), 2 * (2 * 4 * 8 + 6 * 8 + 2 * 2 * 4 * 6));
}

TEST(Tolerance, StaysFarBelowADroppedTileOfK) {
  // Leaving out 64 of k random terms moves a sum by the root of 64 / k of its norm.
  for (const DataType type : {DataType::Bf16, DataType::Tf32, DataType::F8E4M3}) {
    EXPECT_LT(harness::accumulationError(type, 65536), std::sqrt(64.0 / 65536) / 3)
        << typeName(type);
  }
}

}  // namespace
}  // namespace ptxkit::gemm
