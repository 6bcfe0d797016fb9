// What the bindings of products, quantizers and comparisons share.
#pragma once

#include "arrays.h"

namespace ptxkit::python {

/// `fields` has the names of ptxkit_gemm_problem. The result refers to its custom epilogue.
ptxkit_gemm_problem toProblem(const nb::dict& fields);

/// Gives the array's address, or null for None. With no `expected`, any layout will do. One named
/// "out" or "scales" must be writable.
void* addOperand(Operands& operands, std::string_view name, nb::handle value,
                 const Layout* expected);

}  // namespace ptxkit::python
