// All the families together, as the rest of the layer sees them. `backend` is Jit or CublasLt.
#pragma once

#include <cstddef>
#include <limits>
#include <vector>

#include "gemm/families/family.h"

namespace ptxkit::gemm {

bool hasFp8(Target target);

std::vector<const Family*> allFamilies();

/// The backend to try first when nothing has been timed.
GemmBackend preferredBackend(Target target);

/// For the JIT kernels, this may compile one to ask the driver about clusters.
Result<Machine> describeMachine(const Device& device, const Compiler& compiler,
                                GemmBackend backend = GemmBackend::Jit);

/// The cheapest first. Empty if the family does not run on this GPU or cover this problem.
Result<Offer> offerOf(const Family& family, const Request& request);

/// Every configuration of the backend's families, the untimed choice first. Unsupported if none.
Result<KernelConfigs> rankConfigs(const Request& request, GemmBackend backend);
Result<KernelConfigs> rankConfigs(const Device& device, const Compiler& compiler,
                                  const Problem& problem, GemmBackend backend);

inline constexpr std::size_t kAllConfigs = std::numeric_limits<std::size_t>::max();

/// The first `count` of rankConfigs(), built in parallel.
Result<std::vector<Plan>> buildPlans(const Device& device, const Compiler& compiler,
                                     const Problem& problem, GemmBackend backend,
                                     std::size_t count);

}  // namespace ptxkit::gemm
