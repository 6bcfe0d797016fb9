ptxkit_add_layer(gemm
  SOURCES
    gemm.cpp gemm_problem.cpp groups.cpp problem.cpp problem_names.cpp quantizer.cpp
    dynamic/kernel_set.cpp dynamic/set_plan.cpp dynamic/set_tuning.cpp
    families/table.cpp
    families/cublaslt/cublaslt.cpp families/cublaslt/matmul.cpp
    families/cublaslt/scales.cpp families/cublaslt/separate_epilogue.cpp
    families/portable/portable.cpp
    families/skinny/skinny.cpp
    families/sm90/config.cpp families/sm90/cost_model.cpp families/sm90/grouped_cost.cpp
    families/sm90/search.cpp families/sm90/sm90.cpp families/sm90/stream_k.cpp
    jit/inputs.cpp jit/jit_plan.cpp jit/kernel_code.cpp jit/loaded_kernels.cpp
    tune/records.cpp tune/tuner.cpp
    tune/harness/context.cpp tune/harness/embedded.cpp tune/harness/operands.cpp
    tune/harness/reference.cpp tune/harness/timer.cpp tune/harness/verify.cpp
  PUBLIC_HEADERS gemm.h gemm_problem.h quantizer.h
  USES compile measure runtime vendor)
# nlohmann/json is slow to optimise, and the file is not hot.
set_source_files_properties(tune/records.cpp PROPERTIES COMPILE_OPTIONS -O1)

file(GLOB_RECURSE kernel_files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/kernels"
     kernels/*)
list(REMOVE_ITEM kernel_files examples.cu)
ptxkit_embed_files(ptxkit_gemm FUNCTION gemmKernelFiles FOLDER kernels FILES ${kernel_files})
ptxkit_embed_files(ptxkit_gemm FUNCTION gemmHarnessFiles FOLDER tune/harness
  FILES check.cu formats.cuh kernel_types.h reference.cu)
