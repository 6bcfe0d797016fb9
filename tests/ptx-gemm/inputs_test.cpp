#include <gtest/gtest.h>

#include <cstring>

#include "object/cubin.h"
#include "ptx-gemm/problem_options.h"
#include "ptx-gemm/user_kernel.h"
#include "support/files.h"
#include "support/text.h"
#include "testing/places.h"
#include "testing/results.h"

namespace ptxkit::tool {
namespace {

using namespace std::string_literals;
using test::failedWith;

constexpr ErrorCode kInvalid = ErrorCode::InvalidArgument;

std::string listed(const std::vector<Shape>& shapes) {
  std::string text;
  for (const Shape& s : shapes)
    text += strFormat("{}/{} {} {} {}|", s.group, s.name, s.m, s.n, s.k);
  return text;
}

std::string read(const std::string& text) {
  const Result<ShapeList> list = parseShapes(text, "s.csv");
  return list ? listed(list->shapes) : list.error().message();
}

TEST(Shapes, OfGroupsListEachExpertsRows) {
  for (const char* text : {"name,n,k,rows_of_each_expert\nup,8,16,12 0 1007\n",
                           "Name;Rows of each expert;N;K\r\nup; 12  0 1007 ;8;16\r\n",
                           "name,n,k,rows_of_each_expert\nup,8,16,\"[12, 0, 1007]\"\n"}) {
    const std::vector<Shape> shapes = parseGroupedShapes(text, "g.csv").value().shapes;
    EXPECT_EQ(listed(shapes), "/up 1019 8 16|") << text;
    EXPECT_EQ(shapes.at(0).groupRows, std::vector({12, 0, 1007}));
    const GemmProblem masked = makeProblem(shapes[0], {.scaling = "block", .masked = true}).value();
    EXPECT_EQ(std::vector({masked.m(), masked.expectedGroupRows()}), std::vector({3072L, 340L}));
    EXPECT_EQ(masked.input(), DataType::F8E4M3);
  }
  for (const auto& [cell, phrase] : {std::pair("0 0", "no expert has a row"),
                                     {"3 -1", "expert 2's count of rows is -1"},
                                     {"\"12,100\"", "one count of rows or several"}}) {
    EXPECT_TRUE(failedWith(parseGroupedShapes("n,k,rows_of_each_expert\n8,8,"s + cell, "g.csv"),
                           kInvalid, {"line 2", phrase}));
  }
  EXPECT_TRUE(failedWith(parseGroupedShapes("m,n,k\n1,2,3", "g.csv"), kInvalid, {"rows_of_each"}));
}

TEST(Shapes, ReadTheSameHoweverTheyWereSaved) {
  const std::string plain = "class,name,m,n,k\nbig,up,4096,2,3\n";
  std::string utf16 = "\xFF\xFE";
  for (const char c : plain) utf16 += {c == ',' ? '\t' : c, '\0'};
  for (
      const std::string& text : {
          plain,
          utf16,
          "\xEF\xBB\xBFK;Name;N;CLASS;M\r\n3;up;2;big;4096\r\n"s,
          "class,name,m,n,k\rbig,up,4096,2,3"s,
          "sep=;\nShapes, \"final\";;;;\n;;;;\nclass;name;m;n;k;\n;;;;\n\nbig;up;4.096;2,0;3;\n"s,
          "\"class\", \"name\", \"m\", \"n\", \"k\"\n\"big\", up , \"4,096.00\", 2.0, '3\n"s,
          "# mine\nclass name   m n k\n# it's \"big\nbig\tup 4.096E+03 +2 3\n"s,
          "| class | name | m | n | k |\n|---|---|--:|--:|--:|\n| big | up | 4\u00A0096 | 2 | 3 |\n"s,
          ",class,name,m,n,k,why\n0,big,up,4096,2,3,\"two\nlines\"\n,class,name,m,n,k,why\n"s,
      }) {
    EXPECT_EQ(read(text), "big/up 4096 2 3|") << text;
  }
}

TEST(Shapes, KeepTheirNames) {
  EXPECT_EQ(read("name,m,n,k\n\"a,\"\"b\"\"\",1,2,3\ncaf\xE9,1,2,3\n,1,2,3\n"),
            "/a,\"b\" 1 2 3|/caf\u00E9 1 2 3|/1x2x3 1 2 3|");
  const ShapeList list = parseShapes("m,n,k,dtype,batch\n1,2,3,f16,8\n", "").value();
  EXPECT_EQ(list.ignoredColumns, std::vector<std::string>{"dtype"});
  EXPECT_EQ(list.shapes[0].batch, 8);
}

TEST(Shapes, LeaveOutTotalsAndMergeClassesThatDifferInCase) {
  EXPECT_EQ(read("```csv\nclass,m,n,k\nBig,1,2,3\nBIG,1,2,4\nTotal,2,4,7\n```\n"),
            "Big/1x2x3 1 2 3|Big/1x2x4 1 2 4|");
  EXPECT_EQ(read("name,m,n,k\na,1,1,1\nb,1,1,1\nsum,9,9,9"), "/a 1 1 1|/b 1 1 1|/sum 9 9 9|");
  const char* const groups = "name,n,k,rows_of_each_expert\na,1,2,3 4\nb,1,2,5\nTotal,2,4,\n";
  EXPECT_EQ(listed(parseGroupedShapes(groups, "g.csv").value().shapes), "/a 7 1 2|/b 5 1 2|");
}

TEST(Shapes, AMistakeIsNamedWithItsLine) {
  const std::pair<const char*, const char*> cases[] = {
      {"m,n,k\n1,2,3\n\n0,2,3", "s.csv, line 4: m is 0"},
      {"m,n,k\n1,-2,3", "line 2: n is -2"},
      {"m,n,k\n1,2,2147483648", "line 2: k is 2147483648"},
      {"m,n,k\n1,2,1e30", "line 2: k is 1e30"},
      {"m,n,k\n1,2,nan", "no whole number"},
      {"m,n,k\n1,2.5,3", "n is '2.5', which is no whole number"},
      {"m;n;k\n1.000;2;3", "may mean 1 or 1000"},
      {"m,n,k\n1,2", "line 2: k is empty"},
      {"m,n,k\n4,096,2,3", "4 fields, but the header has 3"},
      {"name,m,n,k\n\"a\nb\",1,2,3\n\"c,1,2,3\n", "line 4: a quote is never closed"},
      {"m,n,k,M\n1,2,3,4", "line 1: two columns give the m"},
      {"title\nm,n,k\n", "line 2: no shape follows"},
      {"1,2,3\n", "no line that names the columns"},
      {"", "no line that names the columns"},
      {"PK\x03\x04", "workbook"},
  };
  for (const auto& [text, phrase] : cases) {
    EXPECT_TRUE(failedWith(parseShapes(text, "s.csv"), kInvalid, {phrase})) << text;
  }
}

TEST(Shapes, AreTypedOrSelected) {
  EXPECT_EQ(listed({parseShape("1X20x300").value()}), "/1x20x300 1 20 300|");
  EXPECT_TRUE(failedWith(parseShape("4x4"), kInvalid, {"MxNxK"}));
  EXPECT_TRUE(failedWith(parseShape("4x0x4"), kInvalid, {"n is 0"}));
  const std::vector<Shape> shapes{
      {"a", "one", 1, 1, 1}, {"b", "Two", 2, 2, 2}, {"c", "three", 3, 3, 3}};
  EXPECT_EQ(listed(selectShapes(shapes, {"C"}, {"two"}).value()), "b/Two 2 2 2|c/three 3 3 3|");
  EXPECT_TRUE(failedWith(selectShapes(shapes, {"d"}, {}), ErrorCode::NotFound, {"'d'", "a, b, c"}));
}

TEST(Shapes, TheProjectsOwnListReads) {
  const std::string text = readFile(test::sourcePath("bench/gemm/shapes.csv")).value();
  EXPECT_EQ(parseShapes(text, "").value().shapes.size(), std::ranges::count(text, '\n') - 1);
}

TEST(Expressions, FollowC) {
  const Variables sizes{{"m", 100}, {"n", 7}};
  const std::pair<const char*, std::int64_t> cases[] = {
      {"2 + 3 * 4", 14},  {"(2+3)*4", 20},          {"m - n - 1", 92},
      {"m / n / 2", 7},   {"-M % 7", -2},           {"cdiv(m, 64)", 2},
      {"cdiv(m, 50)", 2}, {"roundup(n, 8)", 8},     {"min(m, max(n, 9))", 9},
      {"m <= 100", 1},    {"m < 100 || n != 7", 0}, {"m % 4 == 0 && n > 1", 1}};
  for (const auto& [text, value] : cases) EXPECT_EQ(evaluate(text, sizes).value(), value) << text;
  EXPECT_EQ(splitList(" cdiv(m, 2) , n"), (std::vector<std::string>{"cdiv(m, 2)", "n"}));
}

TEST(Expressions, SayWhatIsWrong) {
  const std::pair<std::string, const char*> cases[] = {
      {"", "a number or a name is missing at the end"},
      {"m m", "an operator is missing before 'm'"},
      {"(m", "')' is missing"},
      {"cdiv(m)", "',' is missing"},
      {"rows", "'rows' is not known"},
      {"1 / (m - m)", "divisor is 0"},
      {"m * 9223372036854775807", "64 bits"},
      {std::string(100000, '('), "too deep"},
  };
  for (const auto& [text, phrase] : cases) {
    EXPECT_TRUE(failedWith(evaluate(text, {{"m", 2}}), kInvalid, {phrase}));
  }
}

TEST(ProblemOptions, MakeTheProblem) {
  const Shape shape{.m = 5, .n = 6, .k = 7};
  const GemmProblem p = makeProblem(shape, {.inputType = "FP8",
                                            .epilogue = "bias+SwiGLU",
                                            .transposedA = true,
                                            .ldb = "roundup(k, 16)",
                                            .batch = 2})
                            .value();
  EXPECT_TRUE(p.scaled() && p.bias() && p.activation() == Activation::SwiGlu);
  EXPECT_EQ(std::vector({p.lda(), p.ldb(), p.ldd(), p.strideA(), p.strideB(), p.strideD()}),
            (std::vector<std::int64_t>{5, 16, 3, 35, 96, 15}));
  EXPECT_TRUE(failedWith(makeProblem(shape, {.inputType = "int4"}), kInvalid, {"'int4'"}));
  EXPECT_TRUE(failedWith(makeProblem(shape, {.epilogue = "relu+gelu"}), kInvalid, {"'gelu'"}));
  EXPECT_TRUE(failedWith(makeProblem(shape, {.lda = "0"}), kInvalid, {"rows of 7"}));
}

class UserKernels : public testing::Test {
 protected:
  static std::string example(const std::string& name) {
    return test::sourcePath("examples/gemm-kernels/" + name);
  }
  Result<Artifact> compile(const UserKernel& kernel) const {
    return kernel.compile(compiler, Target(80), sizes);
  }

  const Compiler compiler = Compiler::create().value();
  const Variables sizes =
      variablesOf(GemmProblem(30, 20, 16, DataType::Bf16).leadingDimensions(16, 16, 20), 4);
};

TEST_F(UserKernels, TheExamplesCompileAndBindAsTheirCommentsSay) {
  for (const char* name : {"naive.ll", "tensor_cores.cu"}) {
    const UserKernel kernel = UserKernel::read(example(name), {}).value();
    const KernelInfo entry = kernel.entryOf(compile(kernel).value()).value();
    int a = 0, b = 0, d = 0;
    const std::vector<KernelArgument> arguments =
        BoundLaunch::bind(kernel.settings(), sizes, entry).value().arguments({&a, &b, &d});
    ASSERT_EQ(arguments.size(), entry.parameterCount());
    EXPECT_EQ(*static_cast<int* const*>(arguments[2].data()), &d);
    EXPECT_EQ(arguments[4].size(), 4);
    EXPECT_EQ(std::memcmp(arguments[4].data(), "\x14\0\0", 4), 0);
  }
}

TEST_F(UserKernels, OptionsGoBeforeTheFileAndMistakesAreNamed) {
  const UserKernel plain = UserKernel::read(example("naive.ll"), {}).value();
  const KernelInfo entry = plain.entryOf(compile(plain).value()).value();
  const std::pair<LaunchSettings, const char*> cases[] = {
      {{{"grid", "m / 64"}}, "'m / 64' is 0"},
      {{{"block", "1,1,1,1"}}, "4 dimensions"},
      {{{"shared", "-1"}}, "shared is -1"},
      {{{"args", "a, b, d"}}, "9 parameters"},
      {{{"args", "a,b,d,d,n,k,lda,ldb,ldd"}}, "'d' takes 8 bytes, but its parameter has 4"},
      {{{"args", "a,b,d,m*99999*99999,n,k,lda,ldb,ldd"}}, "takes 8 bytes"},
  };
  for (const auto& [given, phrase] : cases) {
    const UserKernel kernel = UserKernel::read(example("naive.ll"), given).value();
    EXPECT_TRUE(failedWith(BoundLaunch::bind(kernel.settings(), sizes, entry), kInvalid, {phrase}));
  }
  const test::ScratchFolder folder;
  EXPECT_TRUE(failedWith(UserKernel::read(folder.write("a.cu", "\n// ptx-gemm: gird = 1"), {}),
                         kInvalid, {"line 2", "'gird'"}));
  EXPECT_TRUE(failedWith(UserKernel::read(folder.write("b.cu", "/* ptx-gemm: grid = 1 */"), {}),
                         kInvalid, {"--block"}));
}

TEST_F(UserKernels, ACubinShowsTheKernelsAndParametersThatItsCompileDid) {
  const Artifact compiled = compiler
                                .compile(Source::cuda(R"(
    struct Odd { char bytes[21]; };
    __device__ __noinline__ float helper(float x) { return 2 * x; }
    __global__ void first(float* p, char c, Odd odd, double x) { *p = helper(c + odd.bytes[3] + x); }
    extern "C" __global__ void second() {})"),
                                         CompileOptions(Target(80)))
                                .value();
  const Artifact reread = object::readCubin(compiled.cubin(), Target(80), "k.cubin").value();
  ASSERT_EQ(reread.kernels().size(), 2);
  for (const KernelInfo& kernel : compiled.kernels()) {
    const KernelInfo same = reread.kernel(kernel.symbol()).value();
    ASSERT_EQ(same.parameterCount(), kernel.parameterCount());
    for (std::size_t i = 0; i < kernel.parameterCount(); ++i) {
      EXPECT_EQ(same.parameterSize(i), kernel.parameterSize(i));
      EXPECT_EQ(same.parameterOffset(i), kernel.parameterOffset(i));
    }
  }
  for (std::size_t size = 0; size < compiled.cubin().size(); size += 37) {
    EXPECT_TRUE(
        failedWith(object::readCubin(compiled.cubin().substr(0, size), Target(80), "k.cubin"),
                   ErrorCode::InvalidSource, {"not a whole cubin"}));
  }
}

}  // namespace
}  // namespace ptxkit::tool
