#include "compile/frontend/cuda/includes.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <deque>
#include <filesystem>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "compile/frontend/cuda/options.h"
#include "compile/frontend/cuda/standard_headers.h"
#include "support/files.h"
#include "support/text.h"

namespace ptxkit::compile {
namespace {

Result<HeaderFile> readHeader(const std::string& path, const struct stat& /*status*/) {
  PTXKIT_TRY_ASSIGN(const std::string bytes, readFile(path));
  const std::string text = decodeText(bytes);
  HeaderFile file{readDirectives(text)};
  if (text != bytes) {
    file.directives.digest = hashBytes(bytes);
    const auto withoutCr = std::views::filter([](char c) { return c != '\r'; });
    file.needsDecoding = !std::ranges::equal(bytes | withoutCr, text | withoutCr);
  }
  return file;
}

class Search {
 public:
  Search(const Job& job, std::span<const std::string> toolkitFolders, IncludeMemo& memo)
      : memo_(memo) {
    for (std::string& folder : includeFoldersIn(job.options)) {
      searchPath_.push_back({std::move(folder), true});
    }
    for (const std::string& folder : toolkitFolders) searchPath_.push_back({folder, false});
    for (const Place& place : searchPath_) result_.folders.push_back(place.folder);
  }

  void addInMemory(const std::string& name, std::string_view text) {
    addText(name, inMemory_.emplace_back(readDirectives(text)), true);
  }

  Includes finish() && {
    // A header that a computed name leads to may define more macros, and compute more names.
    for (std::size_t known = 0; followSpeltNames(), known != texts_.size();) {
      known = texts_.size();
      followComputedIncludes();
    }
    followComputedConditions();
    result_.digest = contents_.finish();
    result_.stamp = stamps_.add(result_.digest).finish();
    return std::move(result_);
  }

 private:
  struct Place {
    std::string folder;
    bool own;
  };
  struct Text {
    std::string name;
    const Directives* directives;
    bool own;
  };

  void addText(const std::string& name, const Directives& directives, bool own) {
    if (own && !directives.doubt.empty()) {
      result_.doubt = strFormat("'{}' {}", name, directives.doubt);
    }
    result_.usesBaseFile = result_.usesBaseFile || directives.usesBaseFile;
    texts_.push_back({name, &directives, own});
  }

  /// One look then answers for all of a library's headers, wherever that library is not.
  bool startsInMissingFolder(const Place& place, const std::string& name) {
    const std::size_t slash = name.find('/');
    if (slash == 0 || slash == std::string::npos) return false;
    const auto [folder, isNew] = missing_.try_emplace(place.folder + "/" + name.substr(0, slash));
    if (isNew) folder->second = access(folder->first.c_str(), F_OK) != 0 && errno == ENOENT;
    return folder->second;
  }

  /// Whether there is such a file.
  bool lookIn(const Place& place, const std::string& name) {
    if (startsInMissingFolder(place, name)) return false;
    const std::string path = headerPath(place.folder, name);
    if (paths_.insert(path).second) read(path, place.own);
    if (!result_.files.contains(path)) return false;
    result_.foundNames.insert(name);
    return true;
  }

  void read(const std::string& path, bool own) {
    const auto file = memo_.files.get(path, readHeader);
    if (!file) {
      result_.doubt = file.error().message();
      result_.unreadable = file.error();
    }
    if (!file || !file->value) return;
    contents_.add(path).add(file->value->directives.digest);
    stamps_.add(file->stamp);
    result_.bytes += file->value->directives.bytes;
    result_.files.emplace(path, file->value);
    if (own) result_.ownFiles.push_back(path);
    addText(path, file->value->directives, own);
  }

  /// ptxkit's own headers lead on to libcu++.
  void followStandardHeader(std::string_view name, bool own) {
    if (name.starts_with(kStandardFolderName)) name.remove_prefix(name.find('/') + 1);
    const std::string_view text = embeddedBytes(standardHeaderFiles(), name);
    if (!usesLibcudacxx(text) || standardNames_.contains(name)) return;
    if (own) {
      standardNames_.insert(name);
      addInMemory(privateHeaderName(name), text);
      return;
    }
    // The toolkit names them in its code for the host, as <cuda_fp16.h> does. Reading all of
    // libcu++ for that would slow small kernels, so its release stands for it.
    for (const Place& place : searchPath_) {
      if (lookIn(place, "cuda/std/__cccl/version.h")) break;
    }
  }

  void followSpeltNames() {
    for (; followed_ < texts_.size(); ++followed_) {
      const Text& text = texts_[followed_];
      for (const HeaderName& header : text.directives->includes) {
        if (header.quoted || header.name.starts_with('/')) {
          lookIn({folderOf(text.name), text.own}, header.name);
        }
        followStandardHeader(header.name, text.own);
        if (!(header.next ? nextNames_ : names_).insert(header.name).second) continue;
        for (const Place& place : searchPath_) {
          if (lookIn(place, header.name) && !header.next) break;
        }
      }
    }
  }

  /// Null if no text has such operands.
  std::shared_ptr<const Vocabulary> vocabularyOf(std::string Directives::* operands) {
    Hasher key;
    key.add(operands == &Directives::conditions ? 1 : 0);
    bool any = false;
    for (const Text& text : texts_) {
      any = any || !(text.directives->*operands).empty();
      key.add(text.name).add(text.directives->digest);
    }
    if (!any) return nullptr;
    {
      const std::scoped_lock lock(memo_.mutex);
      const auto known = memo_.vocabularies.find(key.finish());
      if (known != memo_.vocabularies.end()) return known->second;
    }
    std::string words;
    std::string fileNames;
    std::vector<const Directives*> all;
    for (const Text& text : texts_) {
      all.push_back(text.directives);
      words += text.directives->*operands;
      if (!(text.directives->*operands).empty()) fileNames += strFormat("\"{}\"", text.name);
    }
    if (operands == &Directives::conditions) words = conditionsOnHeaders(all);
    const Directives predefined{.macros = {{"__file__", toLower(fileNames)}}};
    all.push_back(&predefined);
    auto vocabulary = std::make_shared<const Vocabulary>(words, all);

    constexpr std::size_t kMostVocabularies = 64;
    const std::scoped_lock lock(memo_.mutex);
    if (memo_.vocabularies.size() >= kMostVocabularies) memo_.vocabularies.clear();
    return memo_.vocabularies[key.finish()] = vocabulary;
  }

  /// Calls `visit(place, name)` for each file that `operands` could name.
  template <class Visit>
  void forEachFile(const Vocabulary& vocabulary, std::string Directives::* operands,
                   const Visit& visit) {
    std::map<std::string, bool> starts;
    for (const Place& place : searchPath_) starts.emplace(place.folder, place.own);
    for (const Text& text : texts_) {
      if (!(text.directives->*operands).empty()) starts.emplace(folderOf(text.name), text.own);
    }
    if (vocabulary.canStartAtRoot()) starts.emplace("/", true);
    for (const auto& [folder, own] : starts) {
      const Result<std::vector<std::string>> names = vocabulary.filesFrom(folder, memo_.folders);
      if (!names) result_.doubt = names.error().message();
      if (!names) continue;
      for (const std::string& name : *names) {
        visit(Place{folder, own}, name);
        if (folder == "/") visit(Place{folder, own}, "/" + name);
      }
    }
  }

  void followComputedIncludes() {
    const auto vocabulary = vocabularyOf(&Directives::computedIncludes);
    if (!vocabulary) return;
    for (const EmbeddedFile& file : standardHeaderFiles()) {
      if (vocabulary->canSpell(file.name)) followStandardHeader(file.name, true);
    }
    forEachFile(*vocabulary, &Directives::computedIncludes,
                [&](const Place& place, const std::string& name) {
                  lookIn(place, name);
                  result_.computed.emplace(name, headerPath(place.folder, name));
                });
  }

  /// __has_include reads nothing, so only which files exist counts.
  void followComputedConditions() {
    const auto vocabulary = vocabularyOf(&Directives::conditions);
    if (!vocabulary || !vocabulary->canAskForHeaders()) return;
    forEachFile(*vocabulary, &Directives::conditions,
                [&](const Place& place, const std::string& name) {
                  contents_.add(place.folder).add(name);
                });
  }

  IncludeMemo& memo_;
  std::vector<Place> searchPath_;
  std::deque<Directives> inMemory_;
  std::deque<Text> texts_;
  /// How many of the texts have had their spelt-out names looked up.
  std::size_t followed_ = 0;
  std::unordered_set<std::string_view> names_;
  std::unordered_set<std::string_view> nextNames_;
  std::unordered_set<std::string_view> standardNames_;
  std::unordered_set<std::string> paths_;
  std::unordered_map<std::string, bool> missing_;
  Hasher contents_;
  Hasher stamps_;
  Includes result_;
};

}  // namespace

std::string folderOf(std::string_view file) {
  const std::size_t slash = file.rfind('/');
  if (slash == std::string_view::npos) return ".";
  return std::string(file.substr(0, std::max<std::size_t>(slash, 1)));
}

std::string headerPath(const std::string& folder, const std::string& name) {
  std::string path = name.starts_with('/') ? name : folder + "/" + name;
  if (!contains(name, "./")) return path;
  // Headers that include each other through ".." would give ever longer paths.
  std::error_code missing;
  const std::filesystem::path whole = path;
  const std::filesystem::path parent = std::filesystem::canonical(whole.parent_path(), missing);
  return missing ? path : (parent / whole.filename()).native();
}

std::vector<std::string> ownIncludeFolders(const Job& job) {
  std::vector<std::string> folders;
  folders.reserve(job.sources.size());
  for (const Source& source : job.sources) folders.push_back(folderOf(source.name()));
  std::ranges::move(includeFoldersIn(job.options), std::back_inserter(folders));
  return folders;
}

Includes findIncludes(const Job& job, std::span<const std::string> toolkitFolders,
                      IncludeMemo& memo) {
  Search search(job, toolkitFolders, memo);
  search.addInMemory("the options", optionsAsDirectives(job.options));
  for (const Source& source : job.sources) {
    if (source.language() == Source::Language::Cuda)
      search.addInMemory(source.name(), source.bytes());
  }
  for (const auto& [name, text] : job.options.headers) search.addInMemory(name, text);
  return std::move(search).finish();
}

}  // namespace ptxkit::compile
