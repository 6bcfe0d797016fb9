#include "gemm/jit/device_code.h"

#include <algorithm>
#include <optional>

#include "support/embedded_file.h"
#include "support/text.h"
#include "support/try.h"

namespace ptxkit {
std::span<const EmbeddedFile> gemmKernelFiles();
}

namespace ptxkit::gemm {
namespace {

struct Field {
  std::size_t start, size;
  std::string name;
};

std::optional<Field> findField(const std::string& line, std::string_view opening) {
  const std::size_t start = line.find(opening);
  if (start == std::string::npos) return std::nullopt;
  const std::size_t size = line.find('}', start) + 1 - start;
  return Field{start, size, line.substr(start + opening.size(), size - opening.size() - 1)};
}

}  // namespace

std::string mmaSyncForm(DataType input) {
  return strFormat("m16n8k{0}.row.col.f32.{1}.{1}.f32", 32 / elementBytes(input), typeName(input));
}

Constants::Constants(const Problem& problem) {
  add("kM", static_cast<int>(problem.m));
  add("kN", static_cast<int>(problem.n));
  add("kK", static_cast<int>(problem.k));
  add("kColumns", static_cast<int>(problem.outputColumns()));
  add("kSwiGlu", problem.activation == Activation::SwiGlu)
      .add("kHalves", productColumnsPerOutput(problem));
  add("kBatch", static_cast<int>(problem.batch));
  add("kInputBytes", elementBytes(problem.input));
  add("kLdd", problem.ldd).add("kStrideD", problem.strideD).add("kAlignment", problem.alignment);
  add("kAddend", problem.addend).add("kBias", problem.bias).add("kScaled", problem.scaled);
  add("kGeluByTanh", isGeluByTanh(problem));
  add("kResidual", problem.residual).add("kCustomEpilogue", !problem.customEpilogue.empty());
  entries_.push_back({"kOutput", "Number", std::to_string(static_cast<int>(problem.output))});
  entries_.push_back(
      {"kActivation", "Activation", std::to_string(static_cast<int>(problem.activation))});
}

Constants& Constants::add(std::string_view name, int value) {
  entries_.push_back({name, "int", std::to_string(value)});
  return *this;
}

Constants& Constants::add(std::string_view name, std::int64_t value) {
  entries_.push_back({name, "i64", std::to_string(value)});
  return *this;
}

Constants& Constants::add(std::string_view name, bool value) {
  entries_.push_back({name, "bool", value ? "true" : "false"});
  return *this;
}

Constants& Constants::addText(std::string_view name, std::string text) {
  entries_.push_back({name, {}, std::move(text)});
  return *this;
}

std::string Constants::toCuda() const {
  std::string text;
  for (const Entry& entry : entries_) {
    text += strFormat("constexpr auto {} = {}({});\n", entry.name, entry.cudaType, entry.value);
  }
  return text;
}

std::string Constants::valueOf(std::string_view name) const {
  const auto entry = std::ranges::find(entries_, name, &Entry::name);
  // An unknown name stays as it is, and the IR parser points at it.
  return entry != entries_.end() ? entry->value : std::string(name);
}

std::string Constants::expand(std::string_view text) const {
  std::string expanded;
  for (const std::string_view templateLine : split(text, '\n')) {
    std::string line(templateLine);
    while (const std::optional<Field> field = findField(line, "${")) {
      line.replace(field->start, field->size, valueOf(field->name));
    }
    const std::optional<Field> each = findField(line, "$each{");
    const std::int64_t copies = each ? parseInteger(valueOf(each->name)).value_or(0) : 1;
    for (std::int64_t copy = 0; copy < copies; ++copy) {
      expanded +=
          each ? std::string(line).replace(each->start, each->size, std::to_string(copy)) : line;
      expanded += '\n';
    }
  }
  return expanded;
}

std::string_view deviceFile(std::string_view name) {
  return embeddedBytes(gemmKernelFiles(), name);
}

KernelCode cudaKernel(std::string_view file, const Problem& problem, const Constants& constants,
                      Target target) {
  CompileOptions options(target);
  for (const EmbeddedFile& header : gemmKernelFiles()) {
    if (header.name.ends_with("h"))
      options.header(std::string(header.name), std::string(header.bytes));
  }
  options.header("constants.cuh", constants.toCuda());
  options.header("custom_epilogue.cuh", problem.customEpilogue + "\n");
  return {Source::cuda(std::string(deviceFile(file)), std::string(file)), options};
}

Result<Kernel> loadKernel(const Device& device, const Compiler& compiler, const KernelCode& code) {
  PTXKIT_TRY_ASSIGN(const Artifact artifact, compiler.compile(code.source, code.options));
  PTXKIT_TRY_ASSIGN(const Program program, Program::load(artifact, device));
  const std::string& file = code.source.name();
  return program.kernel(file.substr(0, file.find('.')));
}

}  // namespace ptxkit::gemm
