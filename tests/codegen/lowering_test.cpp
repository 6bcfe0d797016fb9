// Math, the floating-point policy, the C library and libNVVM's intrinsics, as far as PTX shows
// them.
#include <thread>

#include "codegen/passes/legalize.h"
#include "fixture.h"
#include "support/text.h"

namespace ptxkit::test {
namespace {

// The IR just before libdevice is linked.
std::string legalized(const std::string& ir) {
  std::string text;
  codegen::Request request = requestFor(ir);
  request.dump = [&](std::string_view stage, std::string_view dump) {
    if (stage == "legalize") text = dump;
  };
  assembledPtx(request);
  return text;
}

TEST(Math, EveryIntrinsicGoesToLibdeviceForEveryType) {
  for (const std::string type : {"half", "<2 x bfloat>", "float", "double"}) {
    std::string body = strFormat("%x = load {}, ptr %p\n", type);
    std::vector<std::string> expected;
    const auto add = [&](std::string_view name, std::string_view result, const std::string& more) {
      body += strFormat("%{0} = call {1} @llvm.{0}({2} %x{3})\nstore volatile {1} %{0}, ptr %p\n",
                        name, result, type, more);
      expected.push_back(strFormat("@__nv_{}{}(", name, type == "double" ? "" : "f"));
    };
    for (const auto name :
         split("sin cos tan asin acos atan sinh cosh tanh exp exp2 exp10 log log2 log10", ' '))
      add(name, type, "");
    for (const char* name : {"pow", "atan2"}) add(name, type, ", " + type + " %x");
    for (const char* name : {"sincos", "sincospi", "modf"})
      add(name, strFormat("{{{0}, {0}}}", type), "");
    add("powi", type, ", i32 5");
    add("llrint", type.starts_with('<') ? "<2 x i64>" : "i64", "");
    EXPECT_TRUE(shows(legalized(kernel(body)), expected)) << type;
  }
}

TEST(Math, OtherFormsBecomeWhatTheBackEndCanSelect) {
  const std::string vector = "%v = load <3 x float>, ptr %p\n";
  const std::string first = "\n%r = extractelement <3 x float> %w, i32 2";
  const std::string strictly = R"(, metadata !"fpexcept.strict"))";
  const std::pair<std::string, std::string> cases[] = {
      {"%r = frem float %x, %y", "@__nv_fmodf("},
      {"%r = call afn float @llvm.sin(float %x)", "@__nv_fast_sinf("},
      {"%r = call afn float @llvm.pow(float %x, float %y)", "@__nv_powf("},
      {"%r = call float @llvm.ldexp(float %x, i64 5000000000)", "@__nv_ldexpf("},
      {"%f = call {float, i32} @llvm.frexp(float %x)\n%r = extractvalue {float, i32} %f, 0",
       "@__nv_frexpf("},
      {R"(%r = call float @llvm.experimental.constrained.log(float %x, metadata !"round.dynamic")" +
           strictly,
       "@__nv_logf("},
      {R"(%r = call float @llvm.experimental.constrained.fdiv(float %x, float %y, metadata !"round.downward")" +
           strictly,
       "@__nv_fdiv_rd("},
      {vector +
           "%w = call <3 x float> @llvm.vp.frem(<3 x float> %v, <3 x float> %v, <3 x i1> splat (i1 "
           "1), i32 3)" +
           first,
       "@__nv_fmodf("},
      {vector + "%r = call float @llvm.vp.reduce.fmaximum(float %x, <3 x float> %v, <3 x i1> splat "
                "(i1 1), i32 2)",
       "@llvm.vector.reduce.fmaximum"},
      {vector + "%w = call <3 x float> @llvm.canonicalize(<3 x float> %v)" + first,
       "@llvm.canonicalize.f32"},
      {"%t = load <6 x float>, ptr %p\n%w = call <3 x float> @llvm.vector.partial.reduce.fadd(<3 x "
       "float> zeroinitializer, <6 x float> %t)" +
           first,
       "fadd <3 x float>"},
      {vector +
           "%w = call <3 x float> @llvm.matrix.multiply(<3 x float> %v, <1 x float> <float 2.0>, "
           "i32 3, i32 1, i32 1)" +
           first,
       "@llvm.matrix"},
      {"%i = fptoui float %x to i256\n%j = add i256 %i, 1\n%r = sitofp i256 %j to float",
       "!fptoui"},
  };
  for (const auto& [body, expected] : cases)
    EXPECT_TRUE(shows(legalized(floatKernel(body)), {expected}));
}

TEST(CMath, EveryNameIsDefined) {
  // Only the names are listed, so each is tried with every signature until one fits.
  const std::string_view signatures[] = {
      "T(T)",       "T(T,T)",     "i64(T)",   "T(T,i32)",        "T(T,ptr)",
      "i32(T)",     "T(T,T,T)",   "T(i32,T)", "void(T,ptr,ptr)", "T(T,T,T,T)",
      "T(i32,ptr)", "T(T,T,ptr)", "T(ptr)",   "T(T,double)"};
  const std::vector<std::string> names = passes::cMathNames();
  ASSERT_GT(names.size(), 200U);
  for (std::size_t i = 0; i < names.size(); ++i) {
    const auto fits = [&](std::string_view pattern) {
      std::string type;
      for (const char c : pattern)
        type += c != 'T' ? std::string(1, c) : (i % 2 == 0 ? "double" : "float");
      type.insert(type.find('('), " @" + names[i]);
      const std::string ir = strFormat("declare {}\n@address = global ptr @{}", type, names[i]);
      codegen::Request request = requestFor(ir);
      request.relocatable = true;
      request.optimizationLevel = 0;
      return !contains(codegen::generate(request).value().code, ".extern");
    };
    EXPECT_TRUE(std::ranges::any_of(signatures, fits)) << names[i];
  }
}

TEST(CMath, SuffixesAndGlibcSpellingsAreRead) {
  const std::pair<const char*, const char*> cases[] = {
      {"double @expl(double)", "__nv_exp("},
      {"half @logf16(half)", "__nv_logf("},
      {"float @__acosf_finite(float)", "__nv_acosf("},
      {"float @lgammaf_r(float, ptr)", "__nv_lgammaf("}};
  for (const auto& [declaration, callee] : cases) {
    const std::string_view name = split(split(declaration, ' ')[1], '(')[0];
    EXPECT_TRUE(shows(legalized(kernel(strFormat("store ptr {}, ptr %p", name),
                                       std::string("declare ") + declaration)),
                      {callee}));
  }
}

TEST(CLibrary, OnlyTheDriversFunctionsStayExternal) {
  const std::string ir = kernel(R"(
    %m = call ptr @malloc(i64 64)
    %n = load i64, ptr %p
    call ptr @memset(ptr %m, i32 1, i64 %n)
    call ptr @memmove(ptr %p, ptr %m, i64 %n)
    call i32 (ptr, ...) @printf(ptr %p, float 1.0, i8 2)
    call i32 @puts(ptr %m)
    call void @free(ptr %m)
    call void @__assert_fail(ptr %p, ptr %p, i32 1, ptr %p))",
                                R"(
    declare ptr @malloc(i64)
    declare void @free(ptr)
    declare ptr @memset(ptr, i32, i64)
    declare ptr @memmove(ptr, ptr, i64)
    declare i32 @printf(ptr, ...)
    declare i32 @puts(ptr)
    declare void @__assert_fail(ptr, ptr, i32, ptr))");
  EXPECT_TRUE(shows(assembledPtx(requestFor(ir)), {"malloc", "free", "vprintf", "__assertfail",
                                                   "!memset", "!memmove", "!puts", "! printf"}));
}

TEST(LibNvvm, IntrinsicsBecomeTheirInstructions) {
  struct Case {
    const char* result;
    const char* name;
    std::vector<std::string> arguments;
    const char* instruction;
  };
  const Case cases[] = {
      {"%pair",
       "shfl.sync.i32",
       {"i32 -1", "i32 3", "i32 %v", "i32 1", "i32 31"},
       "shfl.sync.bfly"},
      {"%pair",
       "shfl.sync.i32",
       {"i32 -1", "i32 %one", "i32 %v", "i32 1", "i32 0"},
       "shfl.sync.up"},
      {"%pair", "vote.sync", {"i32 -1", "i32 2", "i1 1"}, "vote.sync.uni"},
      {"%pair", "match.all.sync.i64", {"i32 -1", "i64 5"}, "match.all.sync.b64"},
      {"i32", "match.any.sync.i64", {"i32 -1", "i64 5"}, "match.any.sync.b64"},
      {"void", "membar", {"i32 2"}, "membar.sys"},
      {"void", "membar", {"i32 4"}, "fence.sc.cluster"},
      {"void", "cluster.barrier", {"i32 16"}, "barrier.cluster.arrive.relaxed"},
      {"i32", "barrier0.popc", {"i32 %v"}, "red.popc"},
      {"double", "atomic.load.add.f64.p0f64", {"double* %p", "double 1.0"}, "add.f64"},
      {"i32", "atomic.load.dec.32.p0i32", {"i32* %p", "i32 9"}, "dec.u32"},
      {"%float4", "tex.unified.2d.v4f32.s32", {"i64 1", "i32 %v", "i32 %v"}, "tex.2d.v4.f32.s32"},
      {"void", "sust.b.1d.i32.trap", {"i64 1", "i32 %v", "i32 %v"}, "sust.b.1d.b32.trap"},
      {"i64",
       "texsurf.handle.p1i64",
       {"metadata ptr addrspace(1) @texture", "ptr addrspace(1) @texture"},
       ".texref texture"},
      {"{i32, i32, i32, i32}",
       "hmma.m32n8k16.ld.c.f16.p0i32",
       {"i32* %p", "i32 8", "i32 1"},
       "wmma.load.c.sync.aligned.col.m32n8k16.f16"},
  };
  for (const Case& c : cases) {
    std::vector<std::string> types;
    types.reserve(c.arguments.size());
    for (const std::string& argument : c.arguments) {
      types.push_back(argument.starts_with("metadata") ? "metadata"
                                                       : argument.substr(0, argument.rfind(' ')));
    }
    std::string call =
        strFormat("call {} @llvm.nvvm.{}({})", c.result, c.name, join(c.arguments, ", "));
    if (c.result != std::string_view("void"))
      call = strFormat("%r = {}\nstore {} %r, ptr %p", call, c.result);
    const std::string ir = kernel("%v = load i32, ptr %p\n%one = add i32 0, 1\n" + call,
                                  strFormat(R"(
      %pair = type {{i32, i1}}
      %float4 = type {{float, float, float, float}}
      @texture = addrspace(1) global i64 0
      !nvvm.annotations = !{{!0}}
      !0 = !{{ptr addrspace(1) @texture, !"texture", i32 1}}
      declare {} @llvm.nvvm.{}({}))",
                                            c.result, c.name, join(types, ", ")));
    EXPECT_TRUE(shows(assembledPtx(requestFor(ir)), {c.instruction}));
  }
}

TEST(LibNvvm, ATextureHandleMayBeComputed) {
  for (const char* handle : {"select i1 %c, i64 %named, i64 %loaded", "add i64 %loaded, 1",
                             "add i64 3, 4", "add i64 %named, 0"}) {
    const std::string ir = kernel(strFormat(R"(
      %loaded = load i64, ptr %p
      %c = icmp eq i64 %loaded, 0
      %named = call i64 @llvm.nvvm.texsurf.handle.internal.p1(ptr addrspace(1) @texture)
      %h = {}
      %r = call {{float, float, float, float}} @llvm.nvvm.tex.unified.1d.v4f32.s32(i64 %h, i32 0)
      store {{float, float, float, float}} %r, ptr %p)",
                                            handle),
                                  R"(
      @texture = addrspace(1) global i64 0
      !nvvm.annotations = !{!0}
      !0 = !{ptr addrspace(1) @texture, !"texture", i32 1})");
    const std::string ptx = assembledPtx(requestFor(ir));
    const std::size_t fetch = ptx.find("tex.1d");
    ASSERT_NE(fetch, std::string::npos) << handle;
    EXPECT_EQ(ptx.substr(ptx.find('[', fetch), 4), "[%rd") << handle;
  }
}

const std::string kArithmetic = R"(
  %floor = call float @__nv_floorf(float %x)
  %root = call float @__nv_sqrtf(float %floor)
  %plain = call float @llvm.sqrt(float %root)
  %quotient = fdiv float %plain, %y
  %product = fmul float %quotient, %x
  %r = fadd float %product, %y)";
const std::string kDeclarations =
    "declare float @__nv_floorf(float)\ndeclare float @__nv_sqrtf(float)\n";
const std::string kFtzFlag =
    "!llvm.module.flags = !{!0}\n!0 = !{i32 4, !\"nvvm-reflect-ftz\", i32 1}";
const std::string kFlagged =
    "%q = fdiv fast float %x, %y\n%m = fmul fast float %q, %q\n%r = fadd fast float %m, %y";

std::string withPolicy(const std::string& ir, const codegen::FloatPolicy& floats) {
  codegen::Request request = requestFor(ir);
  request.floats = floats;
  return codegen::generate(request).value().code;
}

TEST(FloatPolicy, EachSettingCoversLibdeviceAndPlainInstructions) {
  const std::string ir = floatKernel(kArithmetic, kDeclarations);
  EXPECT_TRUE(shows(withPolicy(ir, {}),
                    {"sqrt.rn.f32", "div.rn.f32", "mul.rn.f32", "!ftz", "!approx", "!fma"}));
  EXPECT_TRUE(
      shows(withPolicy(ir, {.flushDenormals = true}), {"cvt.rmi.ftz", "mul.rn.ftz", "!.rn.f32"}));
  EXPECT_TRUE(shows(withPolicy(ir, {.preciseDivision = false}), {"div.full.f32", "sqrt.rn.f32"}));
  EXPECT_TRUE(
      shows(withPolicy(ir, {.preciseSqrt = false}), {"div.rn.f32", "sqrt.approx.f32", "!sqrt.rn"}));
  EXPECT_TRUE(shows(withPolicy(ir, {.contraction = true}), {"fma.rn.f32"}));
  EXPECT_TRUE(shows(withPolicy(ir, {.fastMath = true}),
                    {"div.approx.ftz", "sqrt.approx.ftz", "fma.rn.ftz"}));
  EXPECT_TRUE(shows(withPolicy(ir, {.preciseDivision = true, .fastMath = true}), {"div.rn.ftz"}));
  EXPECT_TRUE(
      shows(withPolicy(floatKernel("%r = call float @llvm.cos(float %x)"), {.fastMath = true}),
            {"cos.approx.ftz"}));
}

// An older libdevice has no fast form of it.
TEST(FloatPolicy, FastTanhNeedsNoLibdevice) {
  for (const char* name : {"llvm.tanh.f32", "tanhf", "__nv_tanhf"}) {
    const std::string ir = floatKernel(strFormat("%r = call float @{}(float %x)", name),
                                       strFormat("declare float @{}(float)", name));
    codegen::Request request = requestFor(ir);
    request.floats.fastMath = true;
    request.libdevice = std::string();
    EXPECT_TRUE(shows(assembledPtx(request), {"tanh.approx.f32"})) << name;
  }
}

TEST(FloatPolicy, TheModulesFlagsHoldUnlessOverridden) {
  const std::string ftz = floatKernel(kArithmetic, kDeclarations + kFtzFlag);
  EXPECT_TRUE(shows(withPolicy(ftz, {}), {"cvt.rmi.ftz", "mul.rn.f32"}));
  EXPECT_TRUE(shows(withPolicy(ftz, {.flushDenormals = false}), {"!ftz"}));
  EXPECT_TRUE(shows(withPolicy(floatKernel(kFlagged), {}), {"div.approx", "fma"}));
  EXPECT_TRUE(
      shows(withPolicy(floatKernel(kFlagged), {.preciseDivision = true, .contraction = false}),
            {"div.rn", "!fma"}));
}

std::string flushedPtx(const std::string& type, std::initializer_list<const char*> operations) {
  std::string body =
      strFormat("%a = load volatile {0}, ptr %p\n%b = load volatile {0}, ptr %p\n", type);
  int count = 0;
  for (const char* operation : operations) {
    body += strFormat("%r{0} = {1}\nstore volatile {2} %r{0}, ptr %p\n", ++count,
                      formatArguments(operation, fmt::make_format_args(type)), type);
  }
  const std::string ir = kernel(body);
  codegen::Request request = requestFor(ir);
  request.floats.flushDenormals = true;
  return assembledPtx(request);
}

TEST(FloatPolicy, FlushingLeavesSixteenBitArithmeticAlone) {
  for (const char* type : {"half", "<2 x half>", "bfloat", "<2 x bfloat>"}) {
    const std::string ptx = flushedPtx(
        type, {"fadd {0} %a, %b", "fsub {0} %a, %b", "fmul {0} %a, %b", "fneg {0} %a",
               "call {0} @llvm.fma({0} %a, {0} %b, {0} %b)", "call {0} @llvm.fabs({0} %a)",
               "call {0} @llvm.minnum({0} %a, {0} %b)", "call {0} @llvm.maximum({0} %a, {0} %b)",
               "call {0} @llvm.floor({0} %a)"});
    EXPECT_TRUE(shows(ptx, {"fma.rn.", "!ftz"})) << type;
  }
}

TEST(FloatPolicy, FlushingLeavesSixteenBitComparisonsAlone) {
  for (const auto& [type, instruction] :
       {std::pair("half", "setp.lt.f16"), {"bfloat", "setp.lt.bf16"}}) {
    const std::string ir =
        kernel(strFormat("%a = load volatile {0}, ptr %p\n%b = load volatile {0}, ptr %p\n%c = "
                         "fcmp olt {0} %a, %b\nstore i1 %c, ptr %p",
                         type));
    codegen::Request request = requestFor(ir);
    request.floats.flushDenormals = true;
    EXPECT_TRUE(shows(assembledPtx(request), {instruction, "!ftz"})) << type;
  }
}

TEST(FloatPolicy, HalvesFlushWhereTheCodeSaysSo) {
  EXPECT_TRUE(shows(
      flushedPtx("half", {"fadd half %a, %b", "call half @llvm.nvvm.fmin.ftz.f16(half %a, half %b)",
                          R"(call half asm "sub.ftz.f16 $0, $1, $1;", "=h,h"(half %a))",
                          "fmul half %a, %b"}),
      {"add.rn.f16", "min.ftz.f16", "sub.ftz.f16", "mul.rn.f16"}));
}

TEST(WideProducts, AreFusedWhereTheModuleAsksAndOnlyTheSumUsesThem) {
  const auto function = [](const std::string& name, const std::string& extend,
                           const std::string& rest) {
    return "define i64 @" + name + "(i32 %i, i64 %base, ptr %out) noinline {\n%wide = " + extend +
           " i32 %i to i64\n%product = mul i64 %wide, 12\n%sum = add i64 %base, %product\n" + rest +
           "ret i64 %sum\n}\n";
  };
  const std::string ir = function("signed", "sext", "") + function("unsigned", "zext", "");
  const std::string flag =
      "!llvm.module.flags = !{!0}\n!0 = !{i32 4, !\"nvptx-mad-wide-opt\", i32 1}\n";
  EXPECT_TRUE(shows(assembledPtx(requestFor(ir)), {"mul.wide.s32", "!mad.wide"}));
  EXPECT_TRUE(shows(
      assembledPtx(requestFor(ir + flag)),
      {"mad.wide.s32 \t%rd3, %r1, 12, %rd1;", "mad.wide.u32 \t%rd3, %r1, 12, %rd1;", "!mul."}));
  const std::string usedTwice = function("f", "sext", "store i64 %product, ptr %out\n") + flag;
  EXPECT_TRUE(shows(assembledPtx(requestFor(usedTwice)), {"mul.wide.s32", "!mad.wide"}));
}

TEST(FloatPolicy, ThreadsDoNotAffectEachOther) {
  const std::string body = floatKernel(kArithmetic, kDeclarations);
  const std::string modules[] = {
      body, "target datalayout = \"e-p3:32:32-p4:32:32-p5:32:32-i64:64\"\n" + body};
  std::vector<std::jthread> threads;
  for (const int i : {0, 1, 2, 3}) {
    threads.emplace_back([&, i] {
      const bool fast = i % 2 == 0;
      const std::string first = withPolicy(modules[i / 2], {.fastMath = fast});
      EXPECT_EQ(contains(first, "approx"), fast);
      for (int again = 0; again < 20; ++again)
        EXPECT_EQ(withPolicy(modules[i / 2], {.fastMath = fast}), first);
    });
  }
}

}  // namespace
}  // namespace ptxkit::test
