find_package(CLI11 REQUIRED)
add_subdirectory(common)

# ptxkit_add_tool(<name> <sources>)
function(ptxkit_add_tool name)
  add_executable(${name} ${ARGN})
  add_executable(ptxkit::${name} ALIAS ${name})
  set_property(GLOBAL APPEND PROPERTY PTXKIT_TOOLS ${name})
  target_link_libraries(${name} PRIVATE ptxkit ptxkit_tool_common)
  # CLI11 is slow to optimise, and nothing in a tool is hot.
  target_compile_options(${name} PRIVATE -O1)
endfunction()

add_subdirectory(ptx-compile)
add_subdirectory(ptx-doctor)
add_subdirectory(ptx-gemm)
if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(demo)
endif()
