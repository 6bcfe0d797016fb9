// GemmComparison, with contenders that are Python callables.
#include <list>

#include "gemm.h"
#include "handles.h"

namespace ptxkit::python {
namespace {

using Comparison = Owner<ptxkit_gemm_comparison, ptxkit_gemm_comparison_destroy>;

/// A Python callable that gives None, or an error's code and message. One that raises ends the
/// comparison.
struct Callback {
  nb::handle function;
  std::optional<nb::python_error>& raised;
  std::string message;

  template <class Call>
  int answer(const Call& callIt) {
    const nb::gil_scoped_acquire lock;
    message = "the comparison was stopped";
    if (raised) return PTXKIT_ERROR_INVALID_ARGUMENT;
    try {
      const nb::object failure = callIt();
      if (failure.is_none()) return 0;
      message = nb::cast<nb::bytes>(failure[1]).c_str();
      return nb::cast<int>(failure[0]);
    } catch (nb::python_error& error) {
      raised.emplace(std::move(error));
      return PTXKIT_ERROR_INVALID_ARGUMENT;
    }
  }
};

nb::dict addressesOf(const ptxkit_gemm_arguments* given) {
  nb::dict addresses;
  if (given == nullptr) return addresses;
  const std::pair<const char*, const void*> operands[] = {{"a", given->a},
                                                          {"b", given->b},
                                                          {"out", given->d},
                                                          {"c", given->c},
                                                          {"bias", given->bias},
                                                          {"scale_a", given->scale_a},
                                                          {"scale_b", given->scale_b},
                                                          {"residual", given->residual},
                                                          {"group_rows", given->group_rows}};
  for (const auto& [name, address] : operands) {
    if (address != nullptr) addresses[name] = toNumber(address);
  }
  return addresses;
}

int takeStep(void* context, int step, std::size_t problem, const ptxkit_gemm_arguments* arguments,
             void* stream, const char** message) {
  auto& callback = *static_cast<Callback*>(context);
  const int code = callback.answer([&] {
    return call(callback.function, nb::int_(step), nb::int_(problem), addressesOf(arguments),
                nb::float_(arguments != nullptr ? arguments->beta : 0), toNumber(stream));
  });
  *message = callback.message.c_str();
  return code;
}

int showProgress(void* context, const char* step) {
  auto& callback = *static_cast<Callback*>(context);
  return callback.answer([&] {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    return call(callback.function, toText(step));
  });
}

void addProblem(const Comparison& comparison, const nb::dict& fields, const nb::list& groupRows,
                const nb::bytes& name, const nb::bytes& className) {
  const ptxkit_gemm_problem problem = toProblem(fields);
  std::vector<std::int32_t> rows;
  for (const nb::handle count : groupRows) rows.push_back(toCount("a group's rows", count));
  check(ptxkit_gemm_comparison_add(comparison.get(), &problem,
                                   std::ssize(rows) == problem.groups ? rows.data() : nullptr,
                                   name.c_str(), className.c_str()));
}

nb::bytes compare(const Device& device, const Compiler& compiler, const nb::tuple& options,
                  const nb::list& problems, const nb::dict& contenders, nb::handle progress) {
  const std::vector<ptxkit_option> settings = toOptions(options);
  const auto comparison =
      make<Comparison>(ptxkit_gemm_comparison_create, settings.data(), settings.size());
  for (const nb::handle problem : problems) {
    addProblem(comparison, nb::cast<nb::dict>(problem[0]), nb::cast<nb::list>(problem[1]),
               nb::cast<nb::bytes>(problem[2]), nb::cast<nb::bytes>(problem[3]));
  }
  std::optional<nb::python_error> raised;
  std::list<Callback> callbacks;
  for (const auto [name, function] : contenders) {
    callbacks.push_back({function, raised});
    check(ptxkit_gemm_comparison_add_contender(comparison.get(), nb::cast<nb::bytes>(name).c_str(),
                                               takeStep, &callbacks.back()));
  }
  Callback watcher{progress, raised};
  try {
    nb::bytes report = bytesFrom(ptxkit_gemm_comparison_run, comparison.get(), device.get(),
                                 compiler.get(), showProgress, &watcher);
    if (!raised) return report;
  } catch (const nb::python_error&) {
    if (!raised) throw;
  }
  throw std::move(*raised);
}

}  // namespace

void bindComparison(nb::module_& module) {
  module.def("compare", compare);
  module.def("convert_report", [](const nb::bytes& json, const char* format) {
    return bytesFrom(ptxkit_gemm_report_convert, json.c_str(), json.size(), format);
  });
}

}  // namespace ptxkit::python
