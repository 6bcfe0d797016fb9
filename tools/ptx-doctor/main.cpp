#include <CLI/CLI.hpp>

#include "common/tool.h"
#include "ptx-doctor/report.h"
#include "support/text.h"

namespace ptxkit::doctor {
namespace {

constexpr std::string_view kProgram = "ptx-doctor";
constexpr const char* kExamples = R"(Examples:
  ptx-doctor                                  what would be used, and what is wrong
  ptx-doctor --explain                        every place looked at, and why it lost
  ptx-doctor --require 'cuda>=12.4' --require cublaslt --load
  ptx-doctor --json --cuda-home /opt/cuda --arch sm_90a

Exit status: 0, or 1 if a requirement or a setting fails, or 2 for a wrong call.)";

struct Arguments {
  std::string cudaHome;
  std::string sysroot;
  std::string arch;
  std::vector<std::string> sitePackages;
  std::vector<std::string> requirements;
  bool json = false;
  bool load = false;
  bool explain = false;
};

struct Requirement {
  std::string name;
  Version atLeast;
};

std::optional<Requirement> parseRequirement(std::string_view text) {
  const std::size_t sign = text.find(">=");
  const std::string name = toLower(trim(text.substr(0, sign)));
  const std::optional<Version> version =
      sign == std::string_view::npos ? Version() : Version::parse(trim(text.substr(sign + 2)));
  if (!version || name.empty() || name.find_first_of("<=>") != std::string::npos) return {};
  return Requirement{name, *version};
}

void declare(CLI::App& app, Arguments& arguments) {
  const auto notEmpty = [](const std::string& text) { return text.empty() ? "is empty" : ""; };
  app.footer(kExamples);
  app.add_flag("--json", arguments.json, "Print JSON instead of a table");
  app.add_option("--cuda-home", arguments.cudaHome, "Use this toolkit instead of searching")
      ->type_name("DIR")
      ->check(notEmpty);
  app.add_option("--sysroot", arguments.sysroot, "Put this before every built-in location")
      ->type_name("DIR")
      ->check(notEmpty);
  app.add_option("--site-packages", arguments.sitePackages, "Look for wheels here too")
      ->type_name("DIR")
      ->allow_extra_args(false)
      ->check(notEmpty);
  app.add_option("--arch", arguments.arch, "Check that the toolkit compiles for this architecture")
      ->type_name("sm_XX")
      ->check([](const std::string& text) {
        const Result<Target> target = Target::parse(text);
        return target ? "" : target.error().message();
      });
  app.add_option("--require", arguments.requirements,
                 "Fail without this component, or `cuda` for the toolkit")
      ->type_name("NAME[>=VERSION]")
      ->allow_extra_args(false)
      ->check([](const std::string& text) {
        return parseRequirement(text) ? "" : "'" + text + "' is not NAME or NAME>=VERSION";
      });
  app.add_flag("--load", arguments.load, "Load each library; a required one must then load");
  app.add_flag("--explain", arguments.explain, "List every place looked at, and why it lost");
}

Result<void> check(const Requirement& requirement, const Report& report) {
  const Result<Component> found = report.toolkit.require(requirement.name, requirement.atLeast);
  if (!found) return found.error();
  for (const ComponentReport& component : report.components) {
    if (component.name == requirement.name && component.loaded && !*component.loaded) {
      return component.loaded->error();
    }
  }
  return {};
}

int run(const Arguments& arguments) {
  DiscoveryOptions options;
  options.cudaHome(arguments.cudaHome).sysroot(arguments.sysroot);
  for (const std::string& folder : arguments.sitePackages) options.sitePackages(folder);
  const Result<Toolkit> toolkit = Toolkit::discover(options);
  if (!toolkit) return tool::refuse(kProgram, toolkit.error());
  for (const std::string& text : arguments.requirements) {
    const Result<Component> found = toolkit->require(parseRequirement(text)->name);
    if (!found && found.error().code() == ErrorCode::InvalidArgument) {
      tool::refuse(kProgram, found.error());
      return tool::kWrongCall;
    }
  }

  Request request{.load = arguments.load};
  if (!arguments.arch.empty()) request.arch = *Target::parse(arguments.arch);
  const Report report = examine(*toolkit, request);
  const Result<void> written =
      tool::writeOutput("-", (arguments.json ? toJson : toText)(report, arguments.explain));
  if (!written) return tool::refuse(kProgram, written.error());
  if (!arguments.json) {
    for (const std::string& warning : report.warnings) tool::warn(kProgram, warning);
  }

  int status = tool::kSuccess;
  for (const std::string& text : arguments.requirements) {
    const Result<void> met = check(*parseRequirement(text), report);
    if (!met) status = tool::refuse(kProgram, met.error());
  }
  return status;
}

}  // namespace
}  // namespace ptxkit::doctor

int main(int argc, char** argv) {
  using namespace ptxkit;
  CLI::App app("Shows which parts of CUDA ptxkit would use, why, and what is wrong with them.",
               std::string(doctor::kProgram));
  doctor::Arguments arguments;
  doctor::declare(app, arguments);
  const std::optional<int> finished = tool::parseArguments(app, {argv + 1, argv + argc});
  return finished ? *finished : doctor::run(arguments);
}
