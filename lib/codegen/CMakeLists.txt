include("${PROJECT_SOURCE_DIR}/cmake/StaticLlvm.cmake")
include(passes/sources.cmake)

set(stages
  architecture.cpp check_code.cpp check_declarations.cpp check_globals.cpp check_source.cpp
  emit.cpp generate.cpp grid_barrier.cpp guard.cpp
  input_limits.cpp ir_text.cpp legacy_atomics.cpp libdevice.cpp line_info.cpp machine.cpp
  named_types.cpp optimize.cpp pipelines.cpp read.cpp repair_ptx.cpp wide_mad.cpp)
ptxkit_add_layer(codegen SOURCES ${stages} ${PTXKIT_PASS_SOURCES} USES object)
target_link_libraries(ptxkit_codegen PRIVATE ptxkit_llvm_headers ptxkit_llvm_static)
# For passes/workarounds/freeze_chains.cpp.
set(replace_uses _ZN4llvm12SelectionDAG25ReplaceAllUsesOfValueWithENS_7SDValueES1_)
target_compile_definitions(ptxkit_codegen PRIVATE PTXKIT_REPLACE_USES="${replace_uses}")
target_link_options(ptxkit_codegen INTERFACE LINKER:--wrap=${replace_uses})

# Three unity groups, which build side by side.
set(workarounds ${PTXKIT_PASS_SOURCES})
list(FILTER workarounds INCLUDE REGEX "/workarounds/[^/]*$")
set_target_properties(ptxkit_codegen PROPERTIES UNITY_BUILD_MODE GROUP)
set_source_files_properties(${stages} PROPERTIES UNITY_GROUP stages)
set_source_files_properties(${PTXKIT_PASS_SOURCES} PROPERTIES UNITY_GROUP passes)
set_source_files_properties(${workarounds} PROPERTIES UNITY_GROUP workarounds)
