ptxkit_add_test(ptx-gemm SOURCES inputs_test.cpp tool_test.cpp USES ptxkit_gemm_inputs
                NEEDS ptx-gemm fake-driver-13000)
