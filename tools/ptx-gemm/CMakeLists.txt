# What reads ptx-gemm's inputs. The tests and bench-gemm use it too.
add_library(ptxkit_gemm_inputs STATIC
  csv.cpp cubin.cpp expression.cpp problem_options.cpp shapes.cpp user_kernel.cpp)
target_include_directories(ptxkit_gemm_inputs PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}/..")
find_package(Iconv REQUIRED)
target_link_libraries(ptxkit_gemm_inputs PUBLIC ptxkit ptxkit_support PRIVATE Iconv::Iconv)
target_compile_options(ptxkit_gemm_inputs PRIVATE -O1)

ptxkit_add_tool(ptx-gemm main.cpp options.cpp time_limit.cpp)
target_link_libraries(ptx-gemm PRIVATE ptxkit_gemm_inputs)
