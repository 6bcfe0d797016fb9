#pragma once

#include "ptxkit/c.h"
#include "ptxkit/gemm_problem.h"

namespace ptxkit::capi {

GemmProblem toProblem(const ptxkit_gemm_problem& given);

}  // namespace ptxkit::capi
