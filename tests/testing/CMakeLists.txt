add_library(ptxkit_testing STATIC main.cpp places.cpp)
target_include_directories(ptxkit_testing PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}/..")
target_link_libraries(ptxkit_testing PUBLIC ptxkit_support GTest::gmock GTest::gtest)
set_source_files_properties(places.cpp PROPERTIES
  COMPILE_DEFINITIONS "PTXKIT_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\"")
