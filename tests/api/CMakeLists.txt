add_test(NAME api.exports
         COMMAND "${CMAKE_COMMAND}" "-DNM=${CMAKE_NM}" "-DLIBRARY=$<TARGET_FILE:ptxkit>"
                 "-DC_HEADER=${PROJECT_SOURCE_DIR}/include/ptxkit/c.h"
                 -P "${CMAKE_CURRENT_SOURCE_DIR}/exports.cmake")

set(include "${PROJECT_SOURCE_DIR}/include")
set(strict -fsyntax-only -Wall -Wextra -pedantic-errors -Werror "-I${include}")
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE "${include}" "${include}/*.h")
# The one header that needs another library's; the adapter's own tests compile it.
list(REMOVE_ITEM headers ptxkit/llvm.h)
foreach(header IN LISTS headers)
  add_test(NAME "api.compiles-alone.${header}"
           COMMAND "${CMAKE_CXX_COMPILER}" ${strict} -std=c++17 -fno-exceptions
                   -include "${header}" -x c++ /dev/null)
endforeach()
add_test(NAME api.compiles-as-c99
         COMMAND "${CMAKE_C_COMPILER}" ${strict} -std=c99 -include ptxkit/c.h -x c /dev/null)
