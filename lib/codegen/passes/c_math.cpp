// <math.h> by name: C23, POSIX, and the additions of glibc and CUDA.
#include <llvm/Support/MathExtras.h>

#include <cmath>

#include "legalize.h"
#include "libdevice_calls.h"

namespace ptxkit::passes {
namespace {

using namespace llvm;

// What a function's body is written with.
struct Body {
  Builder& b;
  ArrayRef<Value*> x;

  Type* type() const { return x[0]->getType(); }
  Value* number(double value) const { return ConstantFP::get(type(), value); }
  Value* call(const char* stem, ArrayRef<Value*> operands) const {
    return callLibdevice(b, stem, operands[0]->getType(), operands);
  }
  Value* is(FPClassTest test) const { return b.createIsFPClass(x[0], test); }
  Value* size(Value* value) const { return b.CreateUnaryIntrinsic(Intrinsic::fabs, value); }
  Value* over(const char* stem, double divisor) const {
    return b.CreateFDiv(call(stem, x), number(divisor));
  }
  Value* asDouble(Value* value) const {
    return value->getType()->isIntegerTy() ? b.CreateSIToFP(value, b.getDoubleTy())
                                           : b.CreateFPExt(value, b.getDoubleTy());
  }
  Value* narrow(Value* value) const { return b.CreateFPTrunc(value, type()); }
  Value* nanIf(Value* invalid, Value* value) const {
    return b.CreateSelect(invalid, ConstantFP::getQNaN(type()), value);
  }
};

Value* powerMinusOne(const Body& f, const char* power, double logOfBase) {
  return f.b.CreateSelect(f.b.CreateFCmpOLT(f.size(f.x[0]), f.number(0.5)),
                          f.call("expm1", f.b.CreateFMul(f.x[0], f.number(logOfBase))),
                          f.b.CreateFSub(f.call(power, f.x), f.number(1)));
}

Value* byMagnitude(const Body& f, bool larger, Intrinsic::ID onTie) {
  const auto wins = [&](Value* a, Value* other) {
    return f.b.CreateFCmp(larger ? CmpInst::FCMP_OGT : CmpInst::FCMP_OLT, f.size(a), f.size(other));
  };
  Value* tie = f.b.CreateBinaryIntrinsic(onTie, f.x[0], f.x[1]);
  return f.b.CreateSelect(wins(f.x[0], f.x[1]), f.x[0],
                          f.b.CreateSelect(wins(f.x[1], f.x[0]), f.x[1], tie));
}

Value* nextToward(const Body& f) {
  Value* from = f.asDouble(f.x[0]);
  Value* goal =
      f.b.CreateSelect(f.b.CreateFCmpOGT(f.x[1], from), f.number(INFINITY), f.number(-INFINITY));
  return f.b.CreateSelect(
      f.b.CreateFCmpOEQ(from, f.x[1]), f.narrow(f.x[1]),
      f.nanIf(f.b.CreateFCmpUNO(from, f.x[1]), f.call("nextafter", {f.x[0], goal})));
}

// Gamma is negative at -0, and between an odd negative number and the next one up.
Value* logGammaWithSign(const Body& f) {
  Builder& b = f.b;
  Value* negative = b.CreateOr(
      f.is(fcNegZero),
      b.CreateAnd(f.is(fcNegative), b.CreateFCmpOLT(f.call("sinpi", f.x[0]), f.number(0))));
  b.CreateStore(b.CreateSelect(negative, b.getInt32(~0U), b.getInt32(1)), f.x[1]);
  return f.call("lgamma", f.x[0]);
}

Value* root(const Body& f) {
  Builder& b = f.b;
  Value* exponent = b.CreateFDiv(ConstantFP::get(b.getDoubleTy(), 1), f.asDouble(f.x[1]));
  Value* size = f.narrow(f.call("pow", {f.asDouble(f.size(f.x[0])), exponent}));
  Value* even =
      f.nanIf(b.CreateOr(b.CreateFCmpOLT(f.x[0], f.number(0)), b.CreateIsNull(f.x[1])), size);
  return b.CreateSelect(b.CreateTrunc(f.x[1], b.getInt1Ty()), b.CreateCopySign(size, f.x[0]), even);
}

Value* compound(const Body& f) {
  Builder& b = f.b;
  Value* logarithm = b.CreateFMul(f.call("log1p", f.asDouble(f.x[0])), f.asDouble(f.x[1]));
  return f.nanIf(
      b.CreateFCmpOLT(f.x[0], f.number(-1)),
      b.CreateSelect(b.CreateIsNull(f.x[1]), f.number(1), f.narrow(f.call("exp", logarithm))));
}

// pow for a base that is not negative. It is invalid wherever y * log(x) is.
Value* powerOfReal(const Body& f) {
  Value* logarithm = f.b.CreateFMul(f.x[1], f.call("log", f.x[0]));
  return f.nanIf(f.b.CreateFCmpUNO(logarithm, logarithm), f.call("pow", {f.size(f.x[0]), f.x[1]}));
}

// glibc's numbers: FP_NAN is 0, then infinite, zero, subnormal and normal.
Value* classify(const Body& f) {
  Value* result = f.b.getInt32(0);
  unsigned number = 0;
  for (const FPClassTest test : {fcInf, fcZero, fcSubnormal, fcNormal}) {
    result = f.b.CreateSelect(f.is(test), f.b.getInt32(++number), result);
  }
  return result;
}

struct Family {
  /// Separated by spaces.
  const char* stems;
  /// As signatureCode() gives it, with T for the floating-point type and N for any integer.
  const char* signature;
  /// Null if libdevice has the function under its own name.
  Value* (*body)(const Body&) = nullptr;
};

constexpr double kPi = numbers::pi;

// clang-format off
constexpr Family kFamilies[] = {
    {"acos acosh asin asinh atan atanh cbrt ceil cos cosh cospi cyl_bessel_i0 cyl_bessel_i1 erf "
     "erfc erfcinv erfcx erfinv exp exp10 exp2 expm1 fabs floor j0 j1 lgamma log log10 log1p log2 "
     "logb nearbyint normcdf normcdfinv rcbrt rint round rsqrt sin sinh sinpi sqrt tan tanh tgamma "
     "trunc y0 y1", "TT"},
    {"atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder rhypot", "TTT"},
    {"fma norm3d rnorm3d", "TTTT"}, {"norm4d rnorm4d", "TTTTT"}, {"norm rnorm", "Tip"},
    {"ldexp scalbn powi", "TTi"}, {"jn yn", "TiT"}, {"ilogb", "iT"}, {"llrint llround", "lT"},
    {"frexp modf", "TTp"}, {"remquo", "TTTp"}, {"sincos sincospi", "vTpp"}, {"nan", "Tp"},

    {"lrint", "NT", [](const Body& f) { return callLibdevice(f.b, "llrint", f.b.getInt64Ty(), f.x); }},
    {"lround", "NT", [](const Body& f) { return callLibdevice(f.b, "llround", f.b.getInt64Ty(), f.x); }},
    {"llogb", "NT", [](const Body& f) -> Value* {
       return f.b.CreateIntrinsic(f.b.getInt64Ty(), Intrinsic::fptosi_sat,
           {f.b.CreateSelect(f.is(fcNan), f.number(-INFINITY), f.call("logb", f.x))}); }},
    {"scalbln", "TTN", [](const Body& f) { return f.call("ldexp", {f.x[0], narrowExponent(f.b, f.x[1])}); }},
    {"gamma", "TT", [](const Body& f) { return f.call("lgamma", f.x); }},
    {"lgamma_r", "TTp", logGammaWithSign},
    {"drem", "TTT", [](const Body& f) { return f.call("remainder", f.x); }},
    {"pow10", "TT", [](const Body& f) { return f.call("exp10", f.x); }},
    {"logp1", "TT", [](const Body& f) { return f.call("log1p", f.x); }},
    {"roundeven", "TT", [](const Body& f) { return f.call("rint", f.x); }},
    {"nexttoward", "TTd", nextToward},
    {"nextup", "TT", [](const Body& f) { return f.call("nextafter", {f.x[0], f.number(INFINITY)}); }},
    {"nextdown", "TT", [](const Body& f) { return f.call("nextafter", {f.x[0], f.number(-INFINITY)}); }},

    {"acospi", "TT", [](const Body& f) { return f.over("acos", kPi); }},
    {"asinpi", "TT", [](const Body& f) { return f.over("asin", kPi); }},
    {"atanpi", "TT", [](const Body& f) { return f.over("atan", kPi); }},
    {"atan2pi", "TTT", [](const Body& f) { return f.over("atan2", kPi); }},
    {"tanpi", "TT", [](const Body& f) { return f.b.CreateFDiv(f.call("sinpi", f.x), f.call("cospi", f.x)); }},
    {"log2p1", "TT", [](const Body& f) { return f.over("log1p", numbers::ln2); }},
    {"log10p1", "TT", [](const Body& f) { return f.over("log1p", numbers::ln10); }},
    {"exp2m1", "TT", [](const Body& f) { return powerMinusOne(f, "exp2", numbers::ln2); }},
    {"exp10m1", "TT", [](const Body& f) { return powerMinusOne(f, "exp10", numbers::ln10); }},
    {"pown", "TTN", [](const Body& f) { return f.narrow(f.call("pow", {f.asDouble(f.x[0]), f.asDouble(f.x[1])})); }},
    {"powr", "TTT", powerOfReal}, {"rootn", "TTN", root}, {"compoundn", "TTN", compound},

    {"fmaximum", "TTT", [](const Body& f) -> Value* { return f.b.CreateMaximum(f.x[0], f.x[1]); }},
    {"fminimum", "TTT", [](const Body& f) -> Value* { return f.b.CreateMinimum(f.x[0], f.x[1]); }},
    {"fmaximum_num", "TTT", [](const Body& f) { return f.call("fmax", f.x); }},
    {"fminimum_num", "TTT", [](const Body& f) { return f.call("fmin", f.x); }},
    {"fmaximum_mag", "TTT", [](const Body& f) { return byMagnitude(f, true, Intrinsic::maximum); }},
    {"fminimum_mag", "TTT", [](const Body& f) { return byMagnitude(f, false, Intrinsic::minimum); }},
    {"fmaximum_mag_num fmaxmag", "TTT", [](const Body& f) { return byMagnitude(f, true, Intrinsic::maxnum); }},
    {"fminimum_mag_num fminmag", "TTT", [](const Body& f) { return byMagnitude(f, false, Intrinsic::minnum); }},

    {"isnan", "NT", [](const Body& f) { return f.is(fcNan); }},
    {"isinf", "NT", [](const Body& f) { return f.is(fcInf); }},
    {"finite isfinite", "NT", [](const Body& f) { return f.is(fcFinite); }},
    {"fpclassify", "NT", classify},
    {"signbit", "NT", [](const Body& f) {
       return f.b.CreateIsNeg(f.b.CreateBitCast(f.x[0], f.b.getIntNTy(f.type()->getScalarSizeInBits()))); }},
};
// clang-format on

struct Suffix {
  StringLiteral text;
  char type;
};

// A GPU's long double is a double.
constexpr Suffix kSuffixes[] = {{"", 'd'},    {"f", 'f'},   {"l", 'd'},   {"f16", 'h'},
                                {"f32", 'f'}, {"f64", 'd'}, {"f32x", 'd'}};

SmallVector<StringRef> stemsOf(const Family& family) {
  SmallVector<StringRef> stems;
  StringRef(family.stems).split(stems, ' ');
  return stems;
}

std::string fullName(StringRef stem, const Suffix& suffix) {
  const bool reentrant = stem.consume_back("_r");
  return (stem + suffix.text + (reentrant ? "_r" : "")).str();
}

struct Entry {
  const Family* family;
  StringRef stem;
  char type;
};

const StringMap<Entry>& entries() {
  static const StringMap<Entry>& table = *[] {
    auto* made = new StringMap<Entry>;
    for (const Family& family : kFamilies) {
      for (const StringRef stem : stemsOf(family)) {
        // Through float, these would store the wrong type or step by the wrong amount.
        const bool hasHalf =
            !StringRef(family.signature).contains('p') && !stem.starts_with("next");
        for (const Suffix& suffix : kSuffixes) {
          if (suffix.type == 'h' && !hasHalf) continue;
          made->try_emplace(fullName(stem, suffix), Entry{&family, stem, suffix.type});
        }
      }
    }
    return made;
  }();
  return table;
}

bool hasSignature(const Function& function, const Entry& entry) {
  const std::string code = signatureCode(*function.getFunctionType());
  const StringRef wanted = entry.family->signature;
  return std::equal(wanted.begin(), wanted.end(), code.begin(), code.end(),
                    [&](char want, char got) {
                      if (want == 'N') return StringRef("biln").contains(got);
                      return got == (want == 'T' ? entry.type : want);
                    });
}

}  // namespace

void defineCMath(Module& module) {
  for (Function& function : module) {
    StringRef name = function.getName();
    if (!function.isDeclaration() || function.isIntrinsic() || name.starts_with("__nv")) continue;
    // glibc's headers call __isnanf and __expf_finite.
    if (name.consume_front("__")) name.consume_back("_finite");
    const auto found = entries().find(name);
    if (found == entries().end() || function.use_empty()) continue;
    const Entry& entry = found->second;
    if (!hasSignature(function, entry)) continue;
    defineAs(function, [&](Builder& builder, ArrayRef<Value*> x) {
      if (entry.family->body != nullptr) return entry.family->body({builder, x});
      return callLibdevice(builder, entry.stem, function.getReturnType(), x);
    });
  }
}

std::vector<std::string> cMathNames() {
  std::vector<std::string> names;
  for (const Family& family : kFamilies) {
    for (const StringRef stem : stemsOf(family)) {
      for (const Suffix& suffix : ArrayRef(kSuffixes).take_front(2)) {
        names.push_back(fullName(stem, suffix));
      }
    }
  }
  return names;
}

}  // namespace ptxkit::passes
