#include "discovery/folders.h"

#include <dirent.h>

#include <algorithm>
#include <set>

#include "discovery/version_text.h"
#include "support/text.h"

namespace ptxkit::discovery {

std::optional<FileId> Folders::id(const std::string& path) {
  const auto [entry, isNew] = ids_.try_emplace(path);
  if (isNew) entry->second = folderId(path);
  return entry->second;
}

const std::vector<std::string>& Folders::names(const std::string& folder) {
  const auto [entry, isNew] = listings_.try_emplace(id(folder).value_or(FileId()));
  if (DIR* stream = isNew ? opendir(folder.c_str()) : nullptr) {
    while (const dirent* item = readdir(stream)) {
      if (item->d_name[0] != '.') entry->second.emplace_back(item->d_name);
    }
    closedir(stream);
  }
  return entry->second;
}

std::vector<std::string> Folders::matching(const std::string& folder, std::string_view pattern) {
  const std::size_t wildcard = pattern.find_first_of("*#");
  const std::string_view before = pattern.substr(0, wildcard);
  const std::string_view after = pattern.substr(wildcard + 1);
  std::vector<std::pair<Version, std::string>> found;
  for (const std::string_view name : names(folder)) {
    if (name.size() < pattern.size() || !name.starts_with(before) || !name.ends_with(after)) {
      continue;
    }
    if (pattern[wildcard] == '#' && (name[wildcard] < '0' || name[wildcard] > '9')) continue;
    const std::string_view middle = name.substr(wildcard, name.size() - pattern.size() + 1);
    const std::optional<Version> version = leadingVersion(middle);
    if (pattern[wildcard] == '#' && !Version::parse(middle)) continue;
    found.emplace_back(version.value_or(Version()), name);
  }
  std::ranges::sort(found, [](const auto& a, const auto& b) {
    return a.first != b.first ? a.first > b.first : a.second < b.second;
  });
  std::vector<std::string> sorted;
  sorted.reserve(found.size());
  for (auto& [version, name] : found) sorted.push_back(std::move(name));
  return sorted;
}

std::vector<std::string> Folders::expand(const std::string& root, std::string_view pattern) {
  std::vector<std::string> paths{root};
  for (const std::string_view piece : split(pattern, '/')) {
    std::vector<std::string> next;
    for (const std::string& path : paths) {
      if (piece == "..") {
        next.push_back(parentOf(resolved(path)));
      } else if (piece == "{root}") {
        next.push_back(joinPath(path, fileNameOf(resolved(root))));
      } else if (piece.find_first_of("*#") != std::string_view::npos) {
        for (const std::string& name : matching(path, piece)) next.push_back(joinPath(path, name));
      } else {
        next.push_back(joinPath(path, piece));
      }
    }
    paths = std::move(next);
  }
  std::erase_if(paths, [this](const std::string& path) { return !id(path); });
  return paths;
}

std::vector<std::string> Folders::expandAll(const std::string& root, Patterns patterns) {
  std::vector<std::string> all;
  std::set<std::optional<FileId>> seen;
  for (const std::string_view pattern : patterns) {
    for (std::string& path : expand(root, pattern)) {
      if (seen.insert(id(path)).second) all.push_back(std::move(path));
    }
  }
  return all;
}

const std::string& Folders::resolved(const std::string& path) {
  const auto [entry, isNew] = resolved_.try_emplace(path);
  if (isNew) entry->second = realPath(path);
  return entry->second;
}

}  // namespace ptxkit::discovery
