find_package(benchmark REQUIRED)

# ptxkit_add_benchmark(<name> SOURCES <files> [USES <targets>]) makes bin/bench-<name>.
function(ptxkit_add_benchmark name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  add_executable(bench-${name} ${arg_SOURCES})
  target_link_libraries(bench-${name} PRIVATE ${arg_USES} benchmark::benchmark)
endfunction()

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()
