ptxkit_add_room(measure SOURCES probes.cpp statistics.cpp timing.cpp USES runtime)
ptxkit_embed_files(ptxkit_measure FUNCTION measureDeviceFiles FILES probes.cu)
