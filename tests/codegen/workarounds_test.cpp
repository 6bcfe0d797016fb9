// Each workaround hides its defect, and LLVM still has that defect.
#include <algorithm>

#include "fixture.h"
#include "support/subprocess.h"
#include "support/text.h"
#include "testing/places.h"
#include "workaround_case.h"

namespace ptxkit::test {
namespace {

// With PTX that is too old for it, a target would give way to an older one.
Version ptxFor(Target target) { return target.sm() >= 100 ? Version{8, 8} : newestPtx(); }

class Hidden : public testing::TestWithParam<WorkaroundCase> {};

TEST_P(Hidden, WithTheWorkaround) {
  codegen::Request request = requestFor(GetParam().ir);
  request.target = GetParam().target();
  request.maxPtx = ptxFor(request.target);
  const codegen::Output output = codegen::generate(request).value();
  EXPECT_TRUE(assembles(output.code, request.target));
  EXPECT_TRUE(GetParam().holdsFor(output.code, join(output.warnings, "\n")));

  request.optimizationLevel = 0;
  EXPECT_TRUE(assembles(codegen::generate(request).value().code, request.target));
}

INSTANTIATE_TEST_SUITE_P(Defects, Hidden, testing::ValuesIn(workaroundCases()), nameOfCase);

class Shown : public testing::TestWithParam<WorkaroundCase> {};

// In a process of its own, since LLVM may crash or never finish.
TEST_P(Shown, WithoutTheWorkaround) {
  const WorkaroundCase& defect = GetParam();
  const Result<CommandOutcome> outcome = runCommand(
      {.arguments = {buildPath("bin/emit-ptx"), defect.path, "--arch", defect.target().toString(),
                     "--ptx", ptxFor(defect.target()).toString(), "--without", defect.workaround,
                     "-O" + (defect.has("LEVEL") ? defect.values("LEVEL").front() : "3")},
       .timeout = std::chrono::seconds(5)});
  if (!outcome) {
    EXPECT_EQ(outcome.error().code(), ErrorCode::LimitExceeded) << outcome.error().toString();
    return;
  }
  if (outcome->signal != 0 || outcome->exitStatus == 1) return;
  ASSERT_EQ(outcome->exitStatus, 0) << outcome->errors;
  EXPECT_FALSE(assembles(outcome->output, defect.target()) &&
               defect.holdsFor(outcome->output, outcome->errors))
      << "LLVM has mended this. Keep the workaround only for the releases that need it.";
}

INSTANTIATE_TEST_SUITE_P(Defects, Shown, testing::ValuesIn(workaroundCases("", "ONLY-IN-HOST")),
                         nameOfCase);

TEST(Workarounds, EachHasACaseThatShowsItsDefect) {
  const std::vector<WorkaroundCase> cases = workaroundCases("", "ONLY-IN-HOST");
  for (const std::string& name : codegen::workaroundNames()) {
    EXPECT_NE(std::ranges::count(cases, name, &WorkaroundCase::workaround), 0) << name;
  }
}

TEST(Workarounds, AnInsertionIntoAPairStaysInRegistersAfterAModuleWithOddVectors) {
  const auto ptxWithLanes = [](int lanes) {
    const std::string ir = strFormat(R"(
      define ptx_kernel void @k(ptr %p, half %x) {{
        %old = load volatile <{0} x half>, ptr %p
        %new = insertelement <{0} x half> %old, half %x, i32 0
        store volatile <{0} x half> %new, ptr %p
        ret void
      }})",
                                     lanes);
    codegen::Request request = requestFor(ir);
    request.target = Target::parse("sm_100").value();
    request.maxPtx = ptxFor(request.target);
    return codegen::generate(request).value().code;
  };
  EXPECT_TRUE(contains(ptxWithLanes(3), ".entry k"));
  EXPECT_FALSE(contains(ptxWithLanes(2), ".local"));
}

TEST(Workarounds, TheBitsOfAQuadCanBeComparedWithZero) {
  const codegen::Request request = requestFor(R"(
    define ptx_kernel void @k(ptr %p, fp128 %x) {
      %bits = bitcast fp128 %x to i128
      %isZero = icmp eq i128 %bits, 0
      store i1 %isZero, ptr %p
      ret void
    })");
  EXPECT_TRUE(assembles(codegen::generate(request).value().code, request.target));
}

TEST(Workarounds, TheLesserMagnitudeStaysAMinimum) {
  codegen::Request request = requestFor(R"(
    define ptx_kernel void @k(ptr %p, half %x) {
      %least = call half @llvm.nvvm.fmin.xorsign.abs.f16(half %x, half 1.0)
      store half %least, ptr %p
      ret void
    })");
  request.target = Target(90);
  const std::string ptx = codegen::generate(request).value().code;
  EXPECT_TRUE(contains(ptx, "min.xorsign.abs.f16")) << ptx;
  EXPECT_FALSE(contains(ptx, "max.")) << ptx;
}

TEST(Workarounds, EachIsInTheManual) {
  const std::string page = readFile(sourcePath("docs/llvm-defects.md")).value();
  for (const std::string& name : codegen::workaroundNames()) {
    EXPECT_TRUE(contains(page, "`" + name + "`")) << name;
  }
}

}  // namespace
}  // namespace ptxkit::test
