#pragma once

#include "gemm/families/sm90/config.h"

namespace ptxkit::gemm {

/// Sets the config's last wave, which stays whole unless cutting it saves time. The GPU holds
/// `resident` clusters.
void divideLastWave(int resident, Sm90Config& config);

/// Enough for the helpers' sums with any m.
std::size_t partialSumBytes(const Sm90Config& config, int resident);

}  // namespace ptxkit::gemm
