#include <nlohmann/json.hpp>

#include "ptx-doctor/report.h"

namespace ptxkit::doctor {
namespace {

using Json = nlohmann::ordered_json;

/// Rises when a key is removed or changes its meaning.
constexpr int kSchema = 1;

Json describe(const std::optional<Version>& version) {
  return version ? Json(version->toString()) : Json();
}

Json describe(const Error& error) {
  return {
      {"code", toString(error.code())}, {"message", error.message()}, {"remedy", error.remedy()}};
}

/// Every key is always there, null if it has no value.
Json describe(const Result<Component>& found, const char* pathKey) {
  const bool versioned = found && found->version();
  return {{pathKey, found ? Json(found->path()) : Json()},
          {"version", versioned ? describe(found->version()) : Json()},
          {"version_source", versioned ? Json(found->versionSource()) : Json()},
          {"origin", found ? Json(found->origin()) : Json()},
          {"cuda_major", found && found->cudaMajor() ? Json(*found->cudaMajor()) : Json()},
          {"error", found ? Json() : describe(found.error())}};
}

Json describe(const ComponentReport& component) {
  Json entry = describe(component.found, "path");
  if (!component.loaded) return entry;
  const Result<Library>& library = *component.loaded;
  entry["loaded"] = library.has_value();
  entry["loaded_version"] = library ? describe(library->version()) : Json();
  if (!library) entry["error"] = describe(library.error());
  return entry;
}

}  // namespace

std::string toJson(const Report& report, bool explain) {
  Json all = {{"schema", kSchema}, {"toolkit", describe(report.toolkit.require("cuda"), "root")}};
  for (const ComponentReport& component : report.components) {
    all["components"][component.name] = describe(component);
  }
  all["include_folders"] = report.toolkit.includeFolders();
  all["driver_supports"] = describe(report.driverSupports);
  all["gpus"] = Json::array();
  for (const Gpu& gpu : report.gpus) {
    all["gpus"].push_back({{"name", gpu.name}, {"arch", gpu.target.toString()}});
  }
  all["warnings"] = report.warnings;
  for (const SearchStep& step : explain ? report.toolkit.explain() : std::vector<SearchStep>()) {
    all["explain"].push_back(
        {{"subject", step.subject()}, {"place", step.place()}, {"outcome", step.outcome()}});
  }
  // A path need not be UTF-8.
  return all.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace ptxkit::doctor
