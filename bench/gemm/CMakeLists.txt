ptxkit_add_benchmark(gemm SOURCES gemm_bench.cpp USES ptxkit_gemm_inputs)
ptxkit_embed_files(bench-gemm FUNCTION benchShapeFiles FILES shapes.csv)
