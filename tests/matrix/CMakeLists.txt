find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
add_test(NAME vendor.DeclarationsMatchTheToolkitsHeaders
  COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/declarations.py"
          $<TARGET_FILE:ptx-doctor> "${CMAKE_CXX_COMPILER}")
add_test(NAME discovery.FindModulesPickTheBuildForTheCudaMajor
  COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/find_modules.py"
          "${CMAKE_CXX_COMPILER}")
