#include <nlohmann/json.hpp>

#include "gemm_bench/report/formats.h"
#include "support/text.h"
#include "support/try.h"

namespace ptxkit::gemm::report {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view kFormat = "ptxkit-gemm-report";
/// Raised when a field changes its meaning or goes. Readers skip fields that they do not know.
constexpr int kVersion = 1;

// Each `fields` names a struct's stored members once, for both the Writer and the Reader.

void fields(auto& io, Machine& machine) {
  io("gpu", machine.gpu);
  io("target", machine.target);
  io("multiprocessors", machine.multiprocessors);
  io("l2_bytes", machine.l2Bytes);
  io("memory_bytes", machine.memoryBytes);
  io("max_clock_mhz", machine.maxClockMegahertz);
  io("memory_clock_mhz", machine.memoryClockMegahertz);
  io("copy_gb_per_s", machine.copyGigabytesPerSecond);
  io("ptxkit", machine.ptxkit);
  io("driver", machine.driver);
  io("toolkit", machine.toolkit);
  io("cublaslt", machine.cublasLt);
}

void fields(auto& io, Method& method) {
  io("timed", method.timed);
  io("samples", method.samples);
  io("sample_ms", method.sampleMilliseconds);
  io("rest_ms", method.restMilliseconds);
  io("jit_candidates", method.jitCandidates);
  io("seed", method.seed);
  io.added("max_m", method.maxM);
  io.added("tolerance", method.tolerance);
}

void fields(auto& io, Problem& problem) {
  io("m", problem.m);
  io("n", problem.n);
  io("k", problem.k);
  io("input", problem.input);
  io("output", problem.output);
  io("transposed_a", problem.transposedA);
  io("transposed_b", problem.transposedB);
  io("lda", problem.lda);
  io("ldb", problem.ldb);
  io("ldd", problem.ldd);
  io("batch", problem.batch);
  io("stride_a", problem.strideA);
  io("stride_b", problem.strideB);
  io("stride_d", problem.strideD);
  io("alignment", problem.alignment);
  io("scaled", problem.scaled);
  io("addend", problem.addend);
  io("bias", problem.bias);
  io("activation", problem.activation);
  io("residual", problem.residual);
  io("custom_epilogue", problem.customEpilogue);
  io.added("scaling", problem.scaling);
  io.added("groups", problem.groups);
  io.added("group_layout", problem.groupLayout);
  io.added("expected_group_rows", problem.expectedGroupRows);
  io.added("group_rows", problem.routing);
}

void fields(auto& io, Measurement& measurement) {
  io("contender", measurement.contender);
  io("description", measurement.description);
  io("failure", measurement.failure);
  io("samples_us", measurement.microseconds);
}

void fields(auto& io, Candidate& candidate) {
  io("contender", candidate.contender);
  io("description", candidate.description);
  io("failure", candidate.failure);
  io("worst_error", candidate.worstError);
  io("screening_us", candidate.microseconds);
}

void fields(auto& io, Row& row) {
  io("name", row.name);
  io("class", row.group);
  io("problem", row.problem);
  io("bytes", row.bytes);
  io("operand_sets", row.sets);
  io("clock_mhz", row.clockMegahertz);
  io("notes", row.notes);
  io.added("padded_cublaslt_us", row.paddedMicroseconds);
  io("measurements", row.measurements);
  io("candidates", row.candidates);
}

void fields(auto& io, Report& report) {
  io("date", report.date);
  io("machine", report.machine);
  io("method", report.method);
  io("shapes", report.rows);
}

template <class T>
concept Plain = std::is_arithmetic_v<T> || std::is_same_v<T, std::string>;

struct Writer {
  static Json toJson(const Plain auto& value) { return value; }
  static Json toJson(DataType type) { return typeName(type); }
  static Json toJson(Activation activation) { return activationName(activation); }
  static Json toJson(Scaling scaling) { return scalingName(scaling); }
  static Json toJson(GroupLayout layout) {
    return layout == GroupLayout::Masked ? "masked" : "offsets";
  }
  static Json toJson(std::optional<double> value) { return value ? Json(*value) : Json(); }
  template <class T>
  static Json toJson(const std::vector<T>& values) {
    Json list = Json::array();
    for (const T& value : values) list.push_back(toJson(value));
    return list;
  }
  template <class T>
    requires std::is_aggregate_v<T>
  static Json toJson(T value) {
    Writer writer;
    fields(writer, value);
    return writer.object;
  }

  void operator()(const char* name, const auto& value) { object[name] = toJson(value); }
  /// A field that the first reports lack. It is left out at its default.
  template <class T>
  void added(const char* name, const T& value) {
    if (value != T()) (*this)(name, value);
  }

  Json object = Json::object();
};

/// Throws what is wrong with the JSON.
struct Reader {
  static void read(const Json& json, Plain auto& value) { json.get_to(value); }
  static void read(const Json& json, DataType& type) {
    type = known(typeNamed(json.get<std::string>()), json);
  }
  static void read(const Json& json, Activation& activation) {
    activation = known(activationNamed(json.get<std::string>()), json);
  }
  static void read(const Json& json, Scaling& scaling) {
    scaling = known(scalingNamed(json.get<std::string>()), json);
  }
  static void read(const Json& json, GroupLayout& layout) {
    if (json != "offsets" && json != "masked") known<GroupLayout>(std::nullopt, json);
    layout = json == "masked" ? GroupLayout::Masked : GroupLayout::Offsets;
  }
  static void read(const Json& json, std::optional<double>& value) {
    if (!json.is_null()) value = json.get<double>();
  }
  template <class T>
  static void read(const Json& json, std::vector<T>& values) {
    for (const Json& item : json.get_ref<const Json::array_t&>()) read(item, values.emplace_back());
  }
  template <class T>
    requires std::is_aggregate_v<T>
  static void read(const Json& json, T& value) {
    const Reader reader{json};
    fields(reader, value);
  }
  template <class T>
  static T known(std::optional<T> value, const Json& name) {
    if (!value) throw std::invalid_argument("unknown name " + name.dump());
    return *value;
  }

  void operator()(const char* name, auto& value) const { read(object.at(name), value); }
  void added(const char* name, auto& value) const {
    if (object.contains(name)) (*this)(name, value);
  }

  const Json& object;
};

Json toJson(const measure::Estimate& estimate) {
  return {{"median", estimate.median}, {"low", estimate.low}, {"high", estimate.high}};
}

/// For other programs; readJson() skips these.
void addDerivedFigures(const Report& report, Json& json) {
  json["method"]["mode"] = report.method.mode();
  for (std::size_t r = 0; r < report.rows.size(); ++r) {
    const Row& row = report.rows[r];
    for (std::size_t i = 0; i < row.measurements.size(); ++i) {
      const Measurement& measurement = row.measurements[i];
      if (!measurement.timed()) continue;
      Json& entry = json["shapes"][r]["measurements"][i];
      entry["time_us"] = toJson(measurement.time());
      entry["tflops"] = row.teraflops(measurement);
      entry["gb_per_s"] = row.gigabytesPerSecond(measurement);
      if (const auto standing = row.standing(measurement.contender)) {
        entry["speedup"] = toJson(standing->speedup);
        entry["verdict"] = measure::toString(standing->verdict);
      }
    }
  }
}

Json toJson(const Summary& summary) {
  Json means = Json::array();
  for (const Mean& mean : summary.means) {
    means.push_back({{"contender", mean.contender},
                     {"over", mean.over},
                     {"shapes", mean.rows},
                     {"geomean", mean.geometricMean},
                     {"lowest", mean.lowest},
                     {"highest", mean.highest}});
  }
  Json losses = Json::array();
  for (const Loss& loss : summary.losses) {
    losses.push_back(
        {{"contender", loss.contender}, {"shape", loss.row}, {"speedup", loss.speedup}});
  }
  return {{"means", means},
          {"losses", losses},
          {"model_over_tuned", Writer::toJson(summary.modelOverTuned)},
          {"control_spread", Writer::toJson(summary.controlSpread)},
          {"failures", summary.failures}};
}

Error damaged(std::string_view why) {
  return {ErrorCode::Corrupt, strFormat("this is not a readable GEMM report: {}", why),
          "give a file that ptx-gemm --json wrote"};
}

/// Charts and ratios need real problems and positive times.
Result<void> checkValues(Report& report) {
  const auto isTime = [](double microseconds) {
    return microseconds > 1e-6 && microseconds < 1e12;
  };
  for (Row& row : report.rows) {
    const Result<Problem> problem = resolve(GemmProblem(row.problem));
    if (!problem) return damaged(strFormat("in '{}', {}", row.name, problem.error().message()));
    row.problem = *problem;
    bool sound = row.bytes > 0;
    for (const Measurement& measurement : row.measurements) {
      sound = sound && std::ranges::all_of(measurement.microseconds, isTime);
    }
    if (!sound) return damaged(strFormat("in '{}', a time or a size is out of range", row.name));
  }
  return {};
}

}  // namespace

std::string writeJson(const Report& report) {
  Json json = {{"format", kFormat}, {"version", kVersion}};
  json.update(Writer::toJson(report));
  addDerivedFigures(report, json);
  json["summary"] = toJson(summarize(report));
  return json.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

Result<Report> readJson(std::string_view text) {
  // Copying and freeing nested values recurses.
  const auto limitDepth = [](int depth, Json::parse_event_t, Json&) {
    if (depth > 32) throw std::invalid_argument("it is nested too deeply");
    return true;
  };
  Report report;
  try {
    const Json json = Json::parse(decodeText(text), limitDepth);
    if (!json.is_object() || json.value("format", "") != kFormat) {
      return damaged(strFormat(R"(it lacks "format": "{}")", kFormat));
    }
    if (const auto version = json.at("version").get<std::int64_t>(); version > kVersion) {
      return Error(ErrorCode::Incompatible,
                   strFormat("the report has version {}, but this release reads up to {}", version,
                             kVersion),
                   "use a newer ptxkit");
    }
    Reader::read(json, report);
  } catch (const std::exception& wrong) {
    return damaged(wrong.what());
  }
  PTXKIT_TRY(checkValues(report));
  return report;
}

}  // namespace ptxkit::gemm::report
