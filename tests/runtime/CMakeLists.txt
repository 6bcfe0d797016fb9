# One fake driver for each age that the loader tells apart: current, lacking the optional entry
# points, and too old.
set(fakes "")
foreach(version 13000 11040 11000)
  add_library(fake-driver-${version} MODULE fake_driver/fake_driver.cpp)
  target_compile_definitions(fake-driver-${version} PRIVATE FAKE_CUDA_VERSION=${version})
  target_include_directories(fake-driver-${version} PRIVATE "${PROJECT_SOURCE_DIR}/lib")
  list(APPEND fakes fake-driver-${version})
endforeach()

ptxkit_add_test(runtime SOURCES launch_test.cpp resources_test.cpp tensor_map_test.cpp
                USES ptxkit_runtime NEEDS ${fakes})
ptxkit_add_test(runtime-graph SOURCES gpu_graph_test.cpp USES ptxkit_runtime)
ptxkit_add_test(runtime-gpu SOURCES gpu_test.cpp USES ptxkit)
