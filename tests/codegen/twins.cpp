#include "twins.h"

#include <map>

#include "elementwise.h"
#include "support/text.h"

namespace ptxkit::test {
namespace {

bool listed(std::string_view list, std::string_view word) {
  return contains(strFormat(" {} ", list), strFormat(" {} ", word));
}

std::string cudaType(std::string_view type) {
  static const std::map<std::string_view, std::string> kNames = {{"i16", "unsigned short"},
                                                                 {"i32", "int"},
                                                                 {"i64", "long long"},
                                                                 {"half", "__half"},
                                                                 {"bfloat", "__nv_bfloat16"}};
  return kNames.contains(type) ? kNames.at(type) : std::string(type);
}

// Empty for the few functions that CUDA C++ has no name for. NVRTC links those by libdevice's.
std::string cudaName(const std::string& name) {
  static const std::map<std::string, std::string> kIrregular = {{"signbitd", "__signbit"},
                                                                {"isfinited", "__finite"},
                                                                {"isinfd", "__isinf"},
                                                                {"isnand", "__isnan"}};
  if (kIrregular.contains(name)) return kIrregular.at(name);
  if (listed("rcp64h powi powif float2half_rn half2float", name)) return "";
  if (name.starts_with("fast_")) return "__" + name.substr(5);
  const bool intrinsic =
      contains(name, "_r") || contains(name, "_as_") ||
      listed(
          "clz clzll popc popcll byte_perm mulhi umulhi mul64hi umul64hi mul24 umul24 brev brevll "
          "sad usad saturatef hiloint2double double2loint double2hiint hadd rhadd uhadd urhadd ffs "
          "ffsll isnanf signbitf finitef isinff",
          name);
  return intrinsic ? "__" + name : name;
}

std::string lastType(std::string_view words) {
  std::string type;
  for (const std::string_view word : split(words, ' ')) {
    if (listed("void ptr i16 i32 i64 float double", word)) type = word;
  }
  return type;
}

std::string store(std::string_view type, std::string_view value, int slot = 0) {
  return strFormat("\n  store {} {}, ptr %out{}", type, value, slot);
}

std::string assign(std::string_view type, std::string_view expression) {
  return strFormat("*({}*)out0 = {};", cudaType(type), expression);
}

Twin libdeviceTwin(const std::string& name, const std::string& result,
                   const std::vector<std::string>& parameters) {
  Twin twin{.name = name, .resultType = result == "void" ? parameters[0] : result};
  std::vector<std::string> ir, cuda, cudaTypes;
  const bool norm = listed("norm normf rnorm rnormf", name);
  int slot = 0;
  for (const std::string& type : parameters) {
    std::string irValue = strFormat("%x{}", twin.operandTypes.size());
    std::string cudaValue = irValue.substr(1);
    if (type == "ptr" && norm) {
      twin.operandTypes.push_back(result);
      irValue = "%in0";
      cudaValue = strFormat("({}*)(pool0 + i)", result);
    } else if (type == "ptr") {
      std::string pointee = name.starts_with("nan") ? "char" : parameters[0];
      if (name.starts_with("frexp") || name.starts_with("remquo")) pointee = "int";
      irValue = strFormat("%out{}", ++slot);
      cudaValue = strFormat("({}*)out{}", pointee, slot);
    } else if (norm) {
      irValue = cudaValue = "3";
    } else {
      twin.operandTypes.push_back(type);
    }
    // The order of a Bessel function is a loop count.
    if (type == "i32" && listed("jn jnf yn ynf", name)) {
      twin.ir = "  %order = srem i32 %x0, 20\n";
      irValue = "%order";
      cudaValue = "x0 % 20";
    }
    ir.push_back(type + " " + irValue);
    cuda.push_back(cudaValue);
    cudaTypes.push_back(cudaType(type));
  }
  twin.irDeclaration = strFormat("declare {} @__nv_{}({})\n", result, name, join(parameters, ", "));
  std::string callee = cudaName(name);
  if (callee.empty()) {
    callee = "__nv_" + name;
    twin.cudaDeclaration = strFormat("extern \"C\" __device__ {} {}({});\n", cudaType(result),
                                     callee, join(cudaTypes, ", "));
  }
  const std::string irCall = strFormat("call {} @__nv_{}({})", result, name, join(ir, ", "));
  const std::string cudaCall = strFormat("{}({})", callee, join(cuda, ", "));
  twin.ir += result == "void" ? irCall : "%r = " + irCall + store(result, "%r");
  twin.cuda = result == "void" ? cudaCall + ";" : assign(result, cudaCall);
  return twin;
}

class IntrinsicTwins {
 public:
  IntrinsicTwins(std::string type, std::vector<Twin>& into)
      : type_(std::move(type)), work_(type_ == "double" ? "double" : "float"), into_(into) {}

  void addAll() {
    for (const std::string_view name :
         split("sin cos tan asin acos atan sinh cosh tanh exp exp2 exp10 log log2 "
               "log10 sqrt fabs floor ceil trunc rint nearbyint round",
               ' ')) {
      addCall(name, name, 1);
    }
    addCall("roundeven", "rint", 1);
    for (const char* name : {"pow", "atan2"}) addCall(name, name, 2);
    addCall("minnum", "fmin", 2);
    addCall("maxnum", "fmax", 2);
    for (const char* name : {"lround", "llround", "lrint", "llrint"}) {
      add(name, {type_}, "i64", strFormat("call i64 @llvm.{}({} %x0)", name, type_), call(name, 1));
    }
    add("frem", {type_, type_}, type_, strFormat("frem {} %x0, %x1", type_), call("fmod", 2));
    add("ldexp", {type_, "i32"}, type_, strFormat("call {0} @llvm.ldexp({0} %x0, i32 %x1)", type_),
        strFormat("{}(({})x0, x1)", function("ldexp"), work_));
    add("powi", {type_, "i32"}, type_, strFormat("call {0} @llvm.powi({0} %x0, i32 %x1)", type_),
        strFormat("__nv_{}(({})x0, x1)", function("powi"), work_));
    into_.back().cudaDeclaration =
        strFormat("extern \"C\" __device__ {0} __nv_{1}({0}, int);\n", work_, function("powi"));
    addPair("sincos", type_, "{}(x, &a, &b)");
    addPair("sincospi", type_, "{}(x, &a, &b)");
    addPair("modf", type_, "a = {}(x, &b)");
    addPair("frexp", "i32", "a = {}(x, &b)");
    if (type_ != work_) return;
    addCall("fma", "fma", 3);
    addCall("copysign", "copysign", 2);
    add("fdiv", {type_, type_}, type_, strFormat("fdiv {} %x0, %x1", type_), "x0 / x1");
    addDirected("towardzero", "rz");
    addDirected("upward", "ru");
    addDirected("downward", "rd");
  }

 private:
  std::string function(std::string_view stem) const {
    return strFormat("{}{}", stem, work_ == "float" ? "f" : "");
  }

  std::string irOperands(int count) const {
    std::vector<std::string> operands(count);
    for (int i = 0; i < count; ++i) operands[i] = strFormat("{} %x{}", type_, i);
    return join(operands, ", ");
  }

  std::string cudaOperands(int count) const {
    std::vector<std::string> operands(count);
    for (int i = 0; i < count; ++i) operands[i] = strFormat("({})x{}", work_, i);
    return "(" + join(operands, ", ") + ")";
  }

  std::string call(std::string_view stem, int count) const {
    return function(stem) + cudaOperands(count);
  }

  void add(std::string_view name, std::vector<std::string> operands, const std::string& result,
           const std::string& ir, const std::string& cuda) {
    into_.push_back({.name = strFormat("{}.{}", name, type_),
                     .operandTypes = std::move(operands),
                     .resultType = result,
                     .ir = "%r = " + ir + store(result, "%r"),
                     .cuda = assign(result, cuda)});
  }

  void addCall(std::string_view intrinsic, std::string_view stem, int count) {
    add(intrinsic, std::vector(count, type_), type_,
        strFormat("call {} @llvm.{}({})", type_, intrinsic, irOperands(count)), call(stem, count));
  }

  void addPair(std::string_view name, const std::string& second, std::string cuda) {
    cuda.replace(cuda.find("{}"), 2, function(name));
    const std::string pair = strFormat("{{{}, {}}}", type_, second);
    into_.push_back({.name = strFormat("{}.{}", name, type_),
                     .operandTypes = {type_},
                     .resultType = type_,
                     .ir = strFormat("%r = call {0} @llvm.{1}({2} %x0)\n%a = extractvalue {0} %r, "
                                     "0\n%b = extractvalue {0} %r, 1",
                                     pair, name, type_) +
                           store(type_, "%a") + store(second, "%b", 1),
                     .cuda = strFormat("{} x = x0, a; {} b; {}; {} *({}*)out1 = b;", work_,
                                       second == type_ ? work_ : "int", cuda, assign(type_, "a"),
                                       cudaType(second))});
  }

  void addDirected(std::string_view mode, std::string_view suffix) {
    const auto constrained = [&](std::string_view name, const std::string& operands) {
      return strFormat(
          R"(call {} @llvm.experimental.constrained.{}({}, metadata !"round.{}", metadata !"fpexcept.ignore"))",
          type_, name, operands, mode);
    };
    const auto addOne = [&](std::string_view name, const std::string& stem, int count) {
      add(strFormat("{}.{}", name, suffix), std::vector(count, type_), type_,
          constrained(name, irOperands(count)),
          strFormat("__{}_{}{}", stem, suffix, cudaOperands(count)));
    };
    const std::string letter = type_.substr(0, 1);
    for (const std::string name : {"add", "sub", "mul", "div"})
      addOne("f" + name, letter + name, 2);
    addOne("sqrt", letter + "sqrt", 1);
    addOne("fma", function("fma"), 3);
    add(strFormat("sitofp.{}", suffix), {"i64"}, type_, constrained("sitofp", "i64 %x0"),
        strFormat("__ll2{}_{}(x0)", type_, suffix));
    add(strFormat("uitofp.{}", suffix), {"i64"}, type_, constrained("uitofp", "i64 %x0"),
        strFormat("__ull2{}_{}(x0)", type_, suffix));
    using Narrowing = std::pair<std::string, std::string_view>;
    for (const auto& [to, name] :
         type_ == "double" ? std::vector<Narrowing>{{"float", "float"}}
                           : std::vector<Narrowing>{{"half", "half"}, {"bfloat", "bfloat16"}}) {
      add(strFormat("fptrunc.{}.{}", suffix, to), {type_}, to,
          strFormat(R"(call {} @llvm.fptrunc.round({} %x0, metadata !"round.{}"))", to, type_,
                    mode),
          strFormat("__{}2{}_{}(x0)", type_, name, suffix));
    }
  }

  std::string type_;
  /// What CUDA C++ computes it in.
  std::string work_;
  std::vector<Twin>& into_;
};

}  // namespace

std::vector<Twin> libdeviceTwins(std::string_view libdeviceText) {
  std::vector<Twin> twins;
  for (const std::string_view line : split(libdeviceText, '\n')) {
    const std::size_t name = line.find("@__nv_");
    if (!line.starts_with("define ") || name == std::string_view::npos) continue;
    const std::size_t open = line.find('(', name);
    std::vector<std::string> parameters;
    for (const std::string_view parameter :
         split(line.substr(open + 1, line.rfind(')') - open - 1), ',')) {
      parameters.push_back(lastType(parameter));
    }
    const std::size_t stem = name + std::string_view("@__nv_").size();
    twins.push_back(libdeviceTwin(std::string(line.substr(stem, open - stem)),
                                  lastType(line.substr(0, name)), parameters));
  }
  return twins;
}

std::vector<Twin> intrinsicTwins() {
  std::vector<Twin> twins;
  for (const char* type : {"half", "bfloat", "float", "double"})
    IntrinsicTwins(type, twins).addAll();
  return twins;
}

std::string cudaKernel(std::string_view name, const Twin& twin) {
  std::string parameters, code = "int i = blockIdx.x * 128 + threadIdx.x;\n";
  for (std::size_t k = 0; k < twin.operandTypes.size(); ++k) {
    parameters += strFormat("long long* pool{}, ", k);
    code += strFormat("auto x{0} = *({1}*)(pool{0} + i);\n", k, cudaType(twin.operandTypes[k]));
  }
  for (int k = 0; k < kMostResults; ++k) {
    code += strFormat("[[maybe_unused]] void* out{0} = out + i * {1} + {0};\n", k, kMostResults);
  }
  return strFormat("{}extern \"C\" __global__ void {}({}long long* out) {{\n{}{}\n}}\n",
                   twin.cudaDeclaration, name, parameters, code, twin.cuda);
}

}  // namespace ptxkit::test
