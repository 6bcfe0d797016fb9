// version.json, version.txt, conda's records, headers and what tools print.
#include "check.h"
#include "discovery/packages.h"
#include "discovery/version_text.h"

using namespace ptxkit;

namespace {
void checkPrints(const std::optional<Version>& version) {
  fuzz::check(!version || Version::parse(version->toString()) == version);
}
}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text = fuzz::asText(data, size);
  for (const discovery::Package& package : discovery::parseVersionJson(text)) {
    checkPrints(package.version);
  }
  fuzz::check(discovery::parseCondaCudaMajor(text).value_or(0) >= 0);
  checkPrints(discovery::parseVersionTxt(text));
  checkPrints(discovery::parseToolBanner(text));
  checkPrints(discovery::parseCudaHeader(text));
  checkPrints(discovery::parseVersionMacros(text, "CUDNN"));
  return 0;
}
