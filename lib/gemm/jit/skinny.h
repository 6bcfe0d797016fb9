// The family for a few rows of A, on sm_80 and newer: B goes from memory straight to mma.sync.
#pragma once

#include "gemm/jit/recipe.h"

namespace ptxkit::gemm {

struct SkinnyOffer {
  /// The pick, then its neighbours for the tuner. Empty if the family does not cover the problem.
  Recipes recipes;
  /// The pick is expected to beat every kernel of the other families.
  bool leads = false;
};

SkinnyOffer skinnyOffer(const Problem& problem, const Machine& machine);

}  // namespace ptxkit::gemm
