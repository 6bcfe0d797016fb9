ptxkit_add_test(capi SOURCES capi_test.cpp USES ptxkit NEEDS fake-driver-13000)

add_executable(example-c "${PROJECT_SOURCE_DIR}/examples/c/softplus.c")
target_compile_options(example-c PRIVATE -std=c99 -pedantic)
target_link_libraries(example-c PRIVATE ptxkit m)
add_test(NAME capi.example COMMAND example-c)
set_tests_properties(capi.example PROPERTIES
  ENVIRONMENT "PTXKIT_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache")
