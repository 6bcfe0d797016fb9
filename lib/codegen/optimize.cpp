#include <llvm/Passes/PassBuilder.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Scalar/IndVarSimplify.h>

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

void addWorkarounds(PassInstrumentationCallbacks& callbacks, const passes::Settings& settings) {
  using namespace passes::workarounds;
  callbacks.registerBeforeNonSkippedPassCallback([&settings](StringRef pass, const Any& unit) {
    if (pass == IndVarSimplifyPass::name() && isEnabled(settings, "loop-exits"))
      pinLoopExits(*any_cast<const Loop*>(unit));
    for (const PassWorkaround& workaround : beforePasses()) {
      if (pass == StringRef(workaround.pass) && isEnabled(settings, workaround.name))
        workaround.apply(const_cast<Function&>(*any_cast<const Function*>(unit)));
    }
  });
}

}  // namespace

void runPipeline(Module& module, TargetMachine& machine, StringRef pipeline,
                 const passes::Settings& settings) {
  const Guarded<Optimizer> optimizer(new Optimizer(machine));
  addWorkarounds(optimizer->callbacks, settings);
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
