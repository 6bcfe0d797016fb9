#include <llvm/AsmParser/Parser.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Linker/Linker.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/IPO/Internalize.h>

#include "codegen/codegen.h"
#include "codegen/guard.h"
#include "codegen/machine.h"
#include "codegen/passes/messages.h"
#include "codegen/passes/validity.h"
#include "recipes.h"
#include "support/try.h"

namespace ptxkit::bench {
namespace {

using namespace llvm;

Error failure(const std::string& reason) {
  return {ErrorCode::InvalidSource, reason, "compare on modules that stock LLVM compiles"};
}

std::unique_ptr<TargetMachine> createMachine(Target target) {
  // So that both sides compute the same numbers. ptxkit answers this question by itself.
  [[maybe_unused]] static const bool precise =
      cl::getRegisteredOptions()["nvvm-reflect-add"]->addOccurrence(0, "nvvm-reflect-add",
                                                                    "__CUDA_PREC_SQRT=1");
  const std::string features = "+ptx" + std::to_string(codegen::knownPtxVersions().back());
  const Triple triple(passes::kTriple);
  std::string ignored;
  return std::unique_ptr<TargetMachine>(
      TargetRegistry::lookupTarget(triple, ignored)
          ->createTargetMachine(triple, target.toString(), features, {}, std::nullopt, std::nullopt,
                                CodeGenOptLevel::Aggressive));
}

void optimize(Module& module, TargetMachine& machine) {
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager callGraphs;
  ModuleAnalysisManager modules;
  PipelineTuningOptions tuning;
  tuning.SLPVectorization = true;
  PassBuilder builder(&machine, tuning);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(callGraphs);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, callGraphs, modules);
  builder.buildPerModuleDefaultPipeline(OptimizationLevel::O3).run(module, modules);
}

Result<void> linkLibdevice(Module& module, const std::string& path, bool lazily) {
  const auto file = MemoryBuffer::getFile(path);
  if (!file) return failure(file.getError().message());
  auto read = lazily ? getLazyBitcodeModule(**file, module.getContext())
                     : parseBitcodeFile(**file, module.getContext());
  if (!read) return failure(llvm::toString(read.takeError()));
  std::unique_ptr<Module> library = std::move(*read);
  library->setTargetTriple(module.getTargetTriple());
  library->setDataLayout(module.getDataLayout());
  const auto internalize = [](Module& linked, const StringSet<>& imported) {
    internalizeModule(
        linked, [&](const GlobalValue& value) { return !imported.contains(value.getName()); });
  };
  if (Linker::linkModules(module, std::move(library), Linker::LinkOnlyNeeded, internalize)) {
    return failure("libdevice does not link");
  }
  return {};
}

Result<void> compile(const IrFile& file, const Setup& setup, bool lazily, SmallString<0>& ptx) {
  const std::unique_ptr<TargetMachine> machine = createMachine(setup.target);
  const codegen::Guarded<LLVMContext> context(new LLVMContext);
  const passes::Diagnostics diagnostics(*context);
  SMDiagnostic problem;
  // The context owns the module. Its layout is replaced, as llc does.
  Module* module = parseAssembly(MemoryBufferRef(file.text, file.name), problem, *context, nullptr,
                                 [&](StringRef, StringRef) {
                                   return machine->createDataLayout().getStringRepresentation();
                                 })
                       .release();
  if (module == nullptr) return failure(problem.getMessage().str());
  if (verifyModule(*module)) return failure("the module is invalid");
  module->setTargetTriple(machine->getTargetTriple());
  PTXKIT_TRY(linkLibdevice(*module, setup.libdevice, lazily));
  optimize(*module, *machine);

  raw_svector_ostream stream(ptx);
  const codegen::Guarded<legacy::PassManager> backEnd(new legacy::PassManager);
  machine->addPassesToEmitFile(*backEnd, stream, nullptr, CodeGenFileType::AssemblyFile);
  backEnd->run(*module);
  if (!diagnostics.errors.empty()) return failure(diagnostics.errors.front());
  if (ptx.str().contains("llvm.nvvm.")) return failure("it calls an intrinsic that LLVM lacks");
  return {};
}

Result<std::string> compileGuarded(const IrFile& file, const Setup& setup, bool lazily) {
  SmallString<0> ptx;
  PTXKIT_TRY(codegen::runGuarded(0, [&] { return compile(file, setup, lazily, ptx); }));
  return ptx.str().str();
}

}  // namespace

Result<std::string> compileEagerly(const IrFile& file, const Setup& setup) {
  return compileGuarded(file, setup, false);
}

Result<std::string> compileLazily(const IrFile& file, const Setup& setup) {
  return compileGuarded(file, setup, true);
}

Result<std::string> compileWithPtxkit(const IrFile& file, const Setup& setup) {
  PTXKIT_TRY_ASSIGN(codegen::Output output, codegen::generate({.modules = {{file.name, file.text}},
                                                               .libdevice = setup.libdevice,
                                                               .target = setup.target}));
  return std::move(output.code);
}

}  // namespace ptxkit::bench
