ptxkit_add_test(gemm-jit SOURCES build_test.cpp choice_test.cpp run_gpu_test.cpp
                USES ptxkit_gemm)
