add_library(old-cublaslt MODULE old_cublaslt.c)

ptxkit_add_test(gemm SOURCES cublaslt_test.cpp problem_test.cpp stored_test.cpp USES ptxkit_gemm
                NEEDS old-cublaslt)
ptxkit_add_test(gemm-gpu SOURCES comparison_gpu_test.cpp gemm_gpu_test.cpp random_problem.cpp
                USES ptxkit)

add_subdirectory(jit)
