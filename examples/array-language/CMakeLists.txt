cmake_minimum_required(VERSION 3.25)
project(array-language LANGUAGES C CXX)

# LLVM comes first: ptxkit::llvm is built against it. Pick one with -DLLVM_DIR.
find_package(LLVM REQUIRED CONFIG)
find_package(ptxkit REQUIRED COMPONENTS llvm)

add_executable(array-language code_generator.cpp formula.cpp main.cpp)
target_link_libraries(array-language PRIVATE ptxkit::llvm)

enable_testing()
add_test(NAME array-language COMMAND array-language)
