// Which of LLVM's passes to run. The default -O3 pipeline is made for CPU programs, and spends most
// of its time finding nothing to do in a typical kernel. These run the parts that a module's own
// code gives work to.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "codegen/passes/settings.h"

namespace llvm {
class Module;
}

namespace ptxkit::codegen {

/// Metadata on the functions and tables that have been through libraryPipeline().
inline constexpr const char* kOptimizedMark = "ptxkit.optimized";

struct PassPlan {
  /// In the syntax of `opt -passes`.
  std::string optimizer;
  /// The back-end passes to leave out, by the names that `llc -debug-pass=Arguments` prints.
  /// One that LLVM has not registered has no such name, and goes by its title.
  std::vector<std::string_view> skippedInBackEnd;
};

PassPlan planPasses(const llvm::Module& module, int level, const passes::Settings& settings);

/// More passes to skip, for a module that is ready for the back end: they would find nothing to do,
/// and setting them and their analyses up is a good part of a small kernel's time.
std::vector<std::string_view> idleInBackEnd(const llvm::Module& module);

/// For a piece of libdevice. Without `combine`, it leaves each instruction's denormal mode open.
std::string libraryPipeline(bool combine);

/// For libdevice calls that appear after the main pipeline has run.
std::string latePipeline();

}  // namespace ptxkit::codegen
