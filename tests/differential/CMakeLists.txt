find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
find_package(LLVM 22.1 CONFIG REQUIRED)

foreach(name IN ITEMS evaluator generator shrinker campaign interpreter expressions)
  add_test(NAME differential.${name} COMMAND Python3::Interpreter -B -m unittest differential.test_${name}
           WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}/tests")
  set_tests_properties(differential.${name} PROPERTIES ENVIRONMENT "LLVM_BIN=${LLVM_TOOLS_BINARY_DIR}")
endforeach()
