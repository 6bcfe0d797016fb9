// Reports: what is derived from samples, and the formats that hold them.
#include <gtest/gtest.h>

#include "gemm/tune/harness/operands.h"
#include "gemm_bench/report/formats.h"
#include "support/files.h"
#include "support/text.h"
#include "testing/expect_text.h"
#include "testing/places.h"
#include "testing/results.h"

namespace ptxkit::gemm::report {
namespace {

using test::failedWith;

std::string fixture(const std::string& name) {
  return readFile(test::sourcePath("tests/gemm/fixtures/" + name)).value();
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  return text.replace(text.find(from), from.size(), to);
}

/// cuBLASLt takes 100 us. The cost model's pick takes a tenth longer than the tuned kernel.
Row rowOf(std::string name, std::string group, std::int64_t k, double speedup, double control = 1) {
  const Problem problem = resolve(GemmProblem(1000, 1000, k, DataType::Bf16)).value();
  Row row{std::move(name), std::move(group), problem, harness::trafficBytes(problem)};
  for (const auto& [contender, time] : {std::pair(kBaseline, 100.0),
                                        {kControl, 100 / control},
                                        {kJit, 100 / speedup},
                                        {kJitModel, 110 / speedup}}) {
    row.measurements.push_back({std::string(contender), "kernel", "", std::vector(7, time)});
  }
  return row;
}

Report example() {
  return {.machine = {.gpu = "Some GPU", .copyGigabytesPerSecond = 3000},
          .method = {.jitCandidates = 4},
          .rows = {rowOf("win", "big", 1000, 2), rowOf("loss", "big", 1000, 0.5),
                   rowOf("noisy", "small", 8, 0.96, 1.05), rowOf("odd", "small", 9, 3)}};
}

GemmReport wrapped(const Report& report) { return GemmReport(std::make_shared<Report>(report)); }

TEST(Report, KeepsScalesAndGroupsAndCountsOnlyRoutedRows) {
  Problem problem = resolve(GemmProblem(384, 256, 128, DataType::F8E4M3)
                                .scaling(Scaling::Block)
                                .groups(3, GroupLayout::Masked)
                                .expectedGroupRows(4))
                        .value();
  problem.routing = {10, 0, 2};
  // Each row has its values, a scale and its results. Two of B's matrices are read.
  EXPECT_EQ(harness::trafficBytes(problem), 12 * (128 + 4 + 512) + 2 * (256 * 128 + 8));
  const Report stored{.rows = {{"experts", "", problem, 1}}};
  const Row read = readJson(writeJson(stored)).value().rows.at(0);
  EXPECT_EQ(describe(read.problem), "384x256x128 e4m3 to bf16, block-scaled, 3 masked groups");
  EXPECT_EQ(read.problem.expectedGroupRows, 4);
  EXPECT_EQ(read.operations(), 2.0 * 12 * 256 * 128);
  EXPECT_TRUE(failedWith(readJson(replaced(writeJson(stored), "     10,", "     200,")),
                         ErrorCode::Corrupt, {"the groups need 600 rows"}));
}

TEST(Summary, GivesMeansByGroupAndAlignmentAndListsLosses) {
  const Summary summary = summarize(example());
  std::vector<std::string> means;
  for (const Mean& mean : summary.means) {
    if (mean.contender != kJit) continue;
    means.push_back(
        strFormat("{} {} {:.3f} {:.2f}", mean.over, mean.rows, mean.geometricMean, mean.lowest));
  }
  EXPECT_EQ(join(means, "; "),
            "big 2 1.000 0.50; small 2 1.697 0.96; aligned rows 3 0.986 0.50; "
            "unaligned rows 1 3.000 3.00; all 4 1.303 0.50");
  ASSERT_EQ(summary.losses.size(), 1) << "4% is no loss where the control moved by 5%";
  EXPECT_EQ(summary.losses[0].row, "loss");
  EXPECT_NEAR(summary.modelOverTuned.value(), 1.1, 1e-9);
  EXPECT_NEAR(summary.controlSpread.value(), 0.05, 1e-9);
}

TEST(Summary, CountsNoWrongKernelAndHidesNone) {
  Report report = example();
  report.rows[0].measurements[2] = {"jit", "fast one", "D[0][0] is 1, not 2"};
  report.rows[0].candidates = {{"jit", "fast one", "D[0][0] is 1, not 2"}};
  const GemmReport shown = wrapped(report);
  EXPECT_EQ(shown.failures(), std::vector<std::string>{"win: jit (fast one): D[0][0] is 1, not 2"});
  EXPECT_FALSE(shown.measurements()[2].speedup());
  EXPECT_EQ(summarize(report).means.front().rows, 1);
  EXPECT_HAS(shown.toText(), "WRONG jit (fast one): D[0][0] is 1, not 2");
  EXPECT_HAS(shown.toHtml(), "<li>win: jit (fast one): D[0][0] is 1, not 2</li>");
}

TEST(Text, ShowsTimesRatesAndVerdicts) {
  EXPECT_HAS(
      wrapped(example()).toText(),
      "\nwin   1000x1000x1000    -       100.0      -   1.000  jit           50.0    40.0    120"
      "    2.000  2.000..2.000 faster   1.818 kernel\n");
}

TEST(Names, StayTextInEveryFormat) {
  const std::string name = "</title><img src=x onerror='a'>\"&\x1b[2J\xff";
  Report report = example();
  report.machine.gpu = report.date = report.rows[1].name = report.rows[1].group = name;
  report.rows[1].notes = {name};
  report.rows[1].measurements.push_back({name, name, "", std::vector(7, 200.0)});
  report.rows[1].candidates = {{name, name, name}};
  const std::string html = writeHtml(report);
  EXPECT_HAS(html, "&#60;/title&#62;&#60;img src=x onerror=&#39;a&#39;&#62;&#34;&#38;");
  EXPECT_FALSE(contains(html, "<img"));
  EXPECT_FALSE(contains(wrapped(report).toText(true), "\x1b"));
  EXPECT_EQ(readJson(writeJson(report)).value().rows[1].name, replaced(name, "\xff", "\uFFFD"));
}

TEST(Html, DrawsABarAndTwoDotsForEachShapeAndLoadsNothing) {
  const std::string html = writeHtml(example());
  const auto count = [&](std::string_view part) {
    int found = 0;
    for (std::size_t at = 0; (at = html.find(part, at)) != std::string::npos; ++at) ++found;
    return found;
  };
  EXPECT_EQ(count("<rect"), 4);
  EXPECT_EQ(count("<circle"), 8);
  for (const char* absent : {"<script", "src=", "href=", "url(", "\"nan", "\"inf", "\"-"}) {
    EXPECT_EQ(count(absent), 0) << absent;
  }
  EXPECT_FALSE(contains(writeHtml({}), "<svg"));
}

TEST(Json, RefusesWhatIsNoReport) {
  const std::string good = writeJson(example());
  EXPECT_EQ(writeJson(readJson("\xEF\xBB\xBF" + good).value()), good);
  EXPECT_TRUE(failedWith(readJson(replaced(good, R"("version": 1)", R"("version": 2)")),
                         ErrorCode::Incompatible, {"version 2"}));
  const std::pair<std::string, const char*> cases[] = {
      {"", "parse error"},
      {good.substr(0, good.size() / 2), "parse error"},
      {"[]", "format"},
      {std::string(100000, '['), "nested"},
      {replaced(good, R"("machine")", R"("engine")"), "machine"},
      {replaced(good, R"("bf16")", R"("bf17")"), "bf17"},
      {replaced(good, R"("m": 1000)", R"("m": -1)"), "m is -1"},
      {replaced(good, "100.0,", "0,"), "out of range"},
  };
  for (const auto& [text, phrase] : cases) {
    EXPECT_TRUE(failedWith(readJson(text), ErrorCode::Corrupt, {phrase}));
  }
}

TEST(Json, AStoredRunOfVersion1Opens) {
  const std::string stored = fixture("report-v1.json");
  const GemmReport report = GemmReport::fromJson(stored).value();
  const GemmMeasurement jit = report.measurements().at(3);
  EXPECT_EQ(jit.problem() + " " + jit.contender(), "square-768 jit");
  // The figures that were derived when it was written are derived again.
  EXPECT_HAS(stored, strFormat(R"("median": {},)", jit.microseconds().value()));
  EXPECT_HAS(stored, strFormat(R"("median": {},)", jit.speedup().value()));
  EXPECT_HAS(report.toText(), "NVIDIA H");
}

}  // namespace
}  // namespace ptxkit::gemm::report
