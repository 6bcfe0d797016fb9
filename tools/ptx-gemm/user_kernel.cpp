#include "ptx-gemm/user_kernel.h"

#include <algorithm>
#include <cctype>

#include "object/cubin.h"
#include "ptxkit/program.h"
#include "support/files.h"
#include "support/invalid.h"
#include "support/text.h"
#include "support/try.h"

namespace ptxkit::tool {
namespace {

constexpr std::string_view kMarker = "ptx-gemm:";
constexpr std::string_view kDefaultArguments = "a, b, d, m, n, k";

std::string settingOr(const LaunchSettings& settings, std::string_view name,
                      std::string_view otherwise) {
  const auto found = settings.find(name);
  return found == settings.end() ? std::string(otherwise) : found->second;
}

/// Adds the settings of the text's comments, unless they are there already.
Result<void> readDirectives(const std::string& path, std::string_view text,
                            LaunchSettings& settings) {
  int number = 0;
  for (std::string_view line : split(text, '\n')) {
    ++number;
    line.remove_prefix(std::min(line.find_first_not_of(" \t/;*"), line.size()));
    const std::size_t equals = line.find('=');
    if (!line.starts_with(kMarker) || equals == std::string_view::npos) continue;
    if (trim(line).ends_with("*/")) line = line.substr(0, line.rfind("*/"));
    const std::string name = toLower(trim(line.substr(kMarker.size(), equals - kMarker.size())));
    if (std::ranges::find(kLaunchSettings, name, &LaunchSetting::name) == kLaunchSettings.end()) {
      return invalid(strFormat("{}, line {}: '{}' is no launch setting", path, number, name),
                     "use grid, block, args, shared, cluster, when or entry");
    }
    settings.emplace(name, trim(line.substr(equals + 1)));
  }
  return {};
}

Result<Dim3> extentOf(const LaunchSettings& settings, std::string_view name,
                      const Variables& variables) {
  const std::string text = settingOr(settings, name, "");
  const std::vector<std::string> parts = splitList(text);
  std::array<std::int64_t, 3> sizes{1, 1, 1};
  if (parts.empty() || parts.size() > sizes.size()) {
    return invalid(strFormat("the {} '{}' has {} dimensions", name, text, parts.size()),
                   "give one to three expressions, with commas between them");
  }
  for (std::size_t i = 0; i < parts.size(); ++i) {
    PTXKIT_TRY_ASSIGN(sizes[i], evaluate(parts[i], variables));
    if (sizes[i] >= 1) continue;
    return invalid(strFormat("in the {}, '{}' is {}", name, parts[i], sizes[i]),
                   "make it 1 or more; cdiv(m, 64) rounds up where m / 64 rounds down");
  }
  return Dim3(sizes[0], sizes[1], sizes[2]);
}

Result<LaunchConfig> configOf(const LaunchSettings& settings, const Variables& variables) {
  PTXKIT_TRY_ASSIGN(const Dim3 grid, extentOf(settings, "grid", variables));
  PTXKIT_TRY_ASSIGN(const Dim3 block, extentOf(settings, "block", variables));
  PTXKIT_TRY_ASSIGN(const auto shared, evaluate(settingOr(settings, "shared", "0"), variables));
  if (shared < 0) return invalid(strFormat("shared is {}", shared), "give 0 or more bytes");
  LaunchConfig config(grid, block);
  if (settings.contains("cluster")) {
    PTXKIT_TRY_ASSIGN(const Dim3 cluster, extentOf(settings, "cluster", variables));
    config.cluster(cluster);
  }
  return config.sharedBytes(shared);
}

}  // namespace

Variables variablesOf(const GemmProblem& problem, int multiprocessors) {
  return {{"m", problem.m()},
          {"n", problem.n()},
          {"k", problem.k()},
          {"lda", problem.lda()},
          {"ldb", problem.ldb()},
          {"ldd", problem.ldd()},
          {"batch", problem.batch()},
          {"stride_a", problem.strideA()},
          {"stride_b", problem.strideB()},
          {"stride_d", problem.strideD()},
          {"sms", multiprocessors}};
}

Result<BoundLaunch::Fetch> BoundLaunch::bindArgument(const std::string& text, std::size_t bytes,
                                                     const Variables& variables) {
  using Operands = const GemmArguments&;
  static const std::map<std::string, Fetch> kOperands{
      {"a", [](Operands o) { return o.a(); }},
      {"b", [](Operands o) { return o.b(); }},
      {"c", [](Operands o) { return o.c(); }},
      {"d", [](Operands o) { return o.d(); }},
      {"bias", [](Operands o) { return o.bias(); }},
      {"residual", [](Operands o) { return o.residual(); }},
      {"scale_a", [](Operands o) { return o.scaleA(); }},
      {"scale_b", [](Operands o) { return o.scaleB(); }},
      {"group_rows", [](Operands o) { return o.groupRows(); }},
      {"data", [](Operands o) { return o.epilogueData(); }},
      {"alpha", [](Operands o) { return o.alpha(); }},
      {"beta", [](Operands o) { return o.beta(); }},
      {"null", [](Operands) { return nullptr; }}};
  Fetch fetch;
  if (const auto operand = kOperands.find(toLower(text)); operand != kOperands.end()) {
    fetch = operand->second;
  } else {
    PTXKIT_TRY_ASSIGN(const std::int64_t value, evaluate(text, variables));
    const auto narrow = static_cast<std::int32_t>(value);
    fetch = [value](Operands) { return value; };
    if (bytes == sizeof narrow && narrow == value) fetch = [narrow](Operands) { return narrow; };
  }
  const std::size_t needed = fetch(GemmArguments(nullptr, nullptr, nullptr)).size();
  if (needed == bytes) return fetch;
  return invalid(
      strFormat("the argument '{}' takes {} bytes, but its parameter has {}", text, needed, bytes),
      "list the arguments in the order of the kernel's parameters");
}

Result<BoundLaunch> BoundLaunch::bind(const LaunchSettings& settings, const Variables& variables,
                                      const KernelInfo& kernel) {
  PTXKIT_TRY_ASSIGN(LaunchConfig config, configOf(settings, variables));
  const std::string list = settingOr(settings, "args", kDefaultArguments);
  const std::vector<std::string> arguments = splitList(list);
  if (arguments.size() != kernel.parameterCount()) {
    return invalid(strFormat("'{}' has {} parameters, but its arguments are the {} of '{}'",
                             kernel.name(), kernel.parameterCount(), arguments.size(), list),
                   "list one for each parameter with --args; null stands for an unused pointer");
  }
  BoundLaunch launch(std::move(config));
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    PTXKIT_TRY_ASSIGN(Fetch fetch, bindArgument(arguments[i], kernel.parameterSize(i), variables));
    launch.fetches_.push_back(std::move(fetch));
  }
  return launch;
}

std::vector<KernelArgument> BoundLaunch::arguments(const GemmArguments& operands) const {
  std::vector<KernelArgument> list;
  list.reserve(fetches_.size());
  for (const Fetch& fetch : fetches_) list.push_back(fetch(operands));
  return list;
}

Result<UserKernel> UserKernel::read(const std::string& path, LaunchSettings given) {
  PTXKIT_TRY_ASSIGN(std::string bytes, readFile(path));
  if (!object::isCubin(bytes)) PTXKIT_TRY(readDirectives(path, decodeText(bytes), given));
  for (const char* needed : {"grid", "block"}) {
    if (given.contains(needed)) continue;
    return invalid(
        strFormat("nothing gives the {} for '{}'", needed, path),
        strFormat("pass --{0}, or write a comment '{1} {0} = ...' in the file", needed, kMarker));
  }
  return UserKernel(path, std::move(bytes), std::move(given));
}

std::string UserKernel::name() const { return path_.substr(path_.rfind('/') + 1); }

Result<Artifact> UserKernel::compile(const Compiler& compiler, Target target,
                                     const Variables& variables) const {
  if (object::isCubin(bytes_)) return object::readCubin(bytes_, target, path_);
  PTXKIT_TRY_ASSIGN(const Source source, Source::fromBytes(bytes_, path_));
  CompileOptions options(target);
  for (const auto& [variable, value] : variables) {
    std::string macro = "GEMM_" + variable;
    std::ranges::transform(macro, macro.begin(), [](unsigned char c) { return std::toupper(c); });
    if (source.language() == Source::Language::Cuda && contains(source.bytes(), macro)) {
      options.define(macro, std::to_string(value));
    }
  }
  if (const std::string entry = settingOr(settings_, "entry", ""); contains(entry, "<")) {
    options.nameExpression(entry);
  }
  return compiler.compile(source, options);
}

Result<KernelInfo> UserKernel::entryOf(const Artifact& artifact) const {
  if (settings_.contains("entry")) return artifact.kernel(settings_.at("entry"));
  const std::vector<KernelInfo> kernels = artifact.kernels();
  if (kernels.size() == 1) return kernels.front();
  std::vector<std::string> names;
  names.reserve(kernels.size());
  for (const KernelInfo& kernel : kernels) names.push_back(kernel.name());
  return invalid(strFormat("'{}' has {} kernels", path_, kernels.size()),
                 kernels.empty() ? "define one, or name a template's instance with --entry"
                                 : "choose with --entry from " + join(names, ", "));
}

Result<GemmRun> UserKernel::prepare(const Device& device, const Compiler& compiler,
                                    const GemmProblem& problem) const {
  const Variables variables = variablesOf(problem, device.multiprocessorCount());
  const std::string condition = settingOr(settings_, "when", "1");
  PTXKIT_TRY_ASSIGN(const std::int64_t applies, evaluate(condition, variables));
  if (applies == 0) {
    return Error(ErrorCode::Unsupported, strFormat("it needs {}", condition), "use other shapes");
  }
  PTXKIT_TRY_ASSIGN(const Artifact artifact, compile(compiler, device.target(), variables));
  PTXKIT_TRY_ASSIGN(const KernelInfo entry, entryOf(artifact));
  PTXKIT_TRY_ASSIGN(const BoundLaunch launch, BoundLaunch::bind(settings_, variables, entry));
  PTXKIT_TRY_ASSIGN(const Program program, Program::load(artifact, device));
  PTXKIT_TRY_ASSIGN(const Kernel kernel, program.kernel(entry.symbol()));
  return GemmRun([kernel, launch](const GemmArguments& operands, const Stream& stream) {
    return kernel.launchWith(LaunchConfig(launch.config()).stream(stream),
                             launch.arguments(operands));
  });
}

}  // namespace ptxkit::tool
