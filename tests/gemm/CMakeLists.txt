foreach(major 10 13)
  add_library(mock-cublaslt-${major} MODULE mock_cublaslt.c)
  target_compile_definitions(mock-cublaslt-${major} PRIVATE MAJOR=${major})
  target_compile_options(mock-cublaslt-${major} PRIVATE -Wno-unused-parameter)
endforeach()

ptxkit_add_test(gemm SOURCES backend_test.cpp cublaslt_test.cpp problem_test.cpp random_problem.cpp
                             stored_test.cpp threads_test.cpp
                USES ptxkit_gemm NEEDS mock-cublaslt-10 mock-cublaslt-13 fake-driver-13000)
ptxkit_add_test(gemm-gpu SOURCES comparison_gpu_test.cpp gemm_gpu_test.cpp random_problem.cpp
                USES ptxkit)

add_subdirectory(jit)
