add_library(ptxkit_tool_common STATIC tool.cpp)
target_include_directories(ptxkit_tool_common PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}/..")
target_link_libraries(ptxkit_tool_common PUBLIC ptxkit ptxkit_support CLI11::CLI11)
target_compile_options(ptxkit_tool_common PRIVATE -O1)
