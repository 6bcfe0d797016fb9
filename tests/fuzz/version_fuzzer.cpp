// Versions on their own and inside the names of libraries and packages.
#include "check.h"
#include "discovery/packages.h"
#include "discovery/version_text.h"

using namespace ptxkit;
using fuzz::check;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text = fuzz::asText(data, size);
  const std::optional<Version> leading = discovery::leadingVersion(text);
  if (leading) check(Version::parse(leading->toString()) == leading);
  if (const std::optional<Version> whole = Version::parse(text)) check(leading == whole);
  if (const std::optional<discovery::LibraryName> name = discovery::parseLibraryName(text)) {
    check(!name->stem.empty() && name->hasStem(name->stem));
  }
  if (const std::optional<discovery::Package> package = discovery::parsePackageRecordName(text)) {
    check(package->name.size() < text.size());
  }
  return 0;
}
