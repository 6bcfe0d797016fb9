#include "discovery/elf.h"

#include <algorithm>
#include <climits>
#include <cstring>
#include <functional>
#include <optional>

#include "discovery/paths.h"
#include "support/try.h"

namespace ptxkit::discovery {
namespace {

/// Gives fewer than `count` bytes if the file ends first.
using ReadAt = std::function<std::string(std::uint64_t offset, std::size_t count)>;

constexpr std::size_t kMostDynamicEntries = 4096;

template <class Record>
std::vector<Record> readRecords(const ReadAt& read, std::uint64_t offset, std::size_t count) {
  const std::string bytes = read(offset, count * sizeof(Record));
  std::vector<Record> records(bytes.size() / sizeof(Record));
  if (!records.empty()) std::memcpy(records.data(), bytes.data(), records.size() * sizeof(Record));
  return records;
}

Result<std::vector<Elf64_Phdr>> readSegments(const ReadAt& read, std::uint64_t size) {
  const std::vector<Elf64_Ehdr> headers = readRecords<Elf64_Ehdr>(read, 0, 1);
  if (headers.empty() || std::memcmp(headers[0].e_ident, ELFMAG, SELFMAG) != 0) {
    return unusable("is not an ELF file");
  }
  const Elf64_Ehdr& header = headers[0];
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB ||
      header.e_machine != kHostMachine) {
    return unusable("is built for another kind of processor");
  }
  if (header.e_type != ET_DYN || header.e_phentsize != sizeof(Elf64_Phdr)) {
    return unusable("is not a shared library");
  }
  std::vector<Elf64_Phdr> segments = readRecords<Elf64_Phdr>(read, header.e_phoff, header.e_phnum);
  const auto overruns = [size](const Elf64_Phdr& segment) {
    return segment.p_type == PT_LOAD &&
           (segment.p_offset > size || segment.p_filesz > size - segment.p_offset);
  };
  if (segments.size() < header.e_phnum || std::ranges::any_of(segments, overruns)) {
    return unusable("is cut short");
  }
  return segments;
}

std::optional<std::string> stringAt(const ReadAt& read, const std::vector<Elf64_Phdr>& segments,
                                    std::uint64_t address) {
  for (const Elf64_Phdr& segment : segments) {
    const std::uint64_t within = address - segment.p_vaddr;
    if (segment.p_type != PT_LOAD || address < segment.p_vaddr || within >= segment.p_filesz) {
      continue;
    }
    const std::string bytes = read(segment.p_offset + within, PATH_MAX);
    if (const std::size_t end = bytes.find('\0'); end != std::string::npos) {
      return bytes.substr(0, end);
    }
  }
  return std::nullopt;
}

Result<ElfLibrary> parse(const ReadAt& read, std::uint64_t size) {
  PTXKIT_TRY_ASSIGN(const std::vector<Elf64_Phdr> segments, readSegments(read, size));
  const auto dynamic = std::ranges::find(segments, Elf64_Word{PT_DYNAMIC}, &Elf64_Phdr::p_type);
  if (dynamic == segments.end()) return unusable("is not a shared library");

  std::vector<Elf64_Dyn> entries = readRecords<Elf64_Dyn>(
      read, dynamic->p_offset,
      std::min<std::uint64_t>(dynamic->p_filesz / sizeof(Elf64_Dyn), kMostDynamicEntries));
  entries.erase(std::ranges::find(entries, DT_NULL, &Elf64_Dyn::d_tag), entries.end());
  const auto strings = std::ranges::find(entries, DT_STRTAB, &Elf64_Dyn::d_tag);
  if (strings == entries.end()) return unusable("has a damaged dynamic section");

  ElfLibrary library;
  for (const Elf64_Dyn& entry : entries) {
    if (entry.d_tag != DT_SONAME && entry.d_tag != DT_NEEDED) continue;
    std::optional<std::string> name =
        stringAt(read, segments, strings->d_un.d_ptr + entry.d_un.d_val);
    if (!name) return unusable("has a damaged dynamic section");
    (entry.d_tag == DT_SONAME ? library.soname : library.needed.emplace_back()) = *std::move(name);
  }
  return library;
}

}  // namespace

Result<ElfLibrary> parseElfLibrary(std::string_view bytes) {
  return parse(
      [bytes](std::uint64_t offset, std::size_t count) {
        return std::string(offset < bytes.size() ? bytes.substr(offset, count) : "");
      },
      bytes.size());
}

Result<ElfLibrary> readElfLibrary(const std::string& path) {
  PTXKIT_TRY_ASSIGN(const OpenFile file, openRegularFile(path));
  return parse(
      [&file](std::uint64_t offset, std::size_t count) { return file.read(offset, count); },
      file.size);
}

}  // namespace ptxkit::discovery
