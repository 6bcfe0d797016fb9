include("${PROJECT_SOURCE_DIR}/cmake/StaticLlvm.cmake")

ptxkit_add_room(codegen
  SOURCES
    architecture.cpp emit.cpp generate.cpp guard.cpp input_limits.cpp ir_text.cpp libdevice.cpp
    machine.cpp optimize.cpp read.cpp
    passes/float_policy.cpp passes/link.cpp passes/messages.cpp passes/rewrite.cpp
  USES support)
target_link_libraries(ptxkit_codegen PRIVATE ptxkit_llvm_headers ptxkit_llvm_static)
