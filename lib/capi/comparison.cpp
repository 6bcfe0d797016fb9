#include <memory>

#include "capi/boundary.h"
#include "capi/gemm.h"
#include "capi/options.h"
#include "capi/structs.h"
#include "ptxkit/gemm_comparison.h"
#include "support/invalid.h"

using namespace ptxkit;
using namespace ptxkit::capi;

struct ptxkit_gemm_comparison {
  struct Contender {
    std::string name;
    ptxkit_gemm_contender call;
    void* context;
  };

  explicit ptxkit_gemm_comparison(GemmComparison settings) : value(std::move(settings)) {}

  GemmComparison value;
  std::vector<Contender> contenders;
};

namespace {

using Contender = ptxkit_gemm_comparison::Contender;

constexpr OptionSetter<GemmComparison> kComparisonOptions[] = {
    {"jit", [](GemmComparison& c, OptionValue& v) { c.jit(v.flag()); }},
    {"cublaslt", [](GemmComparison& c, OptionValue& v) { c.cublasLt(v.flag()); }},
    {"tune", [](GemmComparison& c, OptionValue& v) { c.tune(v.flag()); }},
    {"candidates", [](GemmComparison& c, OptionValue& v) { c.candidates(v.number()); }},
    {"max_m", [](GemmComparison& c, OptionValue& v) { c.maxM(v.number()); }},
    {"timed", [](GemmComparison& c, OptionValue& v) { c.timed(v.flag()); }},
    {"samples", [](GemmComparison& c, OptionValue& v) { c.samples(v.number()); }},
    {"sample_ms", [](GemmComparison& c, OptionValue& v) { c.sampleMilliseconds(v.real()); }},
    {"rest_ms", [](GemmComparison& c, OptionValue& v) { c.restMilliseconds(v.real()); }},
    {"tolerance", [](GemmComparison& c, OptionValue& v) { c.tolerance(v.real()); }},
    {"seed", [](GemmComparison& c, OptionValue& v) { c.seed(v.amount()); }},
};

ptxkit_gemm_arguments toStruct(const GemmArguments& given) {
  ptxkit_gemm_arguments arguments = PTXKIT_GEMM_ARGUMENTS(given.a(), given.b(), given.d());
  arguments.alpha = given.alpha();
  arguments.beta = given.beta();
  arguments.c = given.c();
  arguments.bias = given.bias();
  arguments.scale_a = given.scaleA();
  arguments.scale_b = given.scaleB();
  arguments.residual = given.residual();
  arguments.epilogue_data = given.epilogueData();
  arguments.group_rows = given.groupRows();
  return arguments;
}

Result<void> takeStep(const Contender& contender, int step, std::size_t problem,
                      const ptxkit_gemm_arguments* arguments, void* stream) {
  const char* message = nullptr;
  const int code = contender.call(contender.context, step, problem, arguments, stream, &message);
  if (code == 0) return {};
  return Error(static_cast<ErrorCode>(code), message != nullptr ? message : "it gave no reason",
               "mend the contender");
}

void enter(const Contender& contender, GemmComparison& comparison) {
  // Problems are prepared in their order, each just before its runs.
  const auto prepared = std::make_shared<std::size_t>(0);
  const auto stepOf = [&contender, prepared](int step) -> GemmRun {
    return [&contender, prepared, step](const GemmArguments& given, const Stream& stream) {
      const ptxkit_gemm_arguments arguments = toStruct(given);
      return takeStep(contender, step, *prepared - 1, &arguments, stream.handle());
    };
  };
  const auto prepare = [&contender, prepared, stepOf](const GemmProblem&) -> Result<GemmRun> {
    PTXKIT_TRY(takeStep(contender, PTXKIT_STEP_PREPARE, (*prepared)++, nullptr, nullptr));
    return stepOf(PTXKIT_STEP_RUN);
  };
  comparison.contender(contender.name, prepare, stepOf(PTXKIT_STEP_BEFORE),
                       stepOf(PTXKIT_STEP_AFTER));
}

struct Stopped {};

}  // namespace

ptxkit_error* ptxkit_gemm_comparison_create(const ptxkit_option* options, size_t count,
                                            ptxkit_gemm_comparison** comparison) {
  return give(__func__, {unlessEmpty(options, count)}, comparison,
              [&] { return applyOptions(GemmComparison(), kComparisonOptions, {options, count}); });
}

ptxkit_error* ptxkit_gemm_comparison_add(ptxkit_gemm_comparison* comparison,
                                         const ptxkit_gemm_problem* problem,
                                         const int32_t* group_rows, const char* name,
                                         const char* class_name) {
  return call(__func__, {comparison, problem}, [&]() -> Result<void> {
    PTXKIT_TRY_ASSIGN(const ptxkit_gemm_problem given, readStruct(problem));
    std::vector<int> rows;
    if (group_rows != nullptr) rows.assign(group_rows, group_rows + std::max(given.groups, 0));
    comparison->value.addGrouped(toProblem(given), rows, name != nullptr ? name : "",
                                 class_name != nullptr ? class_name : "");
    return {};
  });
}

ptxkit_error* ptxkit_gemm_comparison_add_contender(ptxkit_gemm_comparison* comparison,
                                                   const char* name,
                                                   ptxkit_gemm_contender contender, void* context) {
  return call(__func__, {comparison, name, reinterpret_cast<const void*>(contender)},
              [&]() -> Result<void> {
                comparison->contenders.push_back({name, contender, context});
                return {};
              });
}

ptxkit_error* ptxkit_gemm_comparison_run(const ptxkit_gemm_comparison* comparison,
                                         const ptxkit_device* device,
                                         const ptxkit_compiler* compiler,
                                         ptxkit_gemm_progress progress, void* context,
                                         ptxkit_bytes** report) {
  return give(__func__, {comparison, device, compiler}, report, [&]() -> Result<std::string> {
    GemmComparison ready = comparison->value;
    for (const Contender& contender : comparison->contenders) enter(contender, ready);
    ready.onProgress([&](std::string_view step) {
      if (progress != nullptr && progress(context, std::string(step).c_str()) != 0) throw Stopped();
    });
    try {
      PTXKIT_TRY_ASSIGN(const GemmReport found, ready.run(device->value, compiler->value));
      return found.toJson();
    } catch (const Stopped&) {
      return invalid("the comparison was stopped", "return 0 from the progress callback to go on");
    }
  });
}

void ptxkit_gemm_comparison_destroy(ptxkit_gemm_comparison* comparison) { delete comparison; }

ptxkit_error* ptxkit_gemm_report_convert(const char* json, size_t size, const char* format,
                                         ptxkit_bytes** converted) {
  return give(__func__, {unlessEmpty(json, size), format}, converted, [&]() -> Result<std::string> {
    PTXKIT_TRY_ASSIGN(const GemmReport report, GemmReport::fromJson({json, size}));
    const std::string_view wanted = format;
    if (wanted == "text" || wanted == "candidates") return report.toText(wanted == "candidates");
    if (wanted == "html") return report.toHtml();
    if (wanted == "json") return report.toJson();
    return invalid(strFormat("a report has no format '{}'", wanted),
                   "use text, candidates, html or json");
  });
}
