#pragma once

#include <gtest/gtest.h>

#include <string>
#include <utility>

#include "ptxkit/compiler.h"
#include "support/files.h"
#include "support/text.h"
#include "testing/places.h"
#include "testing/results.h"

namespace ptxkit::test {

inline constexpr Target kAmpere(80);
inline constexpr Target kHopper(90, Target::Variant::Specific);

inline std::string samplePath(const std::string& name) {
  return sourcePath("tests/compile/samples/" + name);
}
inline Source sample(const std::string& name) { return Source::fromFile(samplePath(name)).value(); }

/// An IR kernel "k" that stores `value`.
inline Source storing(int value) {
  return Source::llvmIr(strFormat(
      "define ptx_kernel void @k(ptr %p) {{\n store i32 {}, ptr %p\n ret void\n}}\n", value));
}

inline CompileOptions toPtx(Target target = kAmpere) {
  return CompileOptions(target).emit(Emit::Ptx);
}

/// This machine's toolkit, with some components replaced, or removed by "none".
inline Toolkit toolkitWith(std::initializer_list<std::pair<const char*, std::string>> components) {
  DiscoveryOptions options;
  for (const auto& [name, path] : components) options.component(name, path);
  return Toolkit::discover(options).value();
}

inline Compiler uncachedCompiler(const Toolkit& toolkit = toolkitWith({})) {
  return Compiler::create(CompilerOptions().toolkit(toolkit).cache(false)).value();
}

inline testing::AssertionResult mentions(std::string_view text, std::string_view part) {
  if (contains(text, part)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "no '" << part << "' in:\n" << text;
}

}  // namespace ptxkit::test
