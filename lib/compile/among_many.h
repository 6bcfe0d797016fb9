#pragma once

#include "ptxkit/compiler.h"

namespace ptxkit::compile {

/// Compiler::compile(), for CUDA C++ that many threads compile at once. Each should take far longer
/// than the 40 ms in which a worker starts, and need no precompiled header, which workers lack.
Result<Artifact> compileAmongMany(const Compiler& compiler, const Source& source,
                                  const CompileOptions& options);

}  // namespace ptxkit::compile
