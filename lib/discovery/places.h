// The order in which folders are searched for each kind of component.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "discovery/installations.h"
#include "discovery/system_loader.h"

namespace ptxkit::discovery {

class Places {
 public:
  Places(Search& search, const Installations& installations, const SystemLoader& loader)
      : search_(search), installations_(installations), loader_(loader) {}

  /// Best first, each folder once.
  std::vector<Place> of(const ComponentSpec& spec);

  /// Where the libraries that components need may be, best first.
  std::vector<std::string> forDependencies();

 private:
  std::vector<Place> ofToolkitPart(const ComponentSpec& spec);
  std::vector<Place> ofAddOn(const ComponentSpec& spec);
  void addOwnRoots(const ComponentSpec& spec, std::vector<Place>& places);
  void addWheels(const ComponentSpec& spec, bool activeOnly, std::vector<Place>& places);
  std::vector<Place> withBuildFolders(const ComponentSpec& spec, const std::vector<Place>& places);

  Search& search_;
  const Installations& installations_;
  const SystemLoader& loader_;
  /// The roots of add-ons, which places point to.
  std::deque<Installation> addOnRoots_;
};

}  // namespace ptxkit::discovery
