#include "ptx-doctor/report.h"

#include <algorithm>

namespace ptxkit::doctor {

void Report::warn(const Error& error) {
  std::string warning = error.message() + "; " + error.remedy();
  if (std::ranges::count(warnings, warning) == 0) warnings.push_back(std::move(warning));
}

Report examine(const Toolkit& toolkit, const Request& request) {
  Report report{.toolkit = toolkit, .warnings = toolkit.warnings()};
  for (const std::string& name : toolkit.componentNames()) {
    const bool perTarget = name == "libdevice" && request.arch;
    ComponentReport component{name,
                              perTarget ? toolkit.libdevice(*request.arch) : toolkit.require(name)};
    if (component.refused()) report.warn(component.found.error());
    if (component.found && request.load) {
      Result<Library> library = Library::load(toolkit, name);
      const bool isLibrary = library || library.error().code() != ErrorCode::InvalidArgument;
      if (isLibrary && !library) report.warn(library.error());
      if (isLibrary) component.loaded = std::move(library);
    }
    report.components.push_back(std::move(component));
  }
  examineGpus(report, request);
  return report;
}

}  // namespace ptxkit::doctor
