#include "gemm/jit/kernel_code.h"

#include <algorithm>
#include <optional>

#include "compile/among_many.h"
#include "gemm/jit/loaded_kernels.h"
#include "support/embedded_file.h"
#include "support/text.h"
#include "support/try.h"

namespace ptxkit {
std::span<const EmbeddedFile> gemmKernelFiles();
}

namespace ptxkit::gemm {
namespace {

/// The user's code comes after all of ours, so its names and macros cannot change the kernel.
constexpr std::string_view kCallOfCustomEpilogue = R"(#include "custom_epilogue.cuh"
PTXKIT_DEVICE float ptxkit::KernelConfig::ptxkitCustomEpilogue(
    float ptxkitValue, int ptxkitRow, int ptxkitColumn, const void* ptxkitData) {
  return ::epilogue(ptxkitValue, ptxkitRow, ptxkitColumn, ptxkitData);
}
)";

struct Placeholder {
  std::size_t start, size;
  std::string name;
};

std::optional<Placeholder> findPlaceholder(const std::string& line, std::string_view opening) {
  const std::size_t start = line.find(opening);
  if (start == std::string::npos) return std::nullopt;
  const std::size_t size = line.find('}', start) + 1 - start;
  return Placeholder{start, size, line.substr(start + opening.size(), size - opening.size() - 1)};
}

}  // namespace

ConfigFields::ConfigFields(const Problem& problem) {
  set("kM", static_cast<int>(problem.m));
  set("kDynamicM", problem.dynamicM);
  set("kDependentLaunch", problem.dependentLaunch).set("kConstantB", problem.constantB);
  set("kN", static_cast<int>(problem.n));
  set("kK", static_cast<int>(problem.k));
  set("kBatch", static_cast<int>(problem.batch));
  set("kColumns", static_cast<int>(problem.outputColumns()));
  set("kHalves", productColumnsPerOutput(problem));
  set("kInput", problem.input).set("kOutput", problem.output);
  set("kInputBytes", elementBytes(problem.input));
  set("kLdd", problem.ldd).set("kStrideD", problem.strideD).set("kAlignment", problem.alignment);
  set("kGroups", problem.groups).set("kMaskedGroups", problem.masked());
  set("kScaled", problem.has(Scaling::Tensor)).set("kRowScaled", problem.has(Scaling::Row));
  set("kBlockScaled", problem.has(Scaling::Block)).set("kBias", problem.bias);
  set("kAddend", problem.addend).set("kResidual", problem.residual);
  set({"kActivation", "Activation", std::to_string(static_cast<int>(problem.activation))});
  set("kSwiGlu", problem.activation == Activation::SwiGlu);
  set("kGeluByTanh", isGeluByTanh(problem));
}

ConfigFields& ConfigFields::set(Entry entry) {
  std::erase_if(entries_, [&](const Entry& earlier) { return earlier.name == entry.name; });
  entries_.push_back(std::move(entry));
  return *this;
}

ConfigFields& ConfigFields::set(std::string_view name, int value) {
  return set({name, "int", std::to_string(value)});
}

ConfigFields& ConfigFields::set(std::string_view name, std::int64_t value) {
  return set({name, "i64", std::to_string(value)});
}

ConfigFields& ConfigFields::set(std::string_view name, bool value) {
  return set({name, "bool", value ? "true" : "false"});
}

ConfigFields& ConfigFields::set(std::string_view name, DataType value) {
  return set({name, "DataType", std::to_string(static_cast<int>(value))});
}

ConfigFields& ConfigFields::setText(std::string_view name, std::string text) {
  return set({name, {}, std::move(text)});
}

ConfigFields& ConfigFields::addMember(std::string_view line) {
  members_ += strFormat("  {}\n", line);
  return *this;
}

std::string ConfigFields::toCuda() const {
  std::string text;
  for (const Entry& entry : entries_) {
    text += strFormat("  static constexpr auto {} = {}({});\n", entry.name, entry.cudaType,
                      entry.value);
  }
  return text + members_;
}

std::string ConfigFields::valueOf(std::string_view name) const {
  const auto entry = std::ranges::find(entries_, name, &Entry::name);
  // An unknown name stays as it is, and the IR parser points at it.
  return entry != entries_.end() ? entry->value : std::string(name);
}

std::string ConfigFields::expand(std::string_view text) const {
  std::string expanded;
  for (const std::string_view templateLine : split(text, '\n')) {
    std::string line(templateLine);
    while (const std::optional<Placeholder> found = findPlaceholder(line, "${")) {
      line.replace(found->start, found->size, valueOf(found->name));
    }
    const std::optional<Placeholder> each = findPlaceholder(line, "$each{");
    const std::int64_t copies = each ? parseInteger(valueOf(each->name)).value_or(0) : 1;
    for (std::int64_t copy = 0; copy < copies; ++copy) {
      expanded +=
          each ? std::string(line).replace(each->start, each->size, std::to_string(copy)) : line;
      expanded += '\n';
    }
  }
  return expanded;
}

std::string_view kernelFile(std::string_view path) {
  return embeddedBytes(gemmKernelFiles(), path);
}

KernelCode cudaKernel(KernelTemplate kernel, const ConfigFields& fields,
                      const std::string& customEpilogue, Target target) {
  const std::string entry = strFormat("ptxkit::{}<ptxkit::KernelConfig>", kernel.name);
  CompileOptions options(target);
  options.nameExpression(entry);
  for (const EmbeddedFile& header : gemmKernelFiles()) {
    if (header.name.ends_with("h"))
      options.header(strFormat("gemm/kernels/{}", header.name), std::string(header.bytes));
  }
  std::string text = strFormat(
      "#include \"gemm/kernels/{}\"\n"
      "namespace ptxkit {{\n"
      "struct KernelConfig {{\n{}"
      "  static constexpr bool kCustomEpilogue = {};\n"
      "  PTXKIT_DEVICE static float ptxkitCustomEpilogue(float, int, int, const void*);\n"
      "}};\n"
      "}}\n",
      kernel.header, fields.toCuda(), !customEpilogue.empty());
  if (!customEpilogue.empty()) {
    options.header("custom_epilogue.cuh", customEpilogue + "\n");
    text += kCallOfCustomEpilogue;
  }
  // The source is named after the header: sm90_gemm.cu.
  std::string stem(kernel.header.substr(0, kernel.header.find('.')));
  std::ranges::replace(stem, '/', '_');
  return {Source::cuda(text, strFormat("{}.cu", stem)), options, entry};
}

Params paramsOf(const Problem& problem, const Arguments& arguments) {
  return {.d = arguments.d,
          .c = arguments.c,
          .bias = arguments.bias,
          .residual = arguments.residual,
          .scaleA = static_cast<const float*>(arguments.scaleA),
          .scaleB = static_cast<const float*>(arguments.scaleB),
          .epilogueData = arguments.epilogueData,
          .alpha = arguments.alpha,
          .beta = arguments.beta,
          .a = arguments.a,
          .b = arguments.b,
          .m = static_cast<int>(rowsOf(problem, arguments)),
          .groupRows = static_cast<const int*>(arguments.groupRows),
          .scalePitchA = static_cast<int>(scalePitchA(problem, arguments)),
          .scalePitchB = static_cast<int>(scalePitchB(problem, arguments))};
}

Result<Kernel> loadKernel(const Device& device, const Compiler& compiler, const KernelCode& code) {
  PTXKIT_TRY_ASSIGN(const Artifact artifact,
                    compile::compileAmongMany(compiler, code.source, code.options));
  return loadShared(device, artifact, code.entry);
}

}  // namespace ptxkit::gemm
