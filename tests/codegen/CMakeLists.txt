ptxkit_add_test(codegen SOURCES errors_test.cpp fixture.cpp input_test.cpp lowering_test.cpp
                USES ptxkit_codegen ptxkit_discovery)
ptxkit_add_test(codegen-gpu
  SOURCES elementwise.cpp gpu_differential_test.cpp gpu_lowering_test.cpp twins.cpp USES ptxkit)

add_executable(check-clang-modules check_clang_modules.cpp)
target_link_libraries(check-clang-modules PRIVATE ptxkit)
