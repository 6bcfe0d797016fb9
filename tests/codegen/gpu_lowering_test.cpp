// The lowerings that have no twin in CUDA C++, against the host's own arithmetic.
#include <bit>
#include <cmath>
#include <numbers>

#include "elementwise.h"
#include "ptxkit/compiler.h"
#include "support/text.h"
#include "testing/gpu.h"

namespace ptxkit::test {
namespace {

using Wide = unsigned __int128;

class GpuLowering : public GpuTest {
 protected:
  Kernel compile(const std::string& ir) const {
    const Artifact artifact =
        compiler_.compile(Source::llvmIr(ir), CompileOptions(device().target())).value();
    return Program::load(artifact, device()).value().kernel("k").value();
  }

  std::vector<Slot> run(const std::vector<std::string>& types, std::string_view body,
                        const std::string& declarations = "") const {
    return runElementwise(device(), compile(declarations + irKernel("k", types, body)), types);
  }

  static Slot operand(std::string_view type, int k, int i) { return pool(type)[k * kElements + i]; }
  static double number(std::string_view type, int k, int i) {
    return asNumber(operand(type, k, i), type);
  }

  const Compiler compiler_ = Compiler::create().value();
};

TEST_F(GpuLowering, FremIsExact) {
  const auto out = run({"float", "float"}, "%r = frem float %x0, %x1\nstore float %r, ptr %out0");
  for (int i = 0; i < kElements; ++i) {
    const auto expected =
        static_cast<float>(std::fmod(number("float", 0, i), number("float", 1, i)));
    ASSERT_EQ(ulpsApart(out[i * kMostResults], std::bit_cast<std::uint32_t>(expected), "float"), 0U)
        << i;
  }
}

TEST_F(GpuLowering, WideIntegersRoundToNearest) {
  const auto out = run({"i64", "i64"}, R"(
    %high = sext i64 %x0 to i128
    %low = zext i64 %x1 to i128
    %shifted = shl i128 %high, 64
    %x = or i128 %shifted, %low
    %a = sitofp i128 %x to double
    %b = uitofp i128 %x to double
    %c = sitofp i128 %x to float
    store double %a, ptr %out0
    store double %b, ptr %out1
    store float %c, ptr %out2)");
  for (int i = 0; i < kElements; ++i) {
    const Wide x = Wide{operand("i64", 0, i)} << 64 | operand("i64", 1, i);
    ASSERT_EQ(asNumber(out[i * kMostResults], "double"),
              static_cast<double>(static_cast<__int128>(x)))
        << i;
    ASSERT_EQ(asNumber(out[i * kMostResults + 1], "double"), static_cast<double>(x)) << i;
    ASSERT_EQ(asNumber(out[i * kMostResults + 2], "float"),
              static_cast<float>(static_cast<__int128>(x)))
        << i;
  }
}

TEST_F(GpuLowering, FloatsSaturateToWideIntegers) {
  const auto out = run(
      {"float"}, "%r = call i128 @llvm.fptosi.sat(float %x0)\nstore i128 %r, ptr %out0, align 8");
  for (int i = 0; i < kElements; ++i) {
    const double x = number("float", 0, i);
    Wide expected = std::abs(x) < 0x1p127 ? static_cast<__int128>(x) : 0;
    if (std::abs(x) >= 0x1p127) expected = x > 0 ? ~Wide{0} >> 1 : Wide{1} << 127;
    ASSERT_TRUE((Wide{out[i * kMostResults + 1]} << 64 | out[i * kMostResults]) == expected) << x;
  }
}

TEST_F(GpuLowering, TiesRoundAwayWhenAsked) {
  const auto out = run({"bfloat"}, R"(
    %bits = bitcast bfloat %x0 to i16
    %wide = zext i16 %bits to i32
    %high = shl i32 %wide, 16
    %tie = or i32 %high, 32768
    %x = bitcast i32 %tie to float
    %r = call bfloat @llvm.fptrunc.round(float %x, metadata !"round.tonearestaway")
    store bfloat %r, ptr %out0)");
  for (int i = 0; i < kElements; ++i) {
    if (!std::isfinite(number("bfloat", 0, i))) continue;
    ASSERT_EQ(out[i * kMostResults], operand("bfloat", 0, i) + 1);
  }
}

TEST_F(GpuLowering, ComposedCFunctionsAreWithinSixUlps) {
  using Real = long double;
  static constexpr Real kPi = std::numbers::pi_v<Real>;
  static constexpr Real kLn2 = std::numbers::ln2_v<Real>, kLn10 = std::numbers::ln10_v<Real>;
  struct Function {
    const char* name;
    int operands;
    Real (*reference)(Real, Real);
  };
  const Function functions[] = {
      {"acospif", 1, [](Real x, Real) { return std::acos(x) / kPi; }},
      {"asinpif", 1, [](Real x, Real) { return std::asin(x) / kPi; }},
      {"atanpif", 1, [](Real x, Real) { return std::atan(x) / kPi; }},
      {"atan2pif", 2, [](Real x, Real y) { return std::atan2(x, y) / kPi; }},
      {"exp2m1f", 1, [](Real x, Real) { return std::expm1(x * kLn2); }},
      {"exp10m1f", 1, [](Real x, Real) { return std::expm1(x * kLn10); }},
      {"log2p1f", 1, [](Real x, Real) { return std::log1p(x) / kLn2; }},
      {"log10p1f", 1, [](Real x, Real) { return std::log1p(x) / kLn10; }},
      {"powrf", 2, [](Real x, Real y) { return std::exp(y * std::log(x)); }},
      {"nextupf", 1, [](Real x, Real) -> Real { return nextupf(static_cast<float>(x)); }},
      {"fmaxmagf", 2, [](Real x, Real y) { return fmaxmagl(x, y); }},
      {"fminimum_magf", 2,
       [](Real x, Real y) { return std::isunordered(x, y) ? NAN : fminmagl(x, y); }},
  };
  for (const Function& f : functions) {
    const bool two = f.operands == 2;
    const auto out = run({"float", "float"},
                         strFormat("%r = call float @{}(float %x0{})\nstore float %r, ptr %out0",
                                   f.name, two ? ", float %x1" : ""),
                         strFormat("declare float @{}(float{})\n", f.name, two ? ", float" : ""));
    std::uint64_t worst = 0;
    for (int i = 0; i < kElements; ++i) {
      const auto expected =
          static_cast<float>(f.reference(number("float", 0, i), number("float", 1, i)));
      worst = std::max(
          worst, ulpsApart(out[i * kMostResults], std::bit_cast<std::uint32_t>(expected), "float"));
    }
    EXPECT_LE(worst, 6U) << f.name;
  }
}

TEST_F(GpuLowering, LibNvvmShufflesReadTheRightLane) {
  const int lanes[][2] = {{0, 3}, {1, 7}, {2, 13}, {3, 9}};  // The mode, and what lane 10 reads.
  for (const auto& [mode, source] : lanes) {
    const auto out = run({"i32"},
                         strFormat(R"(
      %r = call {{i32, i1}} @llvm.nvvm.shfl.sync.i32(i32 -1, i32 {}, i32 %thread, i32 3, i32 {})
      %value = extractvalue {{i32, i1}} %r, 0
      store i32 %value, ptr %out0)",
                                   mode, mode == 1 ? 0 : 31),
                         "declare {i32, i1} @llvm.nvvm.shfl.sync.i32(i32, i32, i32, i32, i32)\n");
    EXPECT_EQ(out[10 * kMostResults], Slot(source)) << mode;
  }
}

TEST_F(GpuLowering, LibNvvmVotesCountTheWarp) {
  // All, any, equal and ballot, over a first warp where five threads agree.
  const Slot expected[][2] = {{0, 0}, {0, 1}, {0, 0}, {31, 0}};
  for (int mode = 0; mode < 4; ++mode) {
    const auto out = run({"i32"},
                         strFormat(R"(
      %yes = icmp ult i32 %thread, 5
      %r = call {{i32, i1}} @llvm.nvvm.vote.sync(i32 -1, i32 {}, i1 %yes)
      %ballot = extractvalue {{i32, i1}} %r, 0
      %verdict = extractvalue {{i32, i1}} %r, 1
      store i32 %ballot, ptr %out0
      store i1 %verdict, ptr %out1)",
                                   mode),
                         "declare {i32, i1} @llvm.nvvm.vote.sync(i32, i32, i1)\n");
    EXPECT_EQ(out[0], expected[mode][0]) << mode;
    EXPECT_EQ(out[1], expected[mode][1]) << mode;
    EXPECT_EQ(out[32 * kMostResults + 1], mode == 2 ? 1U : 0U) << mode;
  }
}

// A row-major A times a column-major B, both 16 x 16.
std::string matrixProductIr() {
  const auto repeated = [](const std::string& type) { return join(std::vector(8, type), ", "); };
  const std::string ints = repeated("i32"), floats = repeated("float");
  std::string code;
  const auto fields = [&](std::string_view name, const std::string& type) {
    std::vector<std::string> values(8);
    for (int i = 0; i < 8; ++i) {
      code += strFormat("%{0}{1} = extractvalue {{{2}}} %{0}, {1}\n", name, i, repeated(type));
      values[i] = strFormat("{} %{}{}", type, name, i);
    }
    return join(values, ", ");
  };
  const std::string prefix = "@llvm.nvvm.hmma.m16n16k16";
  code += strFormat("%a = call {{{}}} {}.ld.a.p0i32(ptr %left, i32 16, i32 0)\n", ints, prefix);
  code += strFormat("%b = call {{{}}} {}.ld.b.p0i32(ptr %right, i32 16, i32 1)\n", ints, prefix);
  const std::string a = fields("a", "i32"), b = fields("b", "i32");
  code += strFormat("%d = call {{{}}} {}.mma.f32.f32(i32 1, i32 0, {}, {}, {})\n", floats, prefix,
                    a, b, repeated("float 1.0"));
  const std::string d = fields("d", "float");
  return strFormat(R"(declare {{{0}}} {2}.ld.a.p0i32(ptr, i32, i32)
declare {{{0}}} {2}.ld.b.p0i32(ptr, i32, i32)
declare {{{1}}} {2}.mma.f32.f32(i32, i32, {0}, {0}, {1})
declare void {2}.st.c.f32.p0float(ptr, i32, i32, {1})
define ptx_kernel void @k(ptr %left, ptr %right, ptr %out) {{
{3}call void {2}.st.c.f32.p0float(ptr %out, i32 16, i32 0, {4})
ret void
}})",
                   ints, floats, prefix, code, d);
}

TEST_F(GpuLowering, LibNvvmMatricesMultiply) {
  std::vector<std::uint16_t> halves(512);
  for (std::size_t i = 0; i < halves.size(); ++i) halves[i] = 0x3C00 + 0x100 * (i * i % 13);
  const Buffer in = Buffer::allocate(device(), 1024).value();
  const Buffer out = Buffer::allocate(device(), 1024).value();
  in.upload(halves.data(), 1024).value();
  compile(matrixProductIr())
      .launch(LaunchConfig(1, 32), in, static_cast<char*>(in.data()) + 512, out)
      .value();
  std::vector<float> product(256);
  out.download(product.data(), 1024).value();
  for (int i = 0; i < 256; ++i) {
    double expected = 1;
    for (int k = 0; k < 16; ++k) {
      expected += asNumber(halves[i / 16 * 16 + k], "half") *
                  asNumber(halves[256 + i % 16 * 16 + k], "half");
    }
    ASSERT_EQ(product[i], expected) << i;
  }
}

// CUDA_RESOURCE_DESC for floats in linear memory.
struct LinearFloats {
  int type = 2;
  void* address;
  int format = 0x20, channels = 1;
  std::size_t bytes;
  int reserved[28] = {};
};

TEST_F(GpuLowering, AComputedTextureHandleReadsItsTexture) {
  const float texels[2][2] = {{1.5F, 2.5F}, {-7, -8}};
  const int defaultSampling[26] = {};
  std::vector<Buffer> buffers;
  std::uint64_t textures[2] = {};
  for (int i = 0; i < 2; ++i) {
    buffers.push_back(Buffer::allocate(device(), sizeof texels[i]).value());
    buffers[i].upload(texels[i], sizeof texels[i]).value();
    const LinearFloats resource{.address = buffers[i].data(), .bytes = sizeof texels[i]};
    callDriver("cuTexObjectCreate", &textures[i], &resource, defaultSampling, nullptr);
  }
  const Kernel kernel = compile(R"(
    define ptx_kernel void @k(i64 %first, i64 %second, ptr %out) {
      %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
      %isFirst = icmp eq i32 %block, 0
      %handle = select i1 %isFirst, i64 %first, i64 %second
      %texel = call {float, float, float, float} @llvm.nvvm.tex.unified.1d.v4f32.s32(i64 %handle, i32 1)
      %value = extractvalue {float, float, float, float} %texel, 0
      %to = getelementptr float, ptr %out, i32 %block
      store float %value, ptr %to
      ret void
    })");
  std::vector<float> read(2);
  const Buffer out = Buffer::allocate(device(), 2 * sizeof(float)).value();
  kernel.launch(LaunchConfig(2, 1), textures[0], textures[1], out).value();
  out.download(read.data(), out.size()).value();
  EXPECT_EQ(read, (std::vector{texels[0][1], texels[1][1]}));
  for (const std::uint64_t texture : textures) callDriver("cuTexObjectDestroy", texture);
}

TEST_F(GpuLowering, CLibraryCallsWork) {
  testing::internal::CaptureStdout();
  const auto out = run({"i64", "i64"}, R"(
    call ptr @memcpy(ptr %out0, ptr %in0, i64 8)
    call ptr @memmove(ptr %out1, ptr %out0, i64 8)
    call ptr @memset(ptr %out0, i32 171, i64 3)
    %order = call i32 @memcmp(ptr %in0, ptr %in1, i64 8)
    store i32 %order, ptr %out2
    %last = icmp eq i32 %i, 77
    br i1 %last, label %print, label %done
  print:
    call i32 (ptr, ...) @printf(ptr @format, i8 -3, float 2.5, i32 %i, i64 5000000000, ptr @word)
    br label %done
  done:)",
                       R"(@format = constant [18 x i8] c"%d %g %d %lld %s\0A\00"
    @word = addrspace(0) constant [3 x i8] c"ok\00"
    declare ptr @memcpy(ptr, ptr, i64)
    declare ptr @memmove(ptr, ptr, i64)
    declare ptr @memset(ptr, i32, i64)
    declare i32 @memcmp(ptr, ptr, i64)
    declare i32 @printf(ptr, ...)
  )");
  device().synchronize().value();
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "-3 2.5 77 5000000000 ok\n");
  for (int i = 0; i < kElements; ++i) {
    const Slot a = operand("i64", 0, i), b = operand("i64", 1, i);
    ASSERT_EQ(out[i * kMostResults], (a & ~Slot{0xFFFFFF}) | 0xABABAB);
    ASSERT_EQ(out[i * kMostResults + 1], a);
    ASSERT_TRUE((static_cast<int>(out[i * kMostResults + 2]) <=> 0) ==
                (std::memcmp(&a, &b, 8) <=> 0));
  }
}

}  // namespace
}  // namespace ptxkit::test
