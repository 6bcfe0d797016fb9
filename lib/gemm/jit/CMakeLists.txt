target_sources(ptxkit_gemm PRIVATE
  device_code.cpp
  hopper_config.cpp
  hopper_cost.cpp
  hopper_recipe.cpp
  hopper_search.cpp
  inputs.cpp
  jit_plan.cpp
  jit_plans.cpp
  machine.cpp
  portable.cpp
  skinny.cpp)

file(GLOB device_files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" device/*)
ptxkit_embed_files(ptxkit_gemm FUNCTION gemmKernelFiles FILES ${device_files})
