#include "discovery/machine.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "support/files.h"
#include "support/text.h"
#include "vendor/alias_library.h"

namespace ptxkit::test {
namespace fs = std::filesystem;

namespace {

constexpr std::string_view kRootName = "it's a \"r\xC3\xB6\xC3\xB6t\" $x";

std::string replaceAll(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = text.find(from); at != std::string::npos;
       at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

bool steersDiscovery(std::string_view name) {
  const auto starts = [name](std::string_view prefix) { return name.starts_with(prefix); };
  if (name == "PTXKIT_SOURCE_DIR" || name == "PTXKIT_CACHE_DIR") return false;
  constexpr std::string_view kPrefixes[] = {"CU",   "PTXKIT_", "NVHPC",  "VIRTUAL_ENV", "CONDA",
                                            "PATH", "HOME",    "PYTHON", "LD_LIBRARY"};
  return std::ranges::any_of(kPrefixes, starts);
}

}  // namespace

Machine::Machine(std::string_view description) {
  std::vector<std::string> names;
  for (char** entry = environ; *entry != nullptr; ++entry)
    names.emplace_back(split(*entry, '=')[0]);
  for (const std::string& name : names) {
    if (steersDiscovery(name)) variables_.emplace_back(name, std::nullopt);
  }
  fs::create_directories(expand("@"));
  add(description);
}

Machine::~Machine() {
  while (!variables_.empty()) variables_.pop_back();
}

void Machine::add(std::string_view description) {
  for (const std::string_view untrimmed : split(description, '\n')) {
    const std::string_view line = trim(untrimmed);
    if (line.empty()) continue;
    const std::string_view first = line.substr(0, line.find(' '));
    if (const std::size_t equals = first.find('='); equals != std::string_view::npos) {
      variables_.emplace_back(std::string(first.substr(0, equals)),
                              expand(line.substr(equals + 1)));
      continue;
    }
    const std::string path = expand("@/") + std::string(first);
    const std::string_view rest = trim(line.substr(first.size()));
    const std::string_view value = trim(rest.substr(std::min(rest.find(' '), rest.size())));
    fs::create_directories(fs::path(path).parent_path());
    if (rest.starts_with("->")) {
      fs::create_symlink(expand(value), path);
    } else if (rest.starts_with('=')) {
      scratch_.write(path, replaceAll(std::string(value), "\\n", "\n"));
    } else {
      addFile(path, value);
    }
  }
}

void Machine::addFile(const std::string& path, std::string_view words) {
  const std::string name = fs::path(path).filename();
  if (words.starts_with("toolkit ")) {
    addFile(path + "/bin/ptxas", split(words, ' ')[1]);
    addFile(path + "/nvvm/libdevice/libdevice.10.bc", "");
  } else if (words == "mock") {
    fs::copy_file(buildPath("lib/mock_library.so"), path);
  } else if (name == "ptxas" || name == "nvcc") {
    scratch_.write(path,
                   strFormat("#!/bin/sh\nprintf x >>'{}'\necho 'Cuda compilation tools, V{}'\n",
                             scratch_.path("runs"), words));
    chmod(path.c_str(), 0755);
  } else if (const std::size_t suffix = name.find(".so"); suffix != std::string::npos) {
    std::vector<std::string> needed;
    for (const std::string_view word : split(words, ' ')) {
      if (!word.empty()) needed.emplace_back(word);
    }
    const bool versionInSoname = contains(name, "builtins");
    const std::string soname = versionInSoname ? name : name.substr(0, name.find('.', suffix + 4));
    scratch_.write(path, vendor::emptyLibrary(soname, needed));
  } else {
    scratch_.write(path, name.ends_with(".bc") ? "BC\xC0\xDE" : "text\n");
  }
}

std::string Machine::expand(std::string_view text) const {
  return replaceAll(std::string(text), "@", scratch_.path(kRootName));
}

std::string Machine::abridge(std::string text) const {
  return replaceAll(std::move(text), expand("@"), "@");
}

Result<Toolkit> Machine::discover(DiscoveryOptions options) const {
  return Toolkit::discover(options.sysroot(expand("@")));
}

std::string Machine::where(const Toolkit& toolkit, std::string_view component) const {
  const Result<Component> found = toolkit.require(component);
  return found ? abridge(found->path()) : toString(found.error().code());
}

int Machine::programRuns() const {
  return static_cast<int>(readFile(scratch_.path("runs")).value_or("").size());
}

}  // namespace ptxkit::test
