# The native module ptxkit._core, and the rules that install the package.

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module
             OPTIONAL_COMPONENTS Development.SABIModule)
# pip puts nanobind's CMake package where CMake does not look.
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind 3.1 CONFIG HINTS "${nanobind_folder}")
if(NOT nanobind_FOUND)
  message(FATAL_ERROR
    "The Python package needs nanobind 3.1 or newer. Run 'scripts/build ptxkit-python', or "
    "'${Python_EXECUTABLE} -m pip install nanobind', or set PTXKIT_BUILD_PYTHON=OFF.")
endif()
# The tests must import the module with the Python that it is built for.
set(Python3_EXECUTABLE "${Python_EXECUTABLE}" PARENT_SCOPE)

set(sources
  arguments.cpp arrays.cpp comparison.cpp compiler.cpp device.cpp gemm.cpp handles.cpp
  interpreter.cpp layout.cpp module.cpp program.cpp scales.cpp tensor_map.cpp toolkit.cpp triton.cpp)
list(TRANSFORM sources PREPEND native/)
nanobind_add_module(ptxkit-python STABLE_ABI NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS
                    NB_DOMAIN ptxkit ${sources})
target_link_libraries(ptxkit-python PRIVATE ptxkit)
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map")
target_link_options(ptxkit-python PRIVATE "LINKER:--version-script=${exports}")
set_target_properties(ptxkit-python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/python/ptxkit"
  LINK_DEPENDS "${exports}" UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

if(NOT PTXKIT_INSTALL)
  return()
endif()
# For cmake/Notices.cmake. pip keeps nanobind's licence beside the package, and robin-map's is only
# at the top of its headers.
file(GLOB licence "${NB_DIR}/../nanobind-*.dist-info/licenses/LICENSE")
if(licence)
  set(PTXKIT_NOTICE_nanobind "${licence}" PARENT_SCOPE)
endif()
set(header "${NB_DIR}/ext/robin_map/include/tsl/robin_map.h")
if(EXISTS "${header}")
  file(READ "${header}" text)
  string(FIND "${text}" "#ifndef" end)
  string(SUBSTRING "${text}" 0 ${end} text)
  file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/robin-map-licence" "${text}")
  set(PTXKIT_NOTICE_robin_map "${CMAKE_CURRENT_BINARY_DIR}/robin-map-licence" PARENT_SCOPE)
endif()

if(SKBUILD)
  # The package is the prefix, and scikit-build-core copies its Python files.
  set(package .)
  install(FILES ptxkit.pth DESTINATION "${SKBUILD_PLATLIB_DIR}" COMPONENT Python)
else()
  set(PTXKIT_INSTALL_PYTHONDIR python CACHE STRING "Where the Python package is installed")
  set(package "${PTXKIT_INSTALL_PYTHONDIR}/ptxkit")
  install(DIRECTORY ptxkit/ DESTINATION "${package}" COMPONENT Python PATTERN __pycache__ EXCLUDE)
  install(FILES ptxkit.pth DESTINATION "${PTXKIT_INSTALL_PYTHONDIR}" COMPONENT Python)
endif()
cmake_path(ABSOLUTE_PATH package BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}" OUTPUT_VARIABLE folder)
file(RELATIVE_PATH package_to_lib "${folder}" "${CMAKE_INSTALL_FULL_LIBDIR}")
set_target_properties(ptxkit-python PROPERTIES INSTALL_RPATH "$ORIGIN/${package_to_lib}")
install(TARGETS ptxkit-python LIBRARY DESTINATION "${package}" COMPONENT Python)
