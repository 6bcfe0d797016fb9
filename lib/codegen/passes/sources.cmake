# The passes that libptxkit.so and ptxkit::llvm share.
set(PTXKIT_PASS_SOURCES
  c_library.cpp c_math.cpp float_policy.cpp legalize.cpp libdevice_calls.cpp link.cpp
  llvm_versions.cpp math.cpp messages.cpp nvvm.cpp plain_forms.cpp rewrite.cpp validity.cpp
  wide_conversions.cpp)
list(TRANSFORM PTXKIT_PASS_SOURCES PREPEND "${CMAKE_CURRENT_LIST_DIR}/")
