#include "discovery/search.h"

#include <algorithm>
#include <cstdlib>

#include "support/text.h"

namespace ptxkit::discovery {

std::string Search::sysroot() const {
  return options.sysroot.empty() ? "/" : absolutePath(options.sysroot);
}

void Search::note(std::string_view subject, std::string place, std::string outcome) {
  result.steps.push_back({std::string(subject), std::move(place), std::move(outcome)});
}

void Search::warn(std::string warning) {
  if (std::ranges::find(result.warnings, warning) == result.warnings.end()) {
    result.warnings.push_back(std::move(warning));
  }
}

void Search::warnOfStaleVariable(const std::string& name, std::string_view fault) {
  const std::string value = variable(name);
  warn(strFormat("{} is '{}', which {}, so it is ignored; correct it or unset it", name, value,
                 folderId(value) ? fault : "is not a folder"));
}

std::string variable(std::string_view name) {
  const char* value = secure_getenv(std::string(name).c_str());
  return value != nullptr ? value : "";
}

std::vector<std::string> splitFolderList(std::string_view list) {
  std::vector<std::string> folders;
  for (const std::string_view entry : split(list, ':')) {
    if (!entry.empty()) folders.push_back(absolutePath(std::string(entry)));
  }
  return folders;
}

}  // namespace ptxkit::discovery
