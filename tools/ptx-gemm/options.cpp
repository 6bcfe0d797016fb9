#include "ptx-gemm/options.h"

#include <CLI/CLI.hpp>

#include "common/tool.h"
#include "ptx-gemm/user_kernel.h"

namespace ptxkit::tool {
namespace {

constexpr const char* kExamples = R"text(Examples:
  ptx-gemm --shape 4096x4096x4096
  ptx-gemm --shapes bench/gemm/shapes.csv --tune --json run.json --html run.html
  ptx-gemm --shapes bench/gemm/shapes.csv --class decode --dtype fp8
  ptx-gemm --shape 4096x28672x4096 --epilogue swiglu
  ptx-gemm --groups bench/gemm/experts.csv --scaling block
  ptx-gemm --kernel examples/gemm-kernels/tensor_cores.cu
  ptx-gemm --kernel my.ll --grid 'cdiv(n,16),cdiv(m,16)' --block 16,16 --args a,b,d,m,n,k
  ptx-gemm --from-json run.json --html run.html

Exit status: 0 if every kernel was right, 1 if one was wrong or an input was refused, 2 for a
wrong call.)text";

void addProblems(CLI::App& app, GemmToolOptions& options) {
  ProblemOptions& problem = options.problem;
  app.option_defaults()->group("Problems (row-major D[m,n] = A[m,k] * B[n,k]^T)");
  app.add_option("--shape", options.shapes, "May be repeated (default: 4096x4096x4096)")
      ->type_name("MxNxK");
  app.add_option("--shapes", options.shapesFile, "Columns m, n, k, and perhaps name, class, batch")
      ->type_name("CSV");
  app.add_option("--groups", options.groupsFile,
                 "Grouped products: columns n, k, rows_of_each_expert, and perhaps name, class")
      ->type_name("CSV")
      ->excludes("--shapes");
  app.add_flag("--masked", problem.masked, "Give each group room of its own, in place of offsets")
      ->needs("--groups");
  app.add_option("--class", options.groups, "Only the file's shapes of these classes")
      ->delimiter(',');
  app.add_option("--name", options.names, "Only the file's shapes of these names")->delimiter(',');
  app.add_option("--dtype", problem.inputType,
                 "bf16 (default), f16, f32, tf32, e4m3 (fp8) or e5m2");
  app.add_option("--scaling", problem.scaling, "Scales of A and B; e4m3 becomes the default type")
      ->transform(CLI::IsMember({"tensor", "row", "block"}, CLI::ignore_case));
  app.add_option("--out-dtype", problem.outputType,
                 "f16, bf16 or f32 (default: as the input; bf16 for FP8)");
  app.add_option("--epilogue", problem.epilogue,
                 "Any of scaled, addend, bias, relu|gelu|silu|swiglu, residual, joined by +");
  app.add_option("--custom-epilogue", options.customEpilogueFile,
                 "CUDA C++ that defines epilogue()")
      ->type_name("FILE");
  app.add_flag("--transpose-a", problem.transposedA, "A is stored as [k,m]");
  app.add_flag("--transpose-b", problem.transposedB, "B is stored as [k,n]");
  app.add_option("--lda", problem.lda, "A's leading dimension, such as 'roundup(k,64)'")
      ->type_name("EXPR");
  app.add_option("--ldb", problem.ldb, "B's leading dimension")->type_name("EXPR");
  app.add_option("--ldd", problem.ldd, "D's leading dimension")->type_name("EXPR");
  app.add_option("--batch", problem.batch, "Matrices in a strided batch (default: 1)");
  app.add_option("--alignment", problem.alignment, "Of every pointer, in bytes (default: 256)");
}

void addContenders(CLI::App& app, GemmToolOptions& options) {
  app.option_defaults()->group("Contenders");
  app.add_flag("--tune", options.tune,
               "Measure the best JIT candidate beside the cost model's pick");
  app.add_option("--candidates", options.candidates, "Tune over this many (default: 12)");
  app.add_flag("--remember", options.remember,
               "Tune, and store the winners for the library's Gemm");
  app.add_option("--max-m", options.maxM, "One Gemm for each n and k serves every m up to this")
      ->check(CLI::PositiveNumber)
      ->excludes("--tune", "--candidates", "--remember");
  app.add_flag("--no-jit", options.noJit, "Leave the JIT kernels out");
  app.add_flag("--no-cublaslt", options.noCublasLt, "Leave cuBLASLt out");

  app.option_defaults()->group("Your own kernel (give a setting once, or once for each --kernel)");
  app.add_option("--kernel", options.kernels, "A .ll, .bc, .cu, .ptx or .cubin file")
      ->type_name("FILE");
  for (const LaunchSetting& setting : kLaunchSettings) {
    const std::string name(setting.name);
    app.add_option("--" + name, options.launchSettings[name], std::string(setting.help));
  }
}

void addMethod(CLI::App& app, GemmToolOptions& options) {
  app.option_defaults()->group("Method");
  app.add_option("--samples", options.samples, "For each contender; 6 or more (default: 21)");
  app.add_option("--sample-ms", options.sampleMilliseconds,
                 "The length of one sample (default: 3)");
  app.add_flag("--sustained", options.sustained,
               "Take 11 samples of 200 ms, so that clocks settle");
  app.add_flag("--burst", options.burst,
               "Take samples of 1 ms with rests, so that clocks stay high")
      ->excludes("--sustained");
  app.add_flag("--verify-only", options.verifyOnly, "Time nothing")->excludes("--remember");
  app.add_option("--seed", options.seed, "For the random inputs (default: 1)");
  app.add_option("--device", options.device, "The GPU's ordinal (default: 0)");
  app.add_option("--cuda-home", options.cudaHome, "The toolkit to use")->type_name("DIR");
}

void addOutput(CLI::App& app, GemmToolOptions& options) {
  app.option_defaults()->group("Output");
  app.add_option("--json", options.jsonFile, "Write all samples and figures; - for stdout")
      ->type_name("OUT");
  app.add_option("--html", options.htmlFile, "Write a page with charts; - for stdout")
      ->type_name("OUT");
  app.add_option("--from-json", options.fromJsonFile, "Show an earlier run again, with no GPU")
      ->type_name("FILE")
      ->excludes("--shape", "--shapes", "--groups", "--kernel", "--class", "--name", "--tune",
                 "--max-m");
  app.add_flag("--list", options.list, "Print the selected shapes as they were read, and stop");
  app.add_flag("-v,--verbose", options.verbosity, "Show each candidate; twice, each step too");
  app.add_flag("-q,--quiet", options.quiet, "Show no progress");
}

}  // namespace

std::optional<int> parseOptions(std::vector<std::string> arguments, GemmToolOptions& options) {
  CLI::App app("Verifies GEMM kernels, and times them against cuBLASLt.", kProgram);
  addProblems(app, options);
  addContenders(app, options);
  addMethod(app, options);
  addOutput(app, options);
  app.option_defaults()->group("Options");
  app.footer(kExamples);
  app.final_callback([&options] {
    for (const auto& [name, values] : options.launchSettings) {
      if (!values.empty() && options.kernels.empty())
        throw CLI::RequiresError("--" + name, "--kernel");
      if (values.size() > 1 && values.size() != options.kernels.size()) {
        throw CLI::ValidationError("--" + name, "give it once, or once for each --kernel");
      }
    }
    if (!options.jsonFile.empty() && options.jsonFile == options.htmlFile) {
      throw CLI::ValidationError("--json and --html name the same file");
    }
  });
  return parseArguments(app, std::move(arguments));
}

}  // namespace ptxkit::tool
