# Finds LLVM 22 and makes ptxkit_llvm_headers, ptxkit_llvm_static with the components that ptxkit
# uses, and ptxkit_llvm_host. LLVM_DIR or CMAKE_PREFIX_PATH picks an installation.

# LLVM's package matches only an exact minor version.
find_package(LLVM 22.1 CONFIG QUIET HINTS /usr/lib/llvm-22 ENV CONDA_PREFIX)
if(NOT LLVM_FOUND)
  message(FATAL_ERROR
    "LLVM 22 was not found. Run scripts/setup, or install Debian's llvm-22-dev or conda-forge's "
    "llvmdev=22 and name its prefix in CMAKE_PREFIX_PATH.")
endif()
if(NOT TARGET LLVMNVPTXCodeGen)
  message(FATAL_ERROR
    "The LLVM in ${LLVM_DIR} has no static NVPTX back end. Name another one in LLVM_DIR.")
endif()
message(STATUS "LLVM ${LLVM_PACKAGE_VERSION}: ${LLVM_DIR}")

add_library(ptxkit_llvm_headers INTERFACE)
target_include_directories(ptxkit_llvm_headers SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
if(NOT LLVM_ENABLE_RTTI)
  target_compile_options(ptxkit_llvm_headers INTERFACE -fno-rtti)
endif()

# Debian's LLVMSupport asks for the Z3 solver, which nothing here reaches.
get_target_property(support_needs LLVMSupport INTERFACE_LINK_LIBRARIES)
list(FILTER support_needs EXCLUDE REGEX "z3")
set_target_properties(LLVMSupport PROPERTIES INTERFACE_LINK_LIBRARIES "${support_needs}")

add_library(ptxkit_llvm_static INTERFACE)
target_link_libraries(ptxkit_llvm_static INTERFACE
  LLVMNVPTXCodeGen LLVMNVPTXDesc LLVMNVPTXInfo LLVMPasses LLVMAsmParser LLVMBitReader LLVMBitWriter
  LLVMLinker)

# What a host with the same LLVM links.
add_library(ptxkit_llvm_host INTERFACE)
target_link_libraries(ptxkit_llvm_host INTERFACE
  ptxkit_llvm_headers $<IF:$<BOOL:${LLVM_LINK_LLVM_DYLIB}>,LLVM,ptxkit_llvm_static>)
