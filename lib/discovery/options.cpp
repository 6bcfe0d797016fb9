#include "discovery/packages.h"
#include "discovery/state.h"
#include "support/text.h"

namespace ptxkit {

LibraryDescription::LibraryDescription(std::string_view name, std::string stem)
    : state_(detail::LibraryDescriptionState()) {
  discovery::ComponentSpec& spec = state_->spec;
  spec.name = toLower(name);
  spec.stem = std::move(stem);
  spec.packages = {discovery::normalPackageName(spec.name)};
  spec.wheelFolders = {"nvidia/" + spec.name};
  spec.buildsFolder = "lib" + spec.stem;
  spec.remedy = strFormat("install lib{}.so, or set {} to its path", spec.stem,
                          discovery::overrideVariable(spec));
}

LibraryDescription& LibraryDescription::rootVariable(std::string name) {
  state_->spec.rootVariables.push_back(std::move(name));
  return *this;
}

LibraryDescription& LibraryDescription::wheelFolder(std::string folder) {
  state_->spec.wheelFolders.push_back(std::move(folder));
  return *this;
}

LibraryDescription& LibraryDescription::package(std::string_view name) {
  state_->spec.packages.push_back(discovery::normalPackageName(name));
  return *this;
}

LibraryDescription& LibraryDescription::versionHeader(std::string fileName,
                                                      std::string macroPrefix) {
  state_->spec.versionHeaders = {std::move(fileName)};
  state_->spec.versionMacro = std::move(macroPrefix);
  return *this;
}

LibraryDescription& LibraryDescription::part(std::string stem) {
  state_->spec.parts.stems.push_back(std::move(stem));
  return *this;
}

DiscoveryOptions::DiscoveryOptions() : state_(detail::DiscoveryOptionsState()) {}

DiscoveryOptions& DiscoveryOptions::cudaHome(std::string folder) {
  state_->cudaHome = std::move(folder);
  return *this;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param)
DiscoveryOptions& DiscoveryOptions::component(std::string name, std::string path) {
  state_->components[toLower(name)] = std::move(path);
  return *this;
}

DiscoveryOptions& DiscoveryOptions::sysroot(std::string folder) {
  state_->sysroot = std::move(folder);
  return *this;
}

DiscoveryOptions& DiscoveryOptions::sitePackages(std::string folder) {
  state_->sitePackages.push_back(std::move(folder));
  return *this;
}

DiscoveryOptions& DiscoveryOptions::library(const LibraryDescription& description) {
  state_->libraries.push_back(description.state().spec);
  return *this;
}

}  // namespace ptxkit
