#include "compile/cuda/front_end.h"

#include <algorithm>

#include "compile/cuda/diagnostics.h"
#include "compile/cuda/standard_headers.h"
#include "compile/targets.h"
#include "compile/temporary_folder.h"
#include "compile/vendor_output.h"
#include "support/text.h"

namespace ptxkit::compile {
namespace {

using vendor::Nvrtc;

void addFloatOptions(const codegen::FloatPolicy& floats, std::vector<std::string>& arguments) {
  if (floats.fastMath) arguments.emplace_back("--use_fast_math");
  const auto add = [&](std::string_view option, std::optional<bool> value) {
    if (value) arguments.push_back(strFormat("--{}={}", option, *value));
  };
  add("ftz", floats.flushDenormals);
  add("prec-div", floats.preciseDivision);
  add("prec-sqrt", floats.preciseSqrt);
  add("fmad", floats.contraction);
}

std::vector<std::string> argumentsFor(Version release, const Toolkit& toolkit,
                                      const CudaRequest& request) {
  const Options& options = request.options;
  const std::string target = request.target.toString();
  std::vector<std::string> arguments{"--gpu-architecture=" +
                                     (request.assemble ? target : "compute" + target.substr(2))};
  const bool namesStandard = std::ranges::any_of(options.nvrtcOptions, [](const auto& option) {
    return option.starts_with("-std") || option.starts_with("--std");
  });
  if (!namesStandard) arguments.emplace_back(release >= Version(11) ? "-std=c++17" : "-std=c++14");
  if (release >= Version(11, 5)) arguments.emplace_back("--device-int128");
  // NVRTC's own cache goes through the driver, and so would initialise it.
  if (release >= Version(12, 9)) arguments.emplace_back("--no-cache");
  if (release >= Version(12, 8) && !request.pchFolder.empty()) {
    arguments.insert(arguments.end(), {"--pch", "--pch-dir=" + request.pchFolder});
  }
  if (request.relocatable) arguments.emplace_back("--relocatable-device-code=true");
  if (options.lineInfo == true) arguments.emplace_back("--generate-line-info");
  addFloatOptions(options.floats, arguments);
  for (const auto& [name, value] : options.macros) {
    arguments.push_back(strFormat("--define-macro={}={}", name, value));
  }
  if (request.assemble) {
    for (const std::string& argument : ptxasArguments({request.target, options})) {
      arguments.push_back("--ptxas-options=" + argument);
    }
  }
  for (const std::string& folder : options.includeFolders) arguments.push_back("-I" + folder);
  arguments.insert(arguments.end(), options.nvrtcOptions.begin(), options.nvrtcOptions.end());
  for (const std::string& folder : toolkit.includeFolders()) arguments.push_back("-I" + folder);
  return arguments;
}

class Program {
 public:
  explicit Program(const Nvrtc& api) : api_(api) {}
  ~Program() {
    if (handle_ != nullptr) api_.destroyProgram(&handle_);
  }
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  Nvrtc::Status compile(const CudaRequest& request, const std::vector<std::string>& arguments,
                        const std::vector<std::string>& expressions) {
    std::vector<const char*> names;
    std::vector<const char*> texts;
    for (const auto& [name, text] : request.options.headers) {
      names.push_back(name.c_str());
      texts.push_back(text.c_str());
    }
    Nvrtc::Status status =
        api_.createProgram(&handle_, request.source.bytes().c_str(), request.source.name().c_str(),
                           static_cast<int>(names.size()), texts.data(), names.data());
    for (const std::string& expression : expressions) {
      if (status == Nvrtc::kSuccess) status = api_.addNameExpression(handle_, expression.c_str());
    }
    if (status != Nvrtc::kSuccess) return status;
    return api_.compileProgram(handle_, static_cast<int>(arguments.size()),
                               pointersTo(arguments).data());
  }

  std::string log() const {
    return handle_ == nullptr ? "" : fetchText(handle_, api_.getProgramLogSize, api_.getProgramLog);
  }

  CudaOutput output(const std::vector<std::string>& expressions) const {
    CudaOutput output{.ptx = fetchText(handle_, api_.getPtxSize, api_.getPtx), .log = log()};
    if (api_.getCubin != nullptr) {
      output.cubin = fetchBytes(handle_, api_.getCubinSize, api_.getCubin);
    }
    for (const std::string& expression : expressions) {
      const char* symbol = nullptr;
      if (api_.getLoweredName(handle_, expression.c_str(), &symbol) == Nvrtc::kSuccess) {
        output.symbols[expression] = symbol;
      }
    }
    return output;
  }

 private:
  const Nvrtc& api_;
  Nvrtc::Program handle_ = nullptr;
};

}  // namespace

Capabilities nvrtcCapabilities(const Nvrtc& nvrtc) {
  Capabilities capabilities{.maxPtx = ptxVersionOf(nvrtc.version)};
  int count = 0;
  if (nvrtc.getNumSupportedArchs != nullptr &&
      nvrtc.getNumSupportedArchs(&count) == Nvrtc::kSuccess) {
    std::vector<int> numbers(count);
    nvrtc.getSupportedArchs(numbers.data());
    for (const int sm : numbers) addVariants(sm, capabilities.maxPtx, capabilities.targets);
  }
  return capabilities;
}

Result<CudaOutput> compileCuda(const Nvrtc& nvrtc, const Toolkit& toolkit,
                               const CudaRequest& request) {
  std::vector<std::string> arguments = argumentsFor(nvrtc.version, toolkit, request);
  // A precompiled header is used again only with the same include folders.
  std::string standardFolder = request.pchFolder;
  std::optional<TemporaryFolder> temporary;
  if (standardFolder.empty() &&
      (contains(request.source.bytes(), "include") || !request.options.nvrtcOptions.empty())) {
    standardFolder = temporary.emplace().subfolder("include");
  }
  if (!standardFolder.empty()) {
    writeStandardHeaders(standardFolder);
    arguments.push_back("-I" + standardFolder);
  }

  std::vector<std::string> expressions = request.options.nameExpressions;
  for (;;) {
    Program program(nvrtc);
    const Nvrtc::Status status = program.compile(request, arguments, expressions);
    if (status == Nvrtc::kSuccess) {
      CudaOutput output = program.output(expressions);
      output.warnings = nvrtcWarnings(output.log, standardFolder);
      if (!output.ptx.empty()) return output;
      return Error(ErrorCode::InvalidArgument, "NVRTC made no PTX",
                   "remove the NVRTC option that asks for another output", output.log);
    }
    std::string log = program.log();
    const auto belongsElsewhere = [&](const std::string& expression) {
      return request.relocatable && blamesExpression(log, expression);
    };
    if (std::erase_if(expressions, belongsElsewhere) == 0) {
      return nvrtcError(nvrtc, status, std::move(log), toolkit);
    }
  }
}

}  // namespace ptxkit::compile
