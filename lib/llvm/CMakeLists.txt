include(PtxkitLlvm.cmake)

# In this tree, ptxkit::llvm is for hosts whose LLVM is the one that ptxkit is built with.
ptxkit_add_llvm_adapter(ptxkit_llvm_adapter
  INCLUDE_DIRECTORIES "$<TARGET_PROPERTY:ptxkit_llvm_headers,INTERFACE_INCLUDE_DIRECTORIES>"
  LIBRARIES ptxkit_llvm_host)
add_library(ptxkit::llvm ALIAS ptxkit_llvm_adapter)
