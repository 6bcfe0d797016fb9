// IR text as other producers and other LLVM releases write it, turned into what this LLVM parses.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "ptxkit/result.h"

namespace ptxkit::codegen {

/// One module of a text.
struct ModuleText {
  /// Where the text from `here` on stood in the original, from `original` on.
  struct Anchor {
    std::size_t here = 0;
    std::size_t original = 0;
  };

  std::string text;
  std::vector<Anchor> anchors;

  std::size_t originalOffset(std::size_t offset) const;
};

/// Splits `text` where a new module's header starts, and respells newer float literals and newer
/// and older attributes. Refuses nesting past the limit, before any parser recurses into it.
Result<std::vector<ModuleText>> splitModules(std::string_view name, std::string_view text);

/// An error at "name:line:column", which shows that line.
Error errorInText(ErrorCode code, std::string_view name, std::string_view text, std::size_t offset,
                  std::string_view message, std::string remedy);

}  // namespace ptxkit::codegen
