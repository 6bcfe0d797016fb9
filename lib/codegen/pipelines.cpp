#include "codegen/pipelines.h"

#include <llvm/Analysis/CFG.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include "codegen/passes/workarounds/workarounds.h"
#include "support/text.h"

namespace ptxkit::codegen {
namespace {

using namespace llvm;

constexpr int kFirstSmWithFloatPairs = 100;

/// What the module's own code has. libdevice's does not count: it arrives optimised.
struct Traits {
  bool calls = false;
  bool loops = false;
  bool branches = false;
  bool stackSlots = false;
  /// Arithmetic of which the GPU can do two at once.
  bool pairs = false;
  bool variables = false;
  bool matrices = false;
  bool coroutines = false;
  bool oddLanes = false;
};

bool isOptimized(const GlobalObject& object) { return object.hasMetadata(kOptimizedMark); }

bool canPair(const Instruction& instruction, int sm) {
  const Type& type = *instruction.getType();
  if (type.isFloatTy()) return sm >= kFirstSmWithFloatPairs && isa<BinaryOperator>(instruction);
  return (type.is16bitFPTy() || type.isIntegerTy(16) || type.isIntegerTy(8)) &&
         isa<BinaryOperator, UnaryOperator, FPTruncInst, CallInst>(instruction);
}

bool hasLoops(const Function& function) {
  SmallVector<std::pair<const BasicBlock*, const BasicBlock*>> backEdges;
  if (function.size() > 1) FindFunctionBackedges(function, backEdges);
  return !backEdges.empty();
}

void survey(const Function& function, int sm, Traits& traits) {
  traits.branches |= function.size() > 1;
  traits.loops |= hasLoops(function);
  traits.calls |=
      any_of(function.users(), [](const User* user) { return !isa<ConstantArray>(user); });
  for (const Instruction& instruction : instructions(function)) {
    traits.stackSlots |= isa<AllocaInst>(instruction);
    traits.pairs |= canPair(instruction, sm);
    traits.oddLanes |= passes::workarounds::hasOddLanes(*instruction.getType());
  }
}

Traits traitsOf(const Module& module, int sm) {
  Traits traits;
  for (const Function& function : module) {
    traits.matrices |= function.getName().starts_with("llvm.matrix.");
    traits.coroutines |= function.getName().starts_with("llvm.coro.");
    if (!function.isDeclaration() && !isOptimized(function)) survey(function, sm, traits);
  }
  for (const GlobalVariable& global : module.globals()) {
    traits.variables |=
        (global.hasLocalLinkage() || global.hasAppendingLinkage()) && !isOptimized(global);
  }
  return traits;
}

class Pipeline {
 public:
  Pipeline& add(std::string_view passes) { return addIf(true, passes); }
  Pipeline& addIf(bool wanted, std::string_view passes) {
    if (wanted) text_.append(text_.empty() ? "" : ",").append(passes);
    return *this;
  }
  Pipeline& addForEachFunction(const Pipeline& inner) {
    return add("function(" + inner.text_ + ")");
  }
  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

// Without the option, a run that could have done more is a fatal error.
const std::string kCombine = "instcombine<no-verify-fixpoint>";
const std::string kTidyBranches = "simplifycfg<switch-range-to-icmp>";
const std::string kMergeBranches =
    "simplifycfg<switch-range-to-icmp;hoist-common-insts;sink-common-insts>";

Pipeline simplifyLoops() {
  return Pipeline()
      .add("constraint-elimination")
      .add(
          "loop-mssa(loop-instsimplify,loop-simplifycfg,licm<no-allowspeculation>,loop-rotate,"
          "licm<allowspeculation>,simple-loop-unswitch<nontrivial>)")
      .add(kTidyBranches)
      .add(kCombine)
      .add("loop(loop-idiom,indvars,loop-deletion,loop-unroll-full),sroa");
}

Pipeline simplify(const Traits& traits) {
  const bool memory = traits.stackSlots || traits.loops;
  if (!traits.branches && !memory) {
    // Straight-line code is settled by one run of the costliest pass.
    return Pipeline()
        .add("sroa,early-cse<memssa>")
        .add(kTidyBranches)
        .add("reassociate,early-cse")
        .add(kCombine)
        .add("aggressive-instcombine")
        .addIf(!traits.oddLanes, "vector-combine")
        .add("dse")
        .add(kMergeBranches);
  }
  return Pipeline()
      .add("sroa,early-cse<memssa>")
      .addIf(traits.branches, "speculative-execution,jump-threading,correlated-propagation")
      .add(kTidyBranches)
      .add(kCombine)
      .add("aggressive-instcombine")
      .addIf(traits.calls, "tailcallelim")
      .add("reassociate")
      .addIf(traits.loops, simplifyLoops().text())
      .addIf(!traits.oddLanes, "vector-combine")
      .add("mldst-motion,gvn,sccp,bdce")
      .addIf(traits.branches, kCombine + ",jump-threading,correlated-propagation,adce")
      .addIf(memory, "memcpyopt")
      .add("dse")
      .addIf(traits.loops, "loop-mssa(licm<allowspeculation>)")
      .add(kMergeBranches)
      .add(kCombine);
}

Pipeline finish(const Traits& traits, int level) {
  return Pipeline()
      .add("lower-constant-intrinsics")
      .addIf(traits.matrices, "lower-matrix-intrinsics,early-cse")
      .addIf(traits.loops, "loop(loop-rotate,loop-deletion)")
      .addIf(traits.loops && traits.pairs, "loop-vectorize")
      .addIf(traits.branches,
             "simplifycfg<forward-switch-cond;switch-range-to-icmp;switch-to-lookup;no-keep-loops>")
      .addIf(traits.pairs, "slp-vectorizer")
      .addIf(traits.pairs && !traits.oddLanes, "vector-combine")
      .addIf(traits.pairs, kCombine)
      .addIf(traits.loops, strFormat("loop-unroll<O{}>,sroa<preserve-cfg>", level))
      .add("infer-alignment")
      .addIf(traits.loops, kCombine + ",loop-mssa(licm<allowspeculation>)")
      .add("alignment-from-assumptions,div-rem-pairs")
      .addIf(traits.loops, kTidyBranches);
}

std::string optimizerFor(const Traits& traits, int level) {
  if (level == 0 || traits.coroutines) {
    return Pipeline()
        .addIf(traits.matrices, "function(lower-matrix-intrinsics<minimal>)")
        .add(strFormat("default<O{}>,globaldce", level))
        .text();
  }
  const std::string prepare = "function(nvvm-intr-range,lower-expect,simplifycfg,sroa,early-cse)";
  Pipeline pipeline;
  if (traits.calls) {
    pipeline.add(prepare)
        .add("ipsccp,globalopt,function(" + kCombine + "," + kTidyBranches + "),always-inline")
        .add("cgscc(inline,function-attrs,argpromotion,function(" + simplify(traits).text() +
             "),function-attrs)")
        .add("deadargelim,globalopt,globaldce,elim-avail-extern");
  } else {
    pipeline.add("function(nvvm-intr-range,lower-expect),always-inline,globaldce")
        .addIf(traits.variables, "function(sroa),globalopt")
        .addIf(traits.loops, "function(simplifycfg,sroa,early-cse," + kCombine + ")")
        .add("function-attrs")
        .addForEachFunction(simplify(traits))
        .add("function-attrs");
  }
  return pipeline.addForEachFunction(finish(traits, level)).add("globaldce").text();
}

// clang-format off
constexpr std::string_view kIdleOnGpu[] = {
    // Garbage collectors, Objective-C, stack protection and instrumentation.
    "gc-lowering", "shadow-stack-gc-lowering", "gc-analysis", "fixup-statepoint-caller-saved",
    "objc-arc-contract", "callbrprepare", "safe-stack", "stack-protector",
    "post-inline-ee-instrument", "fentry-insert", "xray-instrumentation", "machine-sanmd",
    // Calls to a C library.
    "mergeicmps", "expand-memcmp", "replace-with-veclib", "partially-inline-libcalls",
    // Where variables live, for a debugger.
    "removeredundantdebugvalues", "livedebugvalues", "stack-frame-layout",
    // The optimiser has reassociated already.
    "nary-reassociate",
    // ptxas's own work.
    "consthoist", "peephole-opt", "machine-scheduler", "stack-slot-coloring",
};
// clang-format on

}  // namespace

PassPlan planPasses(const Module& module, int level, const passes::Settings& settings) {
  using passes::workarounds::isEnabled;
  Traits traits = traitsOf(module, settings.sm);
  traits.oddLanes &= isEnabled(settings, "odd-vectors");
  PassPlan plan{optimizerFor(traits, level), {std::begin(kIdleOnGpu), std::end(kIdleOnGpu)}};
  // Its behaviour is undefined for a texture handle that is computed. Without it every handle stays
  // in a register.
  plan.skippedInBackEnd.emplace_back("NVPTX Replace Image Handles");
  // It is there to clean up after loop strength reduction.
  if (!traits.loops) plan.skippedInBackEnd.emplace_back("gvn");
  if (isEnabled(settings, "narrow-indices")) plan.skippedInBackEnd.emplace_back("slsr");
  return plan;
}

std::vector<std::string_view> idleInBackEnd(const Module& module) {
  bool branches = false, loops = false, stackSlots = false;
  bool atomics = false, vectors = false;
  for (const Function& function : module) {
    branches |= function.size() > 1;
    loops = loops || hasLoops(function);
    stackSlots |= any_of(function.args(), [](const Argument& a) { return a.hasByValAttr(); });
    stackSlots |= function.isVarArg();
    for (const Instruction& instruction : instructions(function)) {
      stackSlots |= isa<AllocaInst>(instruction);
      atomics |= instruction.isAtomic();
      // The back end may make a loop of these.
      loops |= isa<AtomicRMWInst, AtomicCmpXchgInst, MemIntrinsic>(instruction);
    }
    if (!function.isIntrinsic()) continue;
    const StringRef name = function.getName();
    atomics |= name.contains(".atomic");
    vectors |= name.contains(".masked.") || name.contains(".vp.") || name.contains(".vector.");
  }
  std::vector<std::string_view> idle;
  if (!loops) idle = {"canon-freeze", "loop-reduce", "early-machinelicm"};
  if (!atomics) idle.insert(idle.end(), {"nvptx-atomic-lower", "atomic-expand"});
  if (!vectors) idle.insert(idle.end(), {"scalarize-masked-mem-intrin", "expand-reductions"});
  if (!loops && !branches && !vectors) {
    idle.insert(idle.end(), {"speculative-execution", "early-tailduplication", "opt-phis",
                             "machine-sink", "branch-folder", "block-placement"});
  }
  if (!stackSlots)
    idle.insert(idle.end(), {"sroa", "nvptx-lower-alloca", "alloca-hoisting", "stack-coloring"});
  return idle;
}

std::string libraryPipeline(bool combine) {
  const Traits traits{.loops = true, .branches = true, .stackSlots = true};
  return Pipeline()
      .add("always-inline,globalopt,globaldce,function(simplifycfg,sroa,early-cse)")
      .addIf(combine, "function-attrs,function(" + simplify(traits).text() + "," +
                          finish(traits, 3).text() + "),function-attrs")
      .text();
}

std::string latePipeline() { return "always-inline,globaldce,function(sroa,simplifycfg)"; }

}  // namespace ptxkit::codegen
