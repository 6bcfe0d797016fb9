#include <llvm/Passes/PassBuilder.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/InstCombine/InstCombine.h>
#include <llvm/Transforms/Scalar/IndVarSimplify.h>
#include <llvm/Transforms/Scalar/MemCpyOptimizer.h>

#include "codegen/guard.h"
#include "codegen/passes/workarounds/workarounds.h"
#include "codegen/pipelines.h"
#include "codegen/stages.h"

namespace ptxkit::codegen {
namespace {

using namespace llvm;

struct Optimizer {
  explicit Optimizer(TargetMachine& machine) : builder(&machine, {}, {}, &callbacks) {
    builder.registerModuleAnalyses(modules);
    builder.registerCGSCCAnalyses(callGraphs);
    builder.registerFunctionAnalyses(functions);
    builder.registerLoopAnalyses(loops);
    builder.crossRegisterProxies(loops, functions, callGraphs, modules);
  }

  PassInstrumentationCallbacks callbacks;
  PassBuilder builder;
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager callGraphs;
  ModuleAnalysisManager modules;
  ModulePassManager passes;
};

// For the defects whose cause an earlier pass may create.
void addWorkarounds(PassInstrumentationCallbacks& callbacks, Module& module, StringRef pipeline,
                    const passes::Settings& settings) {
  using namespace passes::workarounds;
  const auto runs = [&](StringRef pass) {
    return pipeline.contains(pass) || pipeline.contains("default<");
  };
  if (runs("indvars") && isEnabled(settings, "loop-exits")) {
    callbacks.registerBeforeNonSkippedPassCallback([](StringRef pass, const Any& unit) {
      if (pass == IndVarSimplifyPass::name()) pinLoopExits(*any_cast<const Loop*>(unit));
    });
  }
  const auto before = [&](StringRef wanted, void (*rewrite)(Function&)) {
    callbacks.registerBeforeNonSkippedPassCallback([=](StringRef pass, const Any& unit) {
      if (pass == wanted) rewrite(const_cast<Function&>(*any_cast<const Function*>(unit)));
    });
  };
  if (isEnabled(settings, "large-integers") && mayNarrowLargeIntegers(module))
    before(InstCombinePass::name(), clampLargeIntegersIn);
  if (runs("memcpyopt") && isEnabled(settings, "memset-copies"))
    before(MemCpyOptPass::name(), hideOverlappingMovesIn);
}

}  // namespace

void runPipeline(Module& module, TargetMachine& machine, StringRef pipeline,
                 const passes::Settings& settings) {
  const Guarded<Optimizer> optimizer(new Optimizer(machine));
  addWorkarounds(optimizer->callbacks, module, pipeline, settings);
  if (llvm::Error error = optimizer->builder.parsePassPipeline(optimizer->passes, pipeline)) {
    report_fatal_error(std::move(error));
  }
  optimizer->passes.run(module, optimizer->modules);
}

Result<void> optimize(Compilation& c) {
  c.plan = planPasses(*c.module, c.request.optimizationLevel, c.settings());
  c.output.notes.push_back("LLVM passes: " + c.plan.optimizer);
  runPipeline(*c.module, **c.machine, c.plan.optimizer, c.settings());
  return {};
}

}  // namespace ptxkit::codegen
