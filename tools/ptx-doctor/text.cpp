#include "support/text.h"

#include <algorithm>

#include "ptx-doctor/report.h"

namespace ptxkit::doctor {
namespace {

using Row = std::vector<std::string>;

std::string table(const std::vector<Row>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const Row& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], row[column].size());
    }
  }
  std::string text;
  for (const Row& row : rows) {
    for (std::size_t column = 0; column + 1 < row.size(); ++column) {
      text += row[column] + std::string(widths[column] - row[column].size() + 2, ' ');
    }
    text += row.back() + "\n";
  }
  return text;
}

std::string versionText(const std::optional<Version>& version) {
  return version ? version->toString() : "?";
}

Row componentRow(const ComponentReport& component) {
  if (!component.found) {
    return {component.name, component.refused() ? "refused" : "missing", "-", "-", "-"};
  }
  std::string status = "found";
  if (const auto& library = component.loaded) {
    status = *library ? "loaded " + versionText((*library)->version()) : "cannot load";
  }
  const Component& found = *component.found;
  return {component.name, status, versionText(found.version()), found.origin(), found.path()};
}

std::string remedies(const Report& report) {
  std::string text;
  for (const ComponentReport& component : report.components) {
    if (component.found || component.refused()) continue;
    const Error& error = component.found.error();
    text += strFormat("  {}\n    {}\n", error.message(), error.remedy());
  }
  return text.empty() ? text : "\nMissing\n" + text;
}

std::string explanation(const Report& report) {
  const std::vector<SearchStep> steps = report.toolkit.explain();
  std::vector<std::string> names = report.toolkit.componentNames();
  names.insert(names.begin(), "cuda");
  std::string text;
  for (const std::string& name : names) {
    text += "\nSearch for " + name + "\n";
    for (const SearchStep& step : steps) {
      if (step.subject() == name) text += strFormat("  {}: {}\n", step.place(), step.outcome());
    }
    if (const Result<Component> found = report.toolkit.require(name); found && found->version()) {
      text += strFormat("  version {} from {}\n", versionText(found->version()),
                        found->versionSource());
    }
  }
  return text;
}

}  // namespace

std::string toText(const Report& report, bool explain) {
  const Result<Component> cuda = report.toolkit.require("cuda");
  std::vector<Row> summary{
      {"Toolkit", cuda ? strFormat("CUDA {} at {} ({})", versionText(cuda->version()), cuda->path(),
                                   cuda->origin())
                       : "none: " + cuda.error().remedy()}};
  if (report.driverSupports) {
    summary.push_back({"Driver", "supports CUDA " + report.driverSupports->toString()});
  }
  for (std::size_t ordinal = 0; ordinal < report.gpus.size(); ++ordinal) {
    const Gpu& gpu = report.gpus[ordinal];
    summary.push_back(
        {strFormat("GPU {}", ordinal), strFormat("{} ({})", gpu.name, gpu.target.toString())});
  }
  if (report.gpus.empty()) summary.push_back({"GPU", "none; compiling needs none"});

  std::vector<Row> components{{"Component", "Status", "Version", "Found through", "Path"}};
  for (const ComponentReport& component : report.components) {
    components.push_back(componentRow(component));
  }
  return table(summary) + "\n" + table(components) + remedies(report) +
         (explain ? explanation(report) : "");
}

}  // namespace ptxkit::doctor
