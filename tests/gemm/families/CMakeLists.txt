ptxkit_add_test(gemm-families
  SOURCES build_test.cpp family_test.cpp run_gpu_test.cpp scales_and_groups_gpu_test.cpp
          sm90_test.cpp stream_k_test.cpp tile_order_test.cpp
  USES gemm_testing ptxkit_gemm NEEDS mock-cublaslt-13 fake-driver-13000)
