#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "common/tool.h"
#include "ptx-gemm/options.h"
#include "ptx-gemm/time_limit.h"
#include "ptx-gemm/user_kernel.h"
#include "support/files.h"
#include "support/text.h"
#include "support/try.h"

namespace ptxkit::tool {
namespace {

constexpr const char* kDefaultShape = "4096x4096x4096";
constexpr int kSustainedSamples = 11;
constexpr double kSustainedMilliseconds = 200;
constexpr double kBurstMilliseconds = 1, kRestMilliseconds = 100;

/// Results go to stdout and progress to stderr. On a terminal, each step replaces the last.
class Console {
 public:
  explicit Console(const GemmToolOptions& options)
      : options_(options), inPlace_(isatty(STDERR_FILENO) != 0 && options.verbosity < 2) {}

  void step(std::string_view text) {
    // Off a terminal, only the first step of each shape is worth a line.
    const std::string subject(text.substr(0, text.find(": ")));
    const bool repeats = std::exchange(subject_, subject) == subject;
    if (options_.quiet || (repeats && !inPlace_ && options_.verbosity < 2)) return;
    const std::string line =
        printable(std::string(inPlace_ || options_.verbosity >= 2 ? text : subject));
    clearStep();
    std::fputs((inPlace_ ? line.substr(0, kLongestStep) : line + "\n").c_str(), stderr);
  }

  void text(std::string_view piece) {
    clearStep();
    // A report on stdout must be alone there.
    if (options_.jsonFile == "-" || options_.htmlFile == "-") {
      if (!options_.quiet) std::fwrite(piece.data(), 1, piece.size(), stderr);
    } else if (written_) {
      written_ = writeOutput("-", piece);
    }
  }

  void clearStep() const {
    if (inPlace_ && !options_.quiet) std::fputs("\r\033[K", stderr);
  }
  const Result<void>& written() const { return written_; }

 private:
  static constexpr std::size_t kLongestStep = 79;

  const GemmToolOptions& options_;
  bool inPlace_;
  std::string subject_;
  Result<void> written_;
};

Result<std::string> readInput(const std::string& path) {
  return path == "-" ? readAll(STDIN_FILENO, "standard input") : readFile(path);
}

Result<std::vector<Shape>> chosenShapes(const GemmToolOptions& options) {
  std::vector<Shape> shapes;
  const bool grouped = !options.groupsFile.empty();
  if (const std::string& file = grouped ? options.groupsFile : options.shapesFile; !file.empty()) {
    PTXKIT_TRY_ASSIGN(const std::string bytes, readInput(file));
    PTXKIT_TRY_ASSIGN(const ShapeList list,
                      (grouped ? parseGroupedShapes : parseShapes)(bytes, file));
    for (const std::string& column : list.ignoredColumns) {
      warn(kProgram, strFormat("the column '{}' of '{}' is not used", column, file));
    }
    shapes = list.shapes;
  }
  PTXKIT_TRY_ASSIGN(shapes, selectShapes(shapes, options.groups, options.names));
  std::vector<std::string> typed = options.shapes;
  if (shapes.empty() && typed.empty()) typed.emplace_back(kDefaultShape);
  for (const std::string& text : typed) {
    PTXKIT_TRY_ASSIGN(Shape shape, parseShape(text));
    shapes.push_back(std::move(shape));
  }
  return shapes;
}

Result<void> listShapes(const GemmToolOptions& options) {
  PTXKIT_TRY_ASSIGN(const std::vector<Shape> shapes, chosenShapes(options));
  std::string text;
  for (const Shape& shape : shapes) {
    std::string parts = shape.batch > 1 ? strFormat(" batch {}", shape.batch) : "";
    if (!shape.groupRows.empty()) parts += strFormat(" in {} groups", shape.groupRows.size());
    text += strFormat("{}x{}x{}{} {}{}\n", shape.m, shape.n, shape.k, parts, shape.name,
                      shape.group.empty() ? "" : " (" + shape.group + ")");
  }
  return writeOutput("-", text);
}

Result<std::vector<GemmProblem>> addProblems(const GemmToolOptions& options,
                                             GemmComparison& comparison) {
  ProblemOptions settings = options.problem;
  if (!options.customEpilogueFile.empty()) {
    PTXKIT_TRY_ASSIGN(const std::string bytes, readFile(options.customEpilogueFile));
    settings.customEpilogue = decodeText(bytes) + "\n";
  }
  PTXKIT_TRY_ASSIGN(const std::vector<Shape> shapes, chosenShapes(options));
  std::vector<GemmProblem> problems;
  for (const Shape& shape : shapes) {
    PTXKIT_TRY_ASSIGN(GemmProblem problem, makeProblem(shape, settings));
    comparison.addGrouped(problem, shape.groupRows, shape.name, shape.group);
    problems.push_back(std::move(problem));
  }
  return problems;
}

void setMethod(const GemmToolOptions& options, GemmComparison& comparison) {
  comparison.jit(!options.noJit)
      .cublasLt(!options.noCublasLt)
      .tune(options.tune || options.remember || options.candidates)
      .remember(options.remember)
      .maxM(options.maxM)
      .timed(!options.verifyOnly)
      .seed(options.seed);
  if (options.sustained)
    comparison.samples(kSustainedSamples).sampleMilliseconds(kSustainedMilliseconds);
  if (options.burst)
    comparison.sampleMilliseconds(kBurstMilliseconds).restMilliseconds(kRestMilliseconds);
  if (options.candidates) comparison.candidates(*options.candidates);
  if (options.samples) comparison.samples(*options.samples);
  if (options.sampleMilliseconds) comparison.sampleMilliseconds(*options.sampleMilliseconds);
}

Result<std::vector<UserKernel>> readKernels(const GemmToolOptions& options) {
  std::vector<UserKernel> kernels;
  for (std::size_t i = 0; i < options.kernels.size(); ++i) {
    LaunchSettings given;
    for (const auto& [name, values] : options.launchSettings) {
      if (!values.empty()) given[name] = values[values.size() == 1 ? 0 : i];
    }
    PTXKIT_TRY_ASSIGN(UserKernel kernel, UserKernel::read(options.kernels[i], given));
    kernels.push_back(std::move(kernel));
  }
  return kernels;
}

/// Two kernels from files of one name are told apart by their place on the command line.
std::string contenderName(const std::vector<UserKernel>& kernels, std::size_t index) {
  const std::string name = kernels[index].name();
  const bool shared = std::ranges::count(kernels, name, &UserKernel::name) > 1;
  return shared ? strFormat("{}#{}", name, index + 1) : name;
}

struct Machine {
  Device device;
  Compiler compiler;
};

Result<Machine> openMachine(const GemmToolOptions& options) {
  DiscoveryOptions discovery;
  if (!options.cudaHome.empty()) discovery.cudaHome(options.cudaHome);
  PTXKIT_TRY_ASSIGN(const Toolkit toolkit, Toolkit::discover(discovery));
  if (!options.noCublasLt) PTXKIT_TRY(toolkit.require("cublaslt"));
  PTXKIT_TRY_ASSIGN(Device device, Device::open(options.device, toolkit));
  PTXKIT_TRY_ASSIGN(Compiler compiler, Compiler::create(CompilerOptions().toolkit(toolkit)));
  return Machine{std::move(device), std::move(compiler)};
}

Result<GemmReport> compare(const GemmToolOptions& options, Console& console) {
  GemmComparison comparison;
  setMethod(options, comparison);
  PTXKIT_TRY_ASSIGN(const std::vector<GemmProblem> problems, addProblems(options, comparison));
  PTXKIT_TRY_ASSIGN(const std::vector<UserKernel> kernels, readKernels(options));
  // Inputs are checked first, so that they can be checked on a machine with no GPU.
  std::optional<Machine> machine;
  const auto giveUp = [&](const Error& error) {
    console.clearStep();
    // Destructors would wait for the kernel.
    std::_Exit(refuse(kProgram, error));
  };
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    const std::string name = contenderName(kernels, i);
    comparison.contender(name, [&, i, name](const GemmProblem& problem) -> Result<GemmRun> {
      PTXKIT_TRY_ASSIGN(GemmRun run,
                        kernels[i].prepare(machine->device, machine->compiler, problem));
      return withTimeLimit(std::move(run), name, problem, giveUp);
    });
  }
  PTXKIT_TRY(comparison.validate());
  PTXKIT_TRY_ASSIGN(machine, openMachine(options));
  // A kernel that does not compile or bind is one message now, not a failure on every shape later.
  for (const UserKernel& kernel : kernels) {
    const auto run = kernel.prepare(machine->device, machine->compiler, problems.front());
    if (!run && run.error().code() != ErrorCode::Unsupported) return run.error();
  }
  return comparison.onProgress([&](std::string_view step) { console.step(step); })
      .onText([&](std::string_view text) { console.text(text); }, options.verbosity > 0)
      .run(machine->device, machine->compiler);
}

Result<GemmReport> reload(const GemmToolOptions& options, Console& console) {
  PTXKIT_TRY_ASSIGN(const std::string json, readInput(options.fromJsonFile));
  Result<GemmReport> report = GemmReport::fromJson(json);
  if (!report) {
    const Error& error = report.error();
    return Error(error.code(), options.fromJsonFile + ": " + error.message(), error.remedy());
  }
  console.text(report->toText(options.verbosity > 0));
  return report;
}

/// So that a mistyped path does not cost a whole run.
Result<void> checkWritable(const std::string& path) {
  if (path.empty() || path == "-") return {};
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) return fileError("write", path, EISDIR);
  const std::string folder = path.substr(0, path.rfind('/') + 1) + ".";
  const bool exists = access(path.c_str(), F_OK) == 0;
  if (access(exists ? path.c_str() : folder.c_str(), W_OK) == 0) return {};
  return fileError("write", path, errno);
}

Result<void> run(const GemmToolOptions& options, Console& console) {
  if (options.list) return listShapes(options);
  PTXKIT_TRY(checkWritable(options.jsonFile));
  PTXKIT_TRY(checkWritable(options.htmlFile));
  PTXKIT_TRY_ASSIGN(const GemmReport report, options.fromJsonFile.empty()
                                                 ? compare(options, console)
                                                 : reload(options, console));
  if (!options.jsonFile.empty()) PTXKIT_TRY(writeOutput(options.jsonFile, report.toJson()));
  if (!options.htmlFile.empty()) PTXKIT_TRY(writeOutput(options.htmlFile, report.toHtml()));
  PTXKIT_TRY(console.written());

  const std::vector<std::string> failures = report.failures();
  if (failures.empty() || !options.fromJsonFile.empty()) return {};
  return Error(
      ErrorCode::VerificationFailed,
      strFormat("{} of the kernels failed, the first on {}", failures.size(), failures.front()),
      "see the lines marked WRONG. Matrices are row-major, and B is [n, k] unless "
      "--transpose-b is given");
}

}  // namespace
}  // namespace ptxkit::tool

int main(int argc, char** argv) {
  using namespace ptxkit::tool;
  GemmToolOptions options;
  if (const auto status = parseOptions({argv + 1, argv + argc}, options)) return *status;
  Console console(options);
  const ptxkit::Result<void> outcome = run(options, console);
  console.clearStep();
  return outcome ? kSuccess : refuse(kProgram, outcome.error());
}
