ptxkit_add_benchmark(discovery SOURCES discovery_bench.cpp USES ptxkit_discovery)
# Lets the benchmark count the programs that discovery starts.
target_link_options(bench-discovery PRIVATE LINKER:--wrap=posix_spawn)
