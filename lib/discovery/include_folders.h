#pragma once

#include <string>
#include <vector>

#include "discovery/installations.h"

namespace ptxkit::discovery {

/// The include path for `headers`: that folder, the others of its installation `owner`, and from
/// `places` whatever these include but lack.
std::vector<std::string> includeFolders(Search& search, const detail::ComponentState& headers,
                                        const Installation* owner,
                                        const std::vector<Place>& places);

}  // namespace ptxkit::discovery
