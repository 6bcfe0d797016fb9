# Uses one Find module, and links a program with the header and the library that it finds.
cmake_minimum_required(VERSION 3.25)
project(finders LANGUAGES CXX)

list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_SOURCE_DIR}/../../../cmake/modules")
find_package(${PACKAGE} ${VERSION} REQUIRED ${COMPONENTS})
message(STATUS "version=${${PACKAGE}_VERSION}")

file(CONFIGURE OUTPUT main.cpp CONTENT [[
#include <${STEM}.h>
int main() { return ${STEM}GetVersion() == 0; }
]])
add_executable(program "${CMAKE_CURRENT_BINARY_DIR}/main.cpp")
target_link_libraries(program PRIVATE ${PACKAGE}::${STEM})
target_include_directories(program PRIVATE ${CUDA_INCLUDES})
# Some of these libraries need the driver, which this machine may lack.
target_link_options(program PRIVATE LINKER:--allow-shlib-undefined)
