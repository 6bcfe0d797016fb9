#include <llvm/Passes/PassBuilder.h>
#include <llvm/Target/TargetMachine.h>

#include "codegen/guard.h"
#include "codegen/stages.h"

namespace ptxkit::codegen {
namespace {

using namespace llvm;

struct Optimizer {
  explicit Optimizer(TargetMachine& machine) : builder(&machine) {
    builder.registerModuleAnalyses(modules);
    builder.registerCGSCCAnalyses(callGraphs);
    builder.registerFunctionAnalyses(functions);
    builder.registerLoopAnalyses(loops);
    builder.crossRegisterProxies(loops, functions, callGraphs, modules);
  }

  PassBuilder builder;
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager callGraphs;
  ModuleAnalysisManager modules;
  ModulePassManager passes;
};

void runPipeline(Module& module, TargetMachine& machine, StringRef pipeline) {
  const Guarded<Optimizer> optimizer(new Optimizer(machine));
  if (llvm::Error error = optimizer->builder.parsePassPipeline(optimizer->passes, pipeline)) {
    report_fatal_error(std::move(error));
  }
  optimizer->passes.run(module, optimizer->modules);
}

}  // namespace

Result<void> optimize(Compilation& c) {
  runPipeline(*c.module, **c.machine,
              "default<O" + std::to_string(c.request.optimizationLevel) + ">");
  return {};
}

void inlineLateCalls(Compilation& c) {
  runPipeline(*c.module, **c.machine, "always-inline,globaldce,function(sroa,simplifycfg)");
}

void optimizeLibrary(Module& library, TargetMachine& machine) {
  runPipeline(library, machine, "always-inline,globaldce,function(sroa,early-cse,simplifycfg)");
}

}  // namespace ptxkit::codegen
