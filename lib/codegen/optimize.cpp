#include <llvm/Passes/PassBuilder.h>
#include <llvm/Target/TargetMachine.h>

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
  SmallVector<BeforePass, 8> hooks;
  for (const Workaround& workaround : all()) {
    if (!workaround.before.pass.empty() && isEnabled(settings, workaround.name))
      hooks.push_back(workaround.before);
  }
  callbacks.registerBeforeNonSkippedPassCallback([hooks](StringRef pass, const Any& unit) {
    for (const BeforePass& hook : hooks) {
      if (pass != StringRef(hook.pass)) continue;
      if (hook.onLoop != nullptr) {
        hook.onLoop(*any_cast<const Loop*>(unit));
      } else {
        hook.onFunction(const_cast<Function&>(*any_cast<const Function*>(unit)));
      }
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
