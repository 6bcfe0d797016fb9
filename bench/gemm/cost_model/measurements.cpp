#include "cost_model/measurements.h"

#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "support/invalid.h"
#include "support/text.h"
#include "support/try.h"

namespace ptxkit::gemm::cost_model {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view kFormat = "ptxkit-gemm-cost-measurements";
constexpr int kVersion = 1;
constexpr const char* kRemedy = "gather the file again with gemm-cost-model measure";

struct Header {
  Machine machine;
  /// The config's fields in each timing, which ends with the microseconds.
  std::vector<std::string> columns;
};

/// An id names stream-K only where it is on, but every row needs the same columns.
decltype(ConfigId::fields) columnsOf(const Sm90Choice& choice) {
  auto fields = idOf(choice).fields;
  fields["stream_k"] = choice.streamK ? 1 : 0;
  return fields;
}

Result<Header> readHeader(const Json& json) {
  if (json.at("format").get<std::string>() != kFormat ||
      json.at("version").get<int>() != kVersion) {
    return invalid(strFormat("it is not version {} of {}", kVersion, kFormat), kRemedy);
  }
  PTXKIT_TRY_ASSIGN(const Target target, Target::parse(json.at("target").get<std::string>()));
  Header header{.machine = {.target = target}};
  json.at("multiprocessors").get_to(header.machine.multiprocessors);
  json.at("shared_bytes").get_to(header.machine.sharedBytes);
  json.at("bytes_per_us").get_to(header.machine.bytesPerMicrosecond);
  json.at("resident_clusters").get_to(header.machine.residentClusters);
  json.at("config_columns").get_to(header.columns);
  return header;
}

Result<Problem> readProblem(const Json& json) {
  const auto input = typeNamed(json.at("input").get<std::string>());
  const auto output = typeNamed(json.at("output").get<std::string>());
  const auto activation = activationNamed(json.at("activation").get<std::string>());
  if (!input || !output || !activation) return invalid("a type or activation is unknown", kRemedy);
  return resolve(GemmProblem(json.at("m"), json.at("n"), json.at("k"), *input)
                     .output(*output)
                     .activation(*activation)
                     .residual(json.at("residual")));
}

Result<TimedProblem> readTimings(const Json& json, const Header& header) {
  PTXKIT_TRY_ASSIGN(const Problem problem, readProblem(json));
  TimedProblem timed{problem, header.machine};
  std::map<decltype(ConfigId::fields), Sm90Config> configs;
  for (const Sm90Config& config : searchSm90Configs(problem, header.machine)) {
    configs.emplace(columnsOf(config), config);
  }
  for (const Json& row : json.at("timings")) {
    auto fields = columnsOf({});
    for (std::size_t i = 0; i < header.columns.size(); ++i) fields[header.columns[i]] = row.at(i);
    const double microseconds = row.at(header.columns.size());
    if (microseconds <= 0) return invalid("a time is not positive", kRemedy);
    const auto found = configs.find(fields);
    if (found != configs.end()) timed.timings.push_back({found->second, microseconds});
  }
  return timed;
}

}  // namespace

std::string headerLine(const std::string& gpu, const Machine& machine, const std::string& toolkit) {
  std::vector<std::string> columns;
  for (const auto& [name, value] : columnsOf({})) columns.push_back(name);
  const Json json = {{"format", kFormat},
                     {"version", kVersion},
                     {"gpu", gpu},
                     {"toolkit", toolkit},
                     {"target", machine.target.toString()},
                     {"multiprocessors", machine.multiprocessors},
                     {"shared_bytes", machine.sharedBytes},
                     {"bytes_per_us", machine.bytesPerMicrosecond},
                     {"resident_clusters", machine.residentClusters},
                     {"config_columns", columns}};
  return json.dump() + "\n";
}

std::string problemLine(const TimedProblem& timed) {
  Json rows = Json::array();
  for (const Timing& timing : timed.timings) {
    Json row = Json::array();
    for (const auto& [name, value] : columnsOf(timing.config)) row.push_back(value);
    row.push_back(std::round(timing.microseconds * 1000) / 1000);
    rows.push_back(row);
  }
  const Problem& problem = timed.problem;
  const Json json = {{"m", problem.m},
                     {"n", problem.n},
                     {"k", problem.k},
                     {"input", typeName(problem.input)},
                     {"output", typeName(problem.output)},
                     {"activation", activationName(problem.activation)},
                     {"residual", problem.residual},
                     {"timings", rows}};
  return json.dump() + "\n";
}

Result<std::vector<TimedProblem>> readMeasurements(std::string_view text, std::string_view file) {
  std::optional<Header> header;
  std::vector<TimedProblem> problems;
  const auto readLine = [&](std::string_view line) -> Result<void> {
    try {
      const Json json = Json::parse(line);
      if (!header) {
        PTXKIT_TRY_ASSIGN(header, readHeader(json));
        return {};
      }
      PTXKIT_TRY_ASSIGN(TimedProblem timed, readTimings(json, *header));
      if (!timed.timings.empty()) problems.push_back(std::move(timed));
      return {};
    } catch (const Json::exception& thrown) {
      return invalid(thrown.what(), kRemedy);
    }
  };
  const std::string decoded = decodeText(text);
  int number = 0;
  for (const std::string_view line : split(decoded, '\n')) {
    ++number;
    if (trim(line).empty()) continue;
    if (const Result<void> read = readLine(line); !read) {
      return invalid(strFormat("{}, line {}: {}", file, number, read.error().message()), kRemedy);
    }
  }
  if (problems.empty()) return invalid(strFormat("{} holds no timings", file), kRemedy);
  return problems;
}

}  // namespace ptxkit::gemm::cost_model
