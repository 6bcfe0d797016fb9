find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
file(GLOB pages CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/README.md" "${PROJECT_SOURCE_DIR}/docs/*.md")

add_test(NAME docs.links
         COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/check_links.py" ${pages})

# A sanitized library cannot be loaded by a program that was built without the sanitizer.
if(PTXKIT_SANITIZE)
  return()
endif()

find_package(LLVM 22.1 CONFIG REQUIRED)
if(TARGET LLVM)
  list(TRANSFORM LLVM_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE llvm_flags)
  list(APPEND llvm_flags "$<TARGET_FILE:ptxkit_llvm_adapter>" "$<TARGET_FILE:LLVM>"
       "-Wl,-rpath,$<TARGET_FILE_DIR:LLVM>")
  list(TRANSFORM llvm_flags PREPEND --llvm=)
endif()

foreach(page IN LISTS pages)
  file(STRINGS "${page}" fences REGEX "^```(cpp|c|llvm|python)$")
  if(fences)
    cmake_path(GET page STEM name)
    add_test(NAME docs.samples.${name}
             COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/check_samples.py" "${page}"
                     "--build=${PROJECT_BINARY_DIR}" "--cxx=${CMAKE_CXX_COMPILER}" ${llvm_flags})
  endif()
endforeach()
