// The layouts of row and block scales, whose pitch each call chooses.
#pragma once

#include <cstdint>
#include <optional>

#include "layout.h"

namespace ptxkit::python {

struct Scales {
  Layout layout;
  /// 0 unless they are block scales.
  std::int64_t pitch = 0;
};

/// What the scales of `problem` must be. They take the pitch of `given`, if it can be theirs.
Scales scalesOfA(const ptxkit_gemm_problem& problem, std::int64_t m,
                 const std::optional<Layout>& given);
Scales scalesOfB(const ptxkit_gemm_problem& problem, const std::optional<Layout>& given);

}  // namespace ptxkit::python
