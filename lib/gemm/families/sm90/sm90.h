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

/// The largest of the limits, and a little more where others come close to it.
double softMaximum(std::initializer_list<double> limits);

/// The cost model: the expected time of the product in microseconds, from arithmetic alone.
double estimateTime(const Problem& problem, const Machine& machine, const Sm90Config& config,
                    const CostConstants& constants = {});

/// The same for groups, whose rows are taken to vary about their mean as a model's experts' do.
double estimateGroupedTime(const Problem& problem, const Machine& machine,
                           const Sm90Config& config);

std::shared_ptr<const JitConfig> sm90KernelConfig(const Request& request, const Sm90Config& config);

}  // namespace ptxkit::gemm
