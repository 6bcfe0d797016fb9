ptxkit_add_layer(capi
  SOURCES artifact.cpp comparison.cpp compile.cpp discovery.cpp errors.cpp gemm.cpp launch.cpp
          runtime.cpp structs.cpp
  PUBLIC_HEADERS c.h
  USES compile gemm gemm_bench object runtime)
