# ptxkit_embed_kernel(<target> NAME <name> SOURCES <files> ARCH <architectures>
#                     [FORMAT cubin|fatbin|ptx|artifact] [OPTIONS <arguments of ptx-compile>])
#
# Compiles .ll, .bc, .cu or .ptx files into one program when <target> is built. The target's C or
# C++ can then include "<name>.h", which defines the bytes <name> and their count <name>_size.
# FORMAT defaults to cubin, or to fatbin for several architectures.

if(CMAKE_SCRIPT_MODE_FILE)
  file(READ "${INPUT}" hex HEX)
  file(SIZE "${INPUT}" size)
  string(REPEAT "." 48 line)
  string(REGEX REPLACE "(${line})" "\\1\n" bytes "${hex}")
  string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${bytes}")
  # file(CONFIGURE) leaves an unchanged header alone, so nothing is compiled again.
  file(CONFIGURE OUTPUT "${OUTPUT}" @ONLY CONTENT [[
#pragma once
#include <stddef.h>
/* Aligned for the driver. A zero follows the last byte, so PTX is a C string. */
__attribute__((aligned(16), unused)) static const unsigned char @NAME@[] = {
@bytes@0};
__attribute__((unused)) static const size_t @NAME@_size = @size@;
]])
  return()
endif()

function(ptxkit_embed_kernel target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NAME;FORMAT" "SOURCES;ARCH;OPTIONS")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_SOURCES OR NOT arg_ARCH
     OR NOT arg_NAME MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
    message(FATAL_ERROR
      "Call it as ptxkit_embed_kernel(<target> NAME <C identifier> SOURCES <files> ARCH <sm_XX>)")
  endif()
  list(JOIN arg_ARCH "," architectures)
  if(NOT arg_FORMAT AND architectures MATCHES ",")
    set(arg_FORMAT fatbin)
  elseif(NOT arg_FORMAT)
    set(arg_FORMAT cubin)
  endif()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/ptxkit-kernels/${target}")
  set(code "${folder}/${arg_NAME}.${arg_FORMAT}")
  set(header "${folder}/${arg_NAME}.h")
  file(MAKE_DIRECTORY "${folder}")
  # It runs at every build, because only ptx-compile's cache knows which headers and which toolkit
  # the code depends on. A hit takes milliseconds.
  add_custom_target(${target}_${arg_NAME}
    COMMAND ptxkit::ptx-compile ${arg_SOURCES} --arch "${architectures}" --emit ${arg_FORMAT}
            --cache-dir "${CMAKE_BINARY_DIR}/ptxkit-cache" -o "${code}" ${arg_OPTIONS}
    COMMAND "${CMAKE_COMMAND}" "-DINPUT=${code}" "-DOUTPUT=${header}" "-DNAME=${arg_NAME}"
            -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    DEPENDS ${arg_SOURCES}
    BYPRODUCTS "${code}" "${header}"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Compiling the kernels ${arg_NAME}"
    VERBATIM COMMAND_EXPAND_LISTS)
  add_dependencies(${target} ${target}_${arg_NAME})
  target_include_directories(${target} PRIVATE "${folder}")
endfunction()
