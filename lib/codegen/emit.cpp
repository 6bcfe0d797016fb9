#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/Pass.h>
#include <llvm/PassInfo.h>
#include <llvm/Target/TargetMachine.h>

#include "codegen/guard.h"
#include "codegen/passes/legalize.h"
#include "codegen/passes/workarounds/workarounds.h"
#include "codegen/repair_ptx.h"
#include "codegen/stages.h"
#include "codegen/wide_mad.h"
#include "support/try.h"

namespace ptxkit::codegen {
namespace {

using namespace llvm;
using Kind = detail::ParameterData::Kind;

Kind kindOf(const Argument& argument) {
  const Type& type = *argument.getType();
  if (type.isPointerTy()) return argument.hasByValAttr() ? Kind::Bytes : Kind::Pointer;
  if (type.isFloatingPointTy()) return Kind::Float;
  return type.isIntegerTy() ? Kind::Integer : Kind::Bytes;
}

void recordParameters(const Module& module, Output& output) {
  for (const Function& function : module) {
    if (!isKernel(function)) continue;
    std::vector<Kind>& kinds = output.parameterKinds[function.getName().str()];
    for (const Argument& argument : function.args()) kinds.push_back(kindOf(argument));
  }
}

class FilteringPassManager : public legacy::PassManager {
 public:
  explicit FilteringPassManager(ArrayRef<std::string_view> skipped) : skipped_(skipped) {}

  void add(Pass* pass) override {
    const PassInfo* info = Pass::lookupPassInfo(pass->getPassID());
    const StringRef name = info != nullptr ? info->getPassArgument() : pass->getPassName();
    if (is_contained(skipped_, std::string_view(name))) {
      delete pass;
    } else {
      legacy::PassManager::add(pass);
    }
  }

 private:
  ArrayRef<std::string_view> skipped_;
};

// LLVM names the intrinsic that it cannot select, but not who called it.
void nameCaller(std::string& reason, const Module& module) {
  const StringRef intrinsic = StringRef(reason).split("intrinsic %").second;
  if (intrinsic.empty()) return;
  for (const Function& function : module) {
    if (function.use_empty() || !function.getName().starts_with(intrinsic)) continue;
    reason += " in " + passes::placeOfUse(function);
    return;
  }
}

void writePtx(Compilation& c, raw_pwrite_stream& stream) {
  const FloatPolicy& floats = c.request.floats;
  TargetMachine& machine = **c.machine;
  machine.setOptLevel(*CodeGenOpt::getLevel(c.request.optimizationLevel));
  // Fast also leaves the rounding mode off each add and multiply, so that ptxas may fuse more.
  machine.Options.AllowFPOpFusion =
      floats.contraction.value_or(floats.fastMath) ? FPOpFusion::Fast : FPOpFusion::Standard;

  // LLVM marks only the inline assembly of functions.
  if (const std::string& text = c.module->getModuleInlineAsm(); !text.empty()) {
    c.module->setModuleInlineAsm("// begin inline asm\n" + text + "// end inline asm");
  }

  passes::workarounds::configureBackEnd(machine, *c.module, c.settings());
  append_range(c.plan.skippedInBackEnd, idleInBackEnd(*c.module));
  const Guarded<legacy::PassManager> passes(new FilteringPassManager(c.plan.skippedInBackEnd));
  machine.addPassesToEmitFile(*passes, stream, nullptr, CodeGenFileType::AssemblyFile);
  try {
    callLlvm([&] { passes->run(*c.module); });
  } catch (FatalError& error) {
    nameCaller(error.reason, *c.module);
    throw;
  }
}

}  // namespace

Result<void> emit(Compilation& c) {
  recordParameters(*c.module, c.output);
  // Only now, so that the checks and the record above see the IR's own types.
  PTXKIT_TRY(passes::prepareForBackEnd(*c.module, c.settings()));
  SmallString<0> code;
  raw_svector_ostream stream(code);
  switch (c.request.format) {
    case Format::Ptx:
      writePtx(c, stream);
      break;
    case Format::LlvmText:
      stream << *c.module;
      break;
    case Format::LlvmBitcode:
      WriteBitcodeToFile(*c.module, stream);
      break;
  }
  c.output.code = code.str();
  if (c.request.format != Format::Ptx) return {};
  // A machine numbers its calls on from one module to the next, and the numbers show in the PTX.
  if (code.str().contains("// callseq")) c.machine->retire();
  repairPtx(c.output.code, *c.module);
  fuseWideProducts(c.output.code, *c.module);
  passes::workarounds::correctPtx(c.output.code, c.settings());
  return {};
}

}  // namespace ptxkit::codegen
