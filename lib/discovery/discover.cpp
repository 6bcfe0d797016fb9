// One discovery from start to end.
#include <algorithm>
#include <memory>

#include "discovery/chooser.h"
#include "discovery/include_folders.h"
#include "discovery/versions.h"
#include "support/text.h"
#include "support/try.h"

namespace ptxkit {
namespace discovery {
namespace {

constexpr std::string_view kSwitchedOff = "none";

Result<std::vector<ComponentSpec>> componentsToFind(const detail::DiscoveryOptionsState& options) {
  std::vector<ComponentSpec> specs = builtInComponents();
  std::vector<std::string> names;
  names.reserve(specs.size());
  for (const ComponentSpec& spec : specs) names.push_back(spec.name);
  const auto known = [&](const std::string& name) { return std::ranges::count(names, name) > 0; };

  for (const ComponentSpec& spec : options.libraries) {
    if (spec.name.empty() || spec.stem.empty() || spec.name == "cuda" || known(spec.name)) {
      return Error(
          ErrorCode::InvalidArgument,
          strFormat("cannot describe a library '{}' with the stem '{}'", spec.name, spec.stem),
          "give it a stem, and a name that no other component has");
    }
    names.push_back(spec.name);
    specs.push_back(spec);
  }
  for (const auto& [name, path] : options.components) {
    if (!known(name)) return unknownComponent(name, names);
  }
  return specs;
}

/// A variable of ptxkit's own never falls back to the search: the user asked for that file.
Result<detail::ComponentState> fromSetting(Chooser& chooser, const ComponentSpec& spec,
                                           const std::string& path, const std::string& setting) {
  if (path != kSwitchedOff) return chooser.take(path, setting);
  return Error(ErrorCode::ComponentMissing,
               strFormat("{} is switched off ({} is '{}')", spec.name, setting, path),
               "remove that setting");
}

Result<void> findComponents(Search& search, const Installations& installations,
                            std::vector<ComponentSpec> specs) {
  const SystemLoader loader = surveySystemLoader(search);
  Places places(search, installations, loader);
  for (ComponentSpec& spec : specs) {
    Chooser chooser(search, spec, installations.toolkit);
    const auto given = search.options.components.find(spec.name);
    const bool isExplicit = given != search.options.components.end();
    const std::string setting = isExplicit ? "explicit setting" : overrideVariable(spec);
    const std::string path = isExplicit ? given->second : variable(setting);
    const bool isSet = isExplicit || !path.empty();
    const bool pinned = spec.role == Role::Toolkit && !search.options.cudaHome.empty();

    Result<detail::ComponentState> found =
        isSet
            ? fromSetting(chooser, spec, path, setting)
            : chooser.search(pinned ? std::vector<std::string>() : loader.loaded, places.of(spec));
    if (!found && isSet && path != kSwitchedOff) {
      if (isExplicit) return found.error();
      search.warn(found.error().message() + "; " + found.error().remedy());
    }
    if (found && spec.kind == FileKind::Headers) {
      search.result.includeFolders =
          includeFolders(search, *found, chooser.owner(), places.of(spec));
    }
    search.result.entries.push_back({std::move(spec), std::move(found)});
  }
  search.result.libraryFolders = places.forDependencies();
  return {};
}

Result<void> discoverInto(const detail::DiscoveryOptionsState& options,
                          detail::ToolkitState& result) {
  PTXKIT_TRY_ASSIGN(std::vector<ComponentSpec> specs, componentsToFind(options));
  Search search{options, result};
  if (!folderId(search.sysroot())) {
    return Error(ErrorCode::NotFound,
                 strFormat("the sysroot '{}' is not a folder", options.sysroot),
                 "correct the setting, or leave it out");
  }
  Installations installations;
  PTXKIT_TRY(findInstallations(search, installations));
  result.cuda.name = "cuda";
  if (const Installation* toolkit = installations.toolkit) {
    result.cuda.path = toolkit->root();
    result.cuda.origin = toolkit->origin();
    result.cuda.version = installationVersion(search, *toolkit, Subprocess::Allowed);
    if (result.cuda.version) result.cuda.cudaMajor = result.cuda.version->number.majorNumber();
  }
  return findComponents(search, installations, std::move(specs));
}

}  // namespace
}  // namespace discovery

Result<Toolkit> Toolkit::discover(const DiscoveryOptions& options) {
  auto state = std::make_shared<detail::ToolkitState>();
  PTXKIT_TRY(discovery::discoverInto(options.state(), *state));
  return Toolkit(std::move(state));
}

}  // namespace ptxkit
