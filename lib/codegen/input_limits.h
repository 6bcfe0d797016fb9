// Limits far above real use. Past them LLVM would take minutes, or all memory, or the whole stack.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ptxkit/result.h"

namespace llvm {
class Module;
}

namespace ptxkit::codegen {

inline constexpr std::size_t kMostInputBytes = std::size_t{256} << 20;
/// Of brackets in text, and of types and constants.
inline constexpr int kDeepestNesting = 256;
inline constexpr unsigned kWidestInteger = 4096;
/// The scalars in one value: a vector, or an aggregate that is loaded, stored or passed whole.
inline constexpr std::uint64_t kMostScalarsInValue = 16384;
/// A global with an initial value other than zero, which PTX spells out byte by byte.
inline constexpr std::uint64_t kLargestInitializer = std::uint64_t{256} << 20;

/// Holds a module's types and constants to these limits.
Result<void> checkLimits(const llvm::Module& module);

}  // namespace ptxkit::codegen
