ptxkit_add_room(gemm
  SOURCES problem.cpp
  PUBLIC_HEADERS gemm.h gemm_problem.h
  USES measure)
target_link_libraries(ptxkit_gemm PUBLIC $<TARGET_NAME_IF_EXISTS:ptxkit_compile>)

if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/jit/CMakeLists.txt")
  add_subdirectory(jit)
endif()
