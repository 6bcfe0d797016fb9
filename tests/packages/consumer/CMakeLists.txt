# A user's project. scripts/test-packages copies it out of the checkout and builds it each way.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES C CXX)

# ptxkit is built in its own build/, as in the checkout, so that ccache can reuse that work.
if(PTXKIT_URL)
  include(FetchContent)
  FetchContent_Declare(ptxkit GIT_REPOSITORY "${PTXKIT_URL}" GIT_TAG "${PTXKIT_COMMIT}"
                       SOURCE_DIR "${PTXKIT_CLONE}" BINARY_DIR "${PTXKIT_CLONE}/build"
                       PATCH_COMMAND "${CMAKE_COMMAND}" -E make_directory build)
  FetchContent_MakeAvailable(ptxkit)
elseif(PTXKIT_CLONE)
  add_subdirectory("${PTXKIT_CLONE}" "${PTXKIT_CLONE}/build")
else()
  find_package(ptxkit 0.1 REQUIRED COMPONENTS ptxkit discovery)
endif()

find_package(CUTENSOR QUIET)
if(NOT DEFINED CUTENSOR_FOUND OR DEFINED CUTENSOR_CONSIDERED_CONFIGS)
  message(FATAL_ERROR "ptxkit's Find modules are not on CMAKE_MODULE_PATH")
endif()

add_executable(find_cuda find_cuda.cpp)
target_link_libraries(find_cuda PRIVATE ptxkit::discovery)
if(PTXKIT_DISCOVERY_ONLY)
  return()
endif()

add_executable(compile_kernel compile_kernel.cpp)
target_link_libraries(compile_kernel PRIVATE ptxkit::ptxkit)

add_executable(embedded embedded.cpp)
target_link_libraries(embedded PRIVATE ptxkit::ptxkit)
ptxkit_embed_kernel(embedded NAME sine_cubin SOURCES sine.ll ARCH sm_80)
ptxkit_embed_kernel(embedded NAME fill_artifact SOURCES fill.cu ARCH sm_80 FORMAT artifact
                    OPTIONS -D FACTOR=3)
