#include "gemm/jit/jit_plans.h"

#include <algorithm>

#include "gemm/jit/hopper.h"
#include "gemm/jit/jit_plan.h"
#include "gemm/jit/portable.h"
#include "gemm/jit/skinny.h"
#include "support/parallel.h"
#include "support/text.h"
#include "support/try.h"

namespace ptxkit::gemm {

Result<Recipes> rankRecipes(const Problem& problem, const Machine& machine) {
  if (elementBytes(problem.input) > 2) {
    return Error(ErrorCode::Unsupported,
                 strFormat("no JIT kernel takes {} inputs", typeName(problem.input)),
                 "use f16, bf16 or FP8 inputs, or the cuBLASLt backend");
  }
  Recipes recipes;
  if (isHopper(machine.target)) {
    for (const HopperConfig& config : rankHopperConfigs(problem, machine)) {
      recipes.push_back(hopperRecipe(problem, config));
    }
  }
  for (auto& recipe : portableRecipes(problem, machine)) recipes.push_back(std::move(recipe));
  const SkinnyOffer skinny = skinnyOffer(problem, machine);
  const auto place = skinny.leads || recipes.empty() ? recipes.begin() : recipes.begin() + 1;
  recipes.insert(place, skinny.recipes.begin(), skinny.recipes.end());
  if (recipes.empty()) {
    return Error(ErrorCode::Unsupported,
                 strFormat("no JIT kernel covers this {} problem on {}", typeName(problem.input),
                           machine.target.toString()),
                 "use the cuBLASLt backend");
  }
  return recipes;
}

Result<std::vector<Plan>> jitPlans(const Device& device, const Compiler& compiler,
                                   const Problem& problem, std::size_t count) {
  PTXKIT_TRY_ASSIGN(const Machine machine, describeMachine(device, compiler));
  PTXKIT_TRY_ASSIGN(const Recipes recipes, rankRecipes(problem, machine));
  std::vector<Result<Plan>> built(std::min(count, recipes.size()), Plan());
  parallelFor(built.size(), [&](std::size_t index) {
    built[index] = buildPlan(device, compiler, problem, recipes[index]);
  });
  std::vector<Plan> plans;
  for (const Result<Plan>& plan : built) {
    if (!plan) return plan.error();
    plans.push_back(*plan);
  }
  return plans;
}

Result<Plan> jitPlan(const Device& device, const Compiler& compiler, const Problem& problem,
                     const std::string& description) {
  PTXKIT_TRY_ASSIGN(const Machine machine, describeMachine(device, compiler));
  PTXKIT_TRY_ASSIGN(const Recipes recipes, rankRecipes(problem, machine));
  for (const auto& recipe : recipes) {
    if (recipe->description() == description) return buildPlan(device, compiler, problem, recipe);
  }
  return Error(ErrorCode::NotFound,
               strFormat("no JIT kernel for this problem is called '{}'", description),
               "tune the problem again");
}

}  // namespace ptxkit::gemm
