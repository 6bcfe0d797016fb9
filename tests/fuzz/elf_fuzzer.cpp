#include "check.h"
#include "discovery/elf.h"

using namespace ptxkit;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes = fuzz::asText(data, size);
  const Result<discovery::ElfLibrary> library = discovery::parseElfLibrary(bytes);
  if (!library) return 0;
  fuzz::check(bytes.find(library->soname) != std::string_view::npos);
  for (const std::string& name : library->needed) {
    fuzz::check(bytes.find(name) != std::string_view::npos);
  }
  return 0;
}
