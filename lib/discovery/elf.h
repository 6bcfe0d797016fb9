#pragma once

#include <elf.h>

#include <string>
#include <string_view>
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

/// Fails, with a phrase, unless this is a whole shared library for this machine. A file cut short
/// must not get as far as dlopen, which would raise SIGBUS.
Result<ElfLibrary> parseElfLibrary(std::string_view bytes);
/// The same, reading only the few bytes that matter.
Result<ElfLibrary> readElfLibrary(const std::string& path);

}  // namespace ptxkit::discovery
