// What ptx-doctor finds out, and the two forms in which it prints that.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ptxkit/library.h"
#include "ptxkit/toolkit.h"

namespace ptxkit::doctor {

struct Request {
  std::optional<Target> arch;
  bool load = false;
};

struct ComponentReport {
  std::string name;
  Result<Component> found;
  /// Empty unless it is a library and loading was asked for.
  std::optional<Result<Library>> loaded;

  /// It is installed, but does not fit the rest.
  bool refused() const { return !found && found.error().code() == ErrorCode::Incompatible; }
};

struct Gpu {
  std::string name;
  Target target;
};

struct Report {
  Toolkit toolkit;
  std::vector<ComponentReport> components;
  /// The newest CUDA release that the driver supports.
  std::optional<Version> driverSupports;
  std::vector<Gpu> gpus;
  std::vector<std::string> warnings;

  /// Adds the error's message and remedy, unless they are there already.
  void warn(const Error& error);
};

Report examine(const Toolkit& toolkit, const Request& request);

/// Asks the driver about itself and its GPUs, and holds both against the toolkit.
void examineGpus(Report& report, const Request& request);

std::string toText(const Report& report, bool explain);
std::string toJson(const Report& report, bool explain);

}  // namespace ptxkit::doctor
