#include "ptx-doctor/report.h"

namespace ptxkit::doctor {

Report examine(const Toolkit& toolkit, const Request& request) {
  Report report{.toolkit = toolkit, .warnings = toolkit.warnings()};
  for (const std::string& name : toolkit.componentNames()) {
    const bool perTarget = name == "libdevice" && request.arch;
    ComponentReport component{name,
                              perTarget ? toolkit.libdevice(*request.arch) : toolkit.require(name)};
    if (!component.found && component.found.error().code() == ErrorCode::Incompatible) {
      report.warn(component.found.error());
    }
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
