// The files workarounds/NAME/*.ll, each of which meets the defect that the workaround NAME hides.
// A case always compiles to PTX that ptxas takes. Its comments may ask for more:
//
//   HAS, LACKS     A POSIX extended regular expression, for the PTX
//   WARNS          The same, for a warning
//   ARCH           The target. Default: sm_90
//   IN, OUT        Hexadecimal words: what `k(ptr in, ptr out)` starts with, and what it writes
//   LEVEL          The optimisation level at which the defect shows. Default: 3
//   ONLY-IN-HOST   Why the defect cannot be reached through ptxkit's own pipeline
//   NOT-IN-HOST    Why ptxkit::llvm cannot hide it
//   FROM-LLVM      The first LLVM that reads the file
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <vector>

#include "ptxkit/target.h"

namespace ptxkit::test {

struct WorkaroundCase {
  std::string workaround;
  std::string path;
  std::string ir;

  /// The text after each `; KEY: `.
  std::vector<std::string> values(std::string_view key) const;
  bool has(std::string_view key) const { return !values(key).empty(); }
  std::vector<std::uint32_t> words(std::string_view key) const;
  Target target() const;

  testing::AssertionResult holdsFor(const std::string& ptx, const std::string& warnings) const;
};

/// Those with the key `with`, if one is given, and without the key `without`.
std::vector<WorkaroundCase> workaroundCases(std::string_view with = "",
                                            std::string_view without = "");

std::string nameOfCase(const testing::TestParamInfo<WorkaroundCase>& info);

}  // namespace ptxkit::test
