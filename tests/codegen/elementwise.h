// Runs small kernels over shared pools of random and special operands.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ptxkit/program.h"

namespace ptxkit::test {

inline constexpr int kElements = 16384;
inline constexpr int kMostOperands = 4;
inline constexpr int kMostResults = 3;

/// An operand or a result, in the low bytes of 64 bits.
using Slot = std::uint64_t;

/// Operand `k` of element `i` is `pool[k * kElements + i]`. The first elements pair every special
/// value with every other. `type` is half, bfloat, float, double, or an IR integer type.
const std::vector<Slot>& pool(std::string_view type);

/// An IR kernel `name(pools..., out)`. `body` sees its operands as %x0, %x1..., and pointers to its
/// zeroed result slots as %out0, %out1 and %out2.
std::string irKernel(std::string_view name, const std::vector<std::string>& operandTypes,
                     std::string_view body);

/// Result `k` of element `i` is at `i * kMostResults + k`.
std::vector<Slot> runElementwise(const Device& device, const Kernel& kernel,
                                 const std::vector<std::string>& operandTypes);

double asNumber(Slot slot, std::string_view type);

/// How many representable values lie between the two. Two NaNs are 0 apart.
std::uint64_t ulpsApart(Slot a, Slot b, std::string_view type);

}  // namespace ptxkit::test
