ptxkit_add_test(capi SOURCES capi_test.cpp comparison_test.cpp USES ptxkit
                NEEDS fake-driver-13000)

# The C functions that read structs, as a later release will have them: with one more field in each.
set(header "${PROJECT_SOURCE_DIR}/include/ptxkit/c.h")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${header}")
file(READ "${header}" text)
string(REGEX REPLACE "(size_t struct_size;[^}]*)}" "\\1  int64_t added;\n}" text "${text}")
file(CONFIGURE OUTPUT grown/ptxkit/c.h CONTENT "${text}" @ONLY)
set(grown errors.cpp gemm.cpp launch.cpp structs.cpp)
list(TRANSFORM grown PREPEND "${PROJECT_SOURCE_DIR}/lib/capi/")
ptxkit_add_test(capi-grown SOURCES grown_structs_test.cpp ${grown} USES ptxkit
                NEEDS fake-driver-13000)
target_include_directories(test-capi-grown BEFORE PRIVATE
  "${CMAKE_CURRENT_BINARY_DIR}/grown" "${PROJECT_SOURCE_DIR}/lib")

add_executable(example-c "${PROJECT_SOURCE_DIR}/examples/c/softplus.c")
target_compile_options(example-c PRIVATE -std=c99 -pedantic)
target_link_libraries(example-c PRIVATE ptxkit m)
add_test(NAME capi.example COMMAND example-c)
set_tests_properties(capi.example PROPERTIES
  ENVIRONMENT "PTXKIT_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache")
