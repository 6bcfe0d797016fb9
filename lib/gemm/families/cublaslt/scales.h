// cuBLASLt takes scales only at multiples of 16 bytes, and block scales only at pitches of its own.
// Others are copied into the workspace first.
#pragma once

#include <cstddef>

#include "gemm/problem.h"
#include "ptxkit/stream.h"

namespace ptxkit::gemm {

/// Enough for a copy of both operands' scales. A multiple of 256.
std::size_t scaleCopyBytes(const Problem& problem);

/// Points `arguments` at copies in `spare`, where it must.
Result<void> conformScales(const Device& device, const Problem& problem, Arguments& arguments,
                           char* spare, const Stream& stream);

}  // namespace ptxkit::gemm
