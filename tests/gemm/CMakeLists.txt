foreach(major 10 13)
  add_library(mock-cublaslt-${major} MODULE mock_cublaslt.c)
  target_compile_definitions(mock-cublaslt-${major} PRIVATE MAJOR=${major})
  target_compile_options(mock-cublaslt-${major} PRIVATE -Wno-unused-parameter)
endforeach()

# It serves tests of the layer and of the shared library, so it links neither.
add_library(gemm_testing STATIC random_problem.cpp)
target_include_directories(gemm_testing PUBLIC . PRIVATE "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(gemm_testing PRIVATE ptxkit_support)

ptxkit_add_test(gemm
  SOURCES backend_test.cpp cublaslt_test.cpp problem_test.cpp records_test.cpp threads_test.cpp
  USES gemm_testing ptxkit_gemm NEEDS mock-cublaslt-10 mock-cublaslt-13 fake-driver-13000)
ptxkit_add_test(gemm-gpu SOURCES comparison_gpu_test.cpp gemm_gpu_test.cpp USES gemm_testing ptxkit)
ptxkit_add_test(gemm-workers SOURCES workers_test.cpp USES ptxkit NEEDS fake-driver-13000)
if(PTXKIT_BUILD_BENCHMARKS)
  ptxkit_add_test(gemm-cost-model SOURCES cost_model_test.cpp USES gemm_cost_fit)
endif()

add_subdirectory(dynamic)
add_subdirectory(families)
