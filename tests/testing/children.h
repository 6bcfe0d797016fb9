#pragma once

#include <sys/types.h>

#include <filesystem>
#include <vector>

#include "support/files.h"
#include "support/text.h"

namespace ptxkit::test {

inline bool kernelListsChildren() { return std::filesystem::exists("/proc/thread-self/children"); }

inline std::vector<pid_t> children() {
  std::vector<pid_t> found;
  for (const std::filesystem::path& thread :
       std::filesystem::directory_iterator("/proc/self/task")) {
    const std::string list = readFile(thread / "children").value_or("");
    for (const std::string_view word : split(list, ' ')) {
      if (const auto child = parseInteger(word)) found.push_back(static_cast<pid_t>(*child));
    }
  }
  return found;
}

}  // namespace ptxkit::test
