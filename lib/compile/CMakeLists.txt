ptxkit_add_room(compile
  SOURCES
    assemblers/backend.cpp assemblers/driver.cpp assemblers/log.cpp assemblers/nvjitlink.cpp
    assemblers/ptxas.cpp
    cuda/diagnostics.cpp cuda/front_end.cpp cuda/standard_headers.cpp
    ptx/link.cpp ptx/module.cpp ptx/tokens.cpp
    compile_options.cpp compiler.cpp fatbin.cpp job.cpp pipeline.cpp route.cpp source.cpp
    source_names.cpp stage_dumps.cpp targets.cpp toolchain.cpp
  PUBLIC_HEADERS compile_options.h compiler.h source.h
  USES codegen vendor)
ptxkit_embed_files(ptxkit_compile FUNCTION standardHeaderFiles
  FILES cuda/headers/float.h cuda/headers/limits.h cuda/headers/math.h cuda/headers/stddef.h
        cuda/headers/stdint.h)
