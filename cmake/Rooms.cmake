# ptxkit_add_room(<name> SOURCES <files> [PUBLIC_HEADERS <files>] [USES <rooms>])
#
# Makes the static library ptxkit_<name>. Neither lib/ nor include/ is on its include path: it gets
# a folder of links to its own headers and inherits those of the rooms that it uses, so an include
# from any other room does not compile.
function(ptxkit_add_room name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;PUBLIC_HEADERS;USES")
  set(view "${PROJECT_BINARY_DIR}/rooms/${name}")
  file(REMOVE_RECURSE "${view}")
  file(MAKE_DIRECTORY "${view}/ptxkit")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${view}/${name}" SYMBOLIC)
  foreach(header IN LISTS arg_PUBLIC_HEADERS)
    file(CREATE_LINK "${PROJECT_SOURCE_DIR}/include/ptxkit/${header}" "${view}/ptxkit/${header}"
         SYMBOLIC)
  endforeach()

  add_library(ptxkit_${name} STATIC ${arg_SOURCES})
  target_include_directories(ptxkit_${name} PUBLIC "$<BUILD_INTERFACE:${view}>")
  list(TRANSFORM arg_USES PREPEND ptxkit_)
  target_link_libraries(ptxkit_${name} PUBLIC ${arg_USES})
  set_property(GLOBAL APPEND PROPERTY PTXKIT_ROOMS ptxkit_${name})
endfunction()
