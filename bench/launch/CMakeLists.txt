ptxkit_add_benchmark(launch SOURCES launch_benchmark.cpp USES ptxkit)
