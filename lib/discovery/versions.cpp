#include "discovery/versions.h"

#include <algorithm>
#include <span>

#include "discovery/component_files.h"
#include "discovery/version_text.h"
#include "support/subprocess.h"

namespace ptxkit::discovery {
namespace {

using Found = std::optional<SourcedVersion>;

/// Version macros come early in a header, and cuda.h is over a megabyte.
constexpr std::size_t kHeaderStart = std::size_t{1} << 15;
constexpr std::size_t kFileLimit = std::size_t{1} << 22;
/// Libraries whose file names carry the toolkit's version, and those that carry only its major.
constexpr std::string_view kVersionedLikeToolkit[] = {"cudart", "nvrtc", "nvJitLink"};
constexpr std::string_view kMajorLikeToolkit[] = {"cudart", "nvrtc", "nvJitLink", "cublasLt",
                                                  "cublas"};

Found sourced(std::optional<Version> version, std::string source) {
  if (!version) return std::nullopt;
  return SourcedVersion{*version, std::move(source)};
}

const Package* findPackage(const Installation* owner, std::span<const std::string> names,
                           std::optional<int> majorNumber) {
  if (owner == nullptr) return nullptr;
  for (const std::string& name : names) {
    for (const Package& package : owner->packages()) {
      if (package.name == name && (!majorNumber || package.version.majorNumber() == majorNumber)) {
        return &package;
      }
    }
  }
  return nullptr;
}

Found fromPackage(const Installation* owner, const std::vector<std::string>& names,
                  std::optional<int> majorNumber = {}) {
  const Package* package = findPackage(owner, names, majorNumber);
  return package != nullptr ? sourced(package->version, package->record) : std::nullopt;
}

Found fromCudaHeader(const std::string& folder) {
  const std::string path = joinPath(folder, "cuda.h");
  const std::optional<Version> early = parseCudaHeader(readStart(path, kHeaderStart));
  return sourced(early ? early : parseCudaHeader(readStart(path, kFileLimit)), path);
}

Found fromProgram(Search& search, const std::string& program) {
  const auto [entry, isNew] = search.programVersions.try_emplace(realPath(program));
  if (isNew && inspect(FileKind::Program, program)) {
    const Result<CommandOutcome> outcome =
        runCommand({.arguments = {program, "--version"}, .timeout = std::chrono::seconds(5)});
    if (outcome) entry->second = parseToolBanner(outcome->output + outcome->errors);
  }
  return sourced(entry->second, program + " --version");
}

Found fromProgram(Search& search, const Installation& installation, std::string_view name) {
  for (const std::string& folder : installation.foldersFor(FileKind::Program)) {
    if (Found found = fromProgram(search, joinPath(folder, name))) return found;
  }
  return std::nullopt;
}

std::optional<Version> versionInName(std::string_view path) {
  const std::optional<LibraryName> name = parseLibraryName(fileNameOf(path));
  return name ? name->version : std::nullopt;
}

/// The longest version among the name of a library, the name of the real file, and its SONAME.
Found fromFileName(const std::string& path, const std::string& soname = {}) {
  Found best;
  for (const std::string& name : {realPath(path), path, soname}) {
    const std::optional<Version> version = versionInName(name);
    if (version && (!best || version->partCount() > best->number.partCount())) {
      best = SourcedVersion{*version, name == soname ? "the SONAME of " + path : name};
    }
  }
  return best;
}

Found fromLibraryNames(Search& search, const std::vector<std::string>& folders,
                       std::string_view stem, int leastParts) {
  for (const std::string& folder : folders) {
    for (const std::string& path : librariesNamed(stem, folder, search.folders)) {
      Found found = fromFileName(path);
      if (found && found->number.partCount() >= leastParts && inspect(FileKind::Library, path)) {
        return found;
      }
    }
  }
  return std::nullopt;
}

/// Reads cuda-12.4, the HPC SDK's cuda/12.4, Spack's cuda-11.8.0-<hash> and the wheels' cu13.
Found fromFolderName(const std::string& root) {
  const std::string real = realPath(root);
  for (const std::string_view marker : {"/cuda-", "/cuda/", "/nvidia/cu", "-cuda-merged-"}) {
    const std::size_t at = real.rfind(marker);
    if (at == std::string::npos || real.find('/', at + marker.size()) != std::string::npos)
      continue;
    if (Found found = sourced(leadingVersion(real.substr(at + marker.size())), real)) return found;
  }
  return std::nullopt;
}

/// Only the major of such a name is the toolkit's: CUDA 11.8 has libnvrtc.so.11.2.
Found fromLibraryMajors(Search& search, const std::vector<std::string>& folders) {
  for (const std::string_view stem : kMajorLikeToolkit) {
    if (const Found found = fromLibraryNames(search, folders, stem, 1)) {
      return sourced(Version(found->number.majorNumber()), found->source);
    }
  }
  return std::nullopt;
}

Found fromVersionHeader(const ComponentSpec& spec, const Installation* owner, int majorNumber) {
  if (owner == nullptr) return std::nullopt;
  for (const std::string& folder : owner->foldersFor(FileKind::Headers)) {
    for (const std::string& header : spec.versionHeaders) {
      const std::string path = joinPath(folder, header);
      const std::optional<Version> version =
          parseVersionMacros(readStart(path, kHeaderStart), spec.versionMacro);
      if (version && (majorNumber < 0 || version->majorNumber() == majorNumber)) {
        return sourced(version, path);
      }
    }
  }
  return std::nullopt;
}

/// Other sources can describe another copy, so each must agree with the file's own major.
Found libraryVersion(Search& search, const ComponentSpec& spec, const std::string& path,
                     const ElfLibrary& elf, const Installation* owner) {
  Found named = fromFileName(path, elf.soname);
  // A driver's release is in the hundreds. Its SONAME, and Jetson's libcuda.so.1.1, say nothing.
  if (spec.role == Role::Driver) return named && named->number > Version(2) ? named : std::nullopt;
  if (named && named->number.partCount() >= 3) return named;

  const std::optional<int> majorNumber =
      named ? std::optional(named->number.majorNumber()) : std::nullopt;
  if (Found found = fromPackage(owner, spec.packages, majorNumber)) return found;
  if (Found found = fromVersionHeader(spec, owner, majorNumber.value_or(-1))) return found;
  for (const std::string& stem : spec.parts.stems) {
    Found found = fromLibraryNames(search, {parentOf(path)}, stem, 2);
    if (found && found->number.majorNumber() == majorNumber) return found;
  }
  return named;
}

std::optional<int> neededCudaMajor(const ElfLibrary& elf) {
  for (const std::string& needed : elf.needed) {
    const std::optional<LibraryName> name = parseLibraryName(needed);
    const auto matches = [&](std::string_view stem) { return name->hasStem(stem); };
    if (name && name->version && std::ranges::any_of(kMajorLikeToolkit, matches)) {
      return name->version->majorNumber();
    }
  }
  return std::nullopt;
}

}  // namespace

Found installationVersion(Search& search, const Installation& installation, Subprocess subprocess) {
  if (Found found = fromPackage(&installation, {"cuda", "cudatoolkit"})) return found;
  for (const std::string& folder : installation.foldersFor(FileKind::Headers)) {
    if (Found found = fromCudaHeader(folder)) return found;
  }
  if (Found found =
          fromPackage(&installation, {"cuda_nvcc_tools", "cuda_nvcc", "cuda_nvvm_tools", "nvvm",
                                      "cuda_nvrtc", "nvjitlink", "cuda_version"})) {
    return found;
  }
  const bool mayRun = subprocess == Subprocess::Allowed;
  if (Found found = mayRun ? fromProgram(search, installation, "ptxas") : std::nullopt)
    return found;
  const std::vector<std::string>& libraries = installation.foldersFor(FileKind::Library);
  for (const std::string_view stem : kVersionedLikeToolkit) {
    if (Found found = fromLibraryNames(search, libraries, stem, 3)) return found;
  }
  if (Found found = fromLibraryNames(search, libraries, "nvrtc-builtins", 2)) return found;
  if (Found found = mayRun ? fromProgram(search, installation, "nvcc") : std::nullopt) return found;
  if (Found found = fromFolderName(installation.root())) return found;
  return fromLibraryMajors(search, libraries);
}

Found componentVersion(Search& search, const ComponentSpec& spec, const std::string& path,
                       const ElfLibrary& elf, const Installation* owner) {
  if (spec.kind == FileKind::Library) return libraryVersion(search, spec, path, elf, owner);
  if (Found found = spec.kind == FileKind::Headers ? fromCudaHeader(path) : std::nullopt) {
    return found;
  }
  if (Found found = fromPackage(owner, spec.packages)) return found;
  if (spec.kind == FileKind::Program) {
    if (Found found = fromProgram(search, path)) return found;
  }
  if (owner == nullptr) return std::nullopt;
  if (owner->root() == search.result.cuda.path) return search.result.cuda.version;
  return installationVersion(search, *owner, Subprocess::Forbidden);
}

std::optional<int> builtForCudaMajor(const ComponentSpec& spec, const std::string& path,
                                     const ElfLibrary& elf, const Installation* owner) {
  if (const std::optional<int> needed = neededCudaMajor(elf)) return needed;
  const std::string folder = parentOf(realPath(path));
  const std::optional<Version> numbered = Version::parse(fileNameOf(folder));
  if (numbered && fileNameOf(parentOf(folder)).starts_with("lib")) return numbered->majorNumber();

  // cuTensorNet may need only cuTENSOR, which then tells.
  for (const std::string& needed : elf.needed) {
    const Result<ElfLibrary> neighbour = readElfLibrary(joinPath(folder, needed));
    if (const std::optional<int> found = neighbour ? neededCudaMajor(*neighbour) : std::nullopt)
      return found;
  }

  const Found named = fromFileName(path, elf.soname);
  const Package* package = findPackage(
      owner, spec.packages, named ? std::optional(named->number.majorNumber()) : std::nullopt);
  if (package == nullptr) return std::nullopt;
  // The wheels of two majors write to the same files, so two records prove nothing.
  const auto rival = [&](const Package& other) {
    return other.name == package->name && other.cudaMajor != package->cudaMajor;
  };
  if (std::ranges::any_of(owner->packages(), rival)) return std::nullopt;
  if (package->cudaMajor) return package->cudaMajor;
  return parseCondaCudaMajor(readStart(package->record, kFileLimit));
}

}  // namespace ptxkit::discovery
