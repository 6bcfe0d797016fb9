// What bench-codegen measures. Each prints a table.
#pragma once

#include <span>

#include "recipes.h"

namespace ptxkit::bench {

/// IR to PTX by each recipe, through Google Benchmark.
Result<void> compareCompileTimes(std::span<const IrFile> files, const Setup& setup);

/// The machine code of ptxkit and of the lazy recipe: resources, and run times and results for the
/// modules that the CSV file `launches` says how to launch.
Result<void> compareCode(std::span<const IrFile> files, const Setup& setup,
                         const std::string& launches);

/// More threads, more kernels, and `compiles` compiles in a row.
Result<void> measureScaling(const Setup& setup, int compiles);

}  // namespace ptxkit::bench
