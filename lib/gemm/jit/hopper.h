// The Hopper family: searching its configurations, pricing them, and making recipes of them.
#pragma once

#include <memory>
#include <vector>

#include "gemm/jit/hopper_config.h"
#include "gemm/jit/recipe.h"

namespace ptxkit::gemm {

/// The cost model: the expected time of a run in microseconds, from arithmetic alone.
double estimateTime(const Problem& problem, const Machine& machine, const HopperConfig& config);

/// Every configuration worth considering, the fastest by the cost model first.
std::vector<HopperConfig> rankHopperConfigs(const Problem& problem, const Machine& machine);

std::shared_ptr<const Recipe> hopperRecipe(const Problem& problem, const HopperConfig& config);

}  // namespace ptxkit::gemm
