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

}  // namespace

void runPipeline(Module& module, TargetMachine& machine, StringRef pipeline, bool pinsLoopExits) {
  const Guarded<Optimizer> optimizer(new Optimizer(machine));
  if (pinsLoopExits && (pipeline.contains("indvars") || pipeline.contains("default<"))) {
    optimizer->callbacks.registerBeforeNonSkippedPassCallback([](StringRef pass, const Any& unit) {
      if (pass == IndVarSimplifyPass::name())
        passes::workarounds::pinLoopExits(*any_cast<const Loop*>(unit));
    });
  }
  if (llvm::Error error = optimizer->builder.parsePassPipeline(optimizer->passes, pipeline)) {
    report_fatal_error(std::move(error));
  }
  optimizer->passes.run(module, optimizer->modules);
}

Result<void> optimize(Compilation& c) {
  c.plan = planPasses(*c.module, c.request.optimizationLevel, c.settings());
  c.output.notes.push_back("LLVM passes: " + c.plan.optimizer);
  runPipeline(*c.module, **c.machine, c.plan.optimizer,
              passes::workarounds::isEnabled(c.settings(), "loop-exits"));
  return {};
}

}  // namespace ptxkit::codegen
