#include "compile/cuda/includes.h"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <set>

#include "support/files.h"
#include "support/text.h"

namespace ptxkit::compile {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

std::string withLinesJoined(std::string_view text) {
  std::string joined;
  for (std::size_t splice = 0; (splice = text.find("\\\n")) != kNowhere;) {
    joined += text.substr(0, splice);
    text.remove_prefix(splice + 2);
  }
  return joined.append(text);
}

std::string_view afterBlanks(std::string_view text) {
  for (;;) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
    if (!text.starts_with("/*")) return text;
    text.remove_prefix(std::min(text.find("*/", 2), text.size() - 2) + 2);
  }
}

/// Whether the word "include" after `before` is a directive or __has_include, rather than prose.
bool isPreprocessors(std::string_view before) {
  const std::string_view line = afterBlanks(before.substr(before.rfind('\n') + 1));
  return line.starts_with('#') && (afterBlanks(line.substr(1)).empty() ||
                                   (line.ends_with("__has_") && !contains(line, "//")));
}

ScannedText scan(std::string_view original) {
  ScannedText scanned{.digest = hashBytes(original)};
  const std::string joined = withLinesJoined(original);
  const std::string_view text = joined;
  constexpr std::string_view kWord = "include";
  for (std::size_t at = 0; (at = text.find(kWord, at)) != kNowhere; at += kWord.size()) {
    std::string_view rest = text.substr(at + kWord.size());
    if (rest.starts_with("_next")) rest.remove_prefix(5);
    rest = afterBlanks(rest);
    if (rest.starts_with('(')) rest = afterBlanks(rest.substr(1));
    if (rest.starts_with('"') || rest.starts_with('<')) {
      const std::size_t end = rest.find_first_of(rest.front() == '<' ? ">\n" : "\"\n", 1);
      scanned.includes.emplace_back(rest.substr(1, end - 1));
    } else if ((rest.starts_with('_') || (!rest.empty() && std::isalpha(rest.front() & 0x7F))) &&
               isPreprocessors(text.substr(0, at))) {
      scanned.doubt = "names a header through a macro";
    }
  }
  for (const char* macro : {"__DATE__", "__TIME__", "__TIMESTAMP__"}) {
    if (contains(text, macro)) scanned.doubt = strFormat("uses {}", macro);
  }
  return scanned;
}

ScannedText scanFile(const std::string& path, const struct stat& /*status*/) {
  const Result<std::string> bytes = readFile(path);
  return bytes ? scan(decodeText(*bytes)) : ScannedText{.doubt = "cannot be read"};
}

/// The values that raw NVRTC options give to one option, in any of its spellings.
std::vector<std::string> valuesOf(const std::vector<std::string>& options,
                                  std::initializer_list<std::string_view> spellings) {
  std::vector<std::string> values;
  for (auto option = options.begin(); option != options.end(); ++option) {
    for (const std::string_view spelling : spellings) {
      if (!trim(*option).starts_with(spelling)) continue;
      std::string_view value = trim(trim(*option).substr(spelling.size()));
      if (value.starts_with('=')) value.remove_prefix(1);
      if (value.empty() && option + 1 != options.end()) value = *(option + 1);
      values.emplace_back(value);
    }
  }
  return values;
}

std::string folderOf(std::string_view name) {
  const std::size_t slash = name.rfind('/');
  return slash == kNowhere ? "." : std::string(name.substr(0, std::max<std::size_t>(slash, 1)));
}

class Search {
 public:
  Search(const Job& job, std::span<const std::string> toolkitFolders, FileMemo<ScannedText>& memo)
      : memo_(memo) {
    for (std::string& folder : ownIncludeFolders(job)) places_.push_back({std::move(folder), true});
    for (const std::string& folder : toolkitFolders) places_.push_back({folder, false});
  }

  void addText(const std::string& name, const ScannedText& text, bool own) {
    // The toolkit's computed includes stay within the toolkit.
    if (own && !text.doubt.empty()) result_.doubt = strFormat("'{}' {}", name, text.doubt);
    for (const std::string& include : text.includes) {
      pending_.push_back({include, {folderOf(name), own}});
    }
  }

  Includes finish() && {
    while (!pending_.empty()) {
      const auto [name, beside] = std::move(pending_.back());
      pending_.pop_back();
      lookIn(beside, name);
      if (!names_.insert(name).second) continue;
      for (const Place& place : places_) lookIn(place, name);
    }
    result_.digest = hasher_.finish();
    return std::move(result_);
  }

 private:
  struct Place {
    std::string folder;
    bool own;
  };

  void lookIn(const Place& place, const std::string& name) {
    std::string path = name.starts_with('/') ? name : place.folder + "/" + name;
    if (contains(name, "./")) {
      // Headers that include each other through ".." would give ever longer paths.
      std::error_code missing;
      const std::filesystem::path whole = path;
      path = std::filesystem::canonical(whole.parent_path(), missing) / whole.filename();
      if (missing) return;
    }
    if (!paths_.insert(path).second) return;
    const std::shared_ptr<const ScannedText> text = memo_.get(path, scanFile);
    if (!text) return;
    hasher_.add(path).add(text->digest);
    if (place.own) result_.ownFiles.push_back(path);
    addText(path, *text, place.own);
  }

  FileMemo<ScannedText>& memo_;
  std::vector<Place> places_;
  /// Names to look up, each with the folder of the file that includes it.
  std::vector<std::pair<std::string, Place>> pending_;
  std::set<std::string> names_;
  std::set<std::string> paths_;
  Hasher hasher_;
  Includes result_;
};

}  // namespace

std::vector<std::string> ownIncludeFolders(const Job& job) {
  std::vector<std::string> folders;
  folders.reserve(job.sources.size());
  for (const Source& source : job.sources) folders.push_back(folderOf(source.name()));
  for (const auto& more :
       {job.options.includeFolders, valuesOf(job.options.nvrtcOptions, {"-I", "--include-path"})}) {
    folders.insert(folders.end(), more.begin(), more.end());
  }
  return folders;
}

Includes findIncludes(const Job& job, std::span<const std::string> toolkitFolders,
                      FileMemo<ScannedText>& memo) {
  Search search(job, toolkitFolders, memo);
  search.addText(
      "", {.includes = valuesOf(job.options.nvrtcOptions, {"-include", "--pre-include"})}, true);
  for (const Source& source : job.sources) {
    if (source.language() == Source::Language::Cuda) {
      search.addText(source.name(), scan(source.bytes()), true);
    }
  }
  for (const auto& [name, text] : job.options.headers) search.addText(name, scan(text), true);
  return std::move(search).finish();
}

}  // namespace ptxkit::compile
