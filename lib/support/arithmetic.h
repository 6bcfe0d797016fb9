#pragma once

#include <cstdint>

namespace ptxkit {

/// For `value` >= 0 and `step` > 0.
constexpr std::int64_t ceilDiv(std::int64_t value, std::int64_t step) {
  return (value + step - 1) / step;
}

constexpr std::int64_t roundUp(std::int64_t value, std::int64_t step) {
  return ceilDiv(value, step) * step;
}

}  // namespace ptxkit
