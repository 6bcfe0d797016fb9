#pragma once

#include <elf.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "ptxkit/result.h"

namespace ptxkit::discovery {

#if defined(__aarch64__)
inline constexpr Elf64_Half kHostMachine = EM_AARCH64;
#elif defined(__powerpc64__)
inline constexpr Elf64_Half kHostMachine = EM_PPC64;
#else
inline constexpr Elf64_Half kHostMachine = EM_X86_64;
#endif

/// From a shared library's dynamic section.
struct ElfLibrary {
  std::string soname;
  std::vector<std::string> needed;
};

/// Gives fewer than `count` bytes if the file ends first.
using ReadAt = std::function<std::string(std::uint64_t offset, std::size_t count)>;

/// Fails, with a phrase, unless this is a whole shared library for this machine. A file cut short
/// must not get as far as dlopen, which would raise SIGBUS.
Result<ElfLibrary> parseElfLibrary(const ReadAt& read, std::uint64_t size);
Result<ElfLibrary> readElfLibrary(const std::string& path);

}  // namespace ptxkit::discovery
