// The Hopper family: searching its configurations, pricing them, and making kernels of them.
#pragma once

#include <initializer_list>
#include <memory>
#include <vector>

#include "gemm/families/sm90/config.h"
#include "gemm/families/sm90/cost_constants.h"
#include "gemm/jit/jit_config.h"

namespace ptxkit::gemm {

/// Every configuration worth considering.
std::vector<Sm90Config> searchSm90Configs(const Problem& problem, const Machine& machine);

/// The `count` of those that estimateTime() finds fastest, fastest first. It is
/// for products with no groups.
std::vector<Sm90Config> fastestSm90Configs(const Problem& problem, const Machine& machine,
                                           std::size_t count);

/// No configuration with this tile has a lower estimateTime(), whatever its clusters and splits.
double leastTimeWithTile(const Problem& problem, const Machine& machine, const Sm90Choice& tile);

/// The largest of the limits, and a little more where others come close to it.
double softMaximum(std::initializer_list<double> limits);

/// What block scales add to one MMA tile for a block of k.
double blockScaleCycles(const Problem& problem, const Sm90Config& config);

/// The cost model: the expected time of the product in microseconds, from arithmetic alone.
double estimateTime(const Problem& problem, const Machine& machine, const Sm90Config& config,
                    const CostConstants& constants = {});

/// Whether most groups of m rows in all fit one tile, and leave some of its MMA tiles empty.
bool gainsBySkipping(const Problem& problem, const Sm90Choice& choice, std::int64_t m);

/// The cost model for groups, whose rows are taken to vary about their mean as a model's experts'
/// do.
double estimateGroupedTime(const Problem& problem, const Machine& machine,
                           const Sm90Config& config);

std::shared_ptr<const JitConfig> sm90KernelConfig(const Request& request, const Sm90Config& config);

}  // namespace ptxkit::gemm
