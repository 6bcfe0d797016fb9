# find_package(CuQuantum [version or range] [COMPONENTS custatevec cutensornet])
#
# Gives a target CuQuantum::<component>, and CuQuantum_<component>_VERSION, _INCLUDE_DIR and
# _LIBRARY. The libraries are numbered apart, so the version asked for, and CuQuantum_VERSION, are
# those of the first component. With none named, custatevec is required and cutensornet optional.
# Reads <COMPONENT>_ROOT, CUQUANTUM_ROOT and CUQUANTUM_PATH, and CuQuantum_CUDA_VERSION in place of
# the toolkit's.

include("${CMAKE_CURRENT_LIST_DIR}/PtxkitNvidiaLibrary.cmake")
if(NOT CuQuantum_FIND_COMPONENTS)
  set(CuQuantum_FIND_COMPONENTS custatevec cutensornet)
  set(CuQuantum_FIND_REQUIRED_custatevec TRUE)
endif()

foreach(_ptxkit_part IN LISTS CuQuantum_FIND_COMPONENTS)
  string(TOUPPER ${_ptxkit_part} _ptxkit_macro)
  _ptxkit_find_library(CuQuantum_${_ptxkit_part} ${_ptxkit_part} MACRO ${_ptxkit_macro}
                       VARIABLES ${_ptxkit_macro}_ROOT CUQUANTUM_ROOT CUQUANTUM_PATH
                       WHEEL cuquantum BUILDS libcuquantum)
  set(CuQuantum_${_ptxkit_part}_FOUND FALSE)
  if(CuQuantum_${_ptxkit_part}_LIBRARY AND CuQuantum_${_ptxkit_part}_INCLUDE_DIR)
    set(CuQuantum_${_ptxkit_part}_FOUND TRUE)
  endif()
endforeach()

list(GET CuQuantum_FIND_COMPONENTS 0 _ptxkit_part)
set(CuQuantum_VERSION "${CuQuantum_${_ptxkit_part}_VERSION}")
find_package_handle_standard_args(CuQuantum
  REQUIRED_VARS CuQuantum_${_ptxkit_part}_LIBRARY VERSION_VAR CuQuantum_VERSION
  HANDLE_VERSION_RANGE HANDLE_COMPONENTS
  REASON_FAILURE_MESSAGE
    "${_ptxkit_refusal} CUQUANTUM_ROOT names the folder with include/ and lib/.")

foreach(_ptxkit_part IN LISTS CuQuantum_FIND_COMPONENTS)
  if(CuQuantum_FOUND AND CuQuantum_${_ptxkit_part}_FOUND)
    _ptxkit_import_library(CuQuantum::${_ptxkit_part} CuQuantum_${_ptxkit_part} CUDA::cublas)
  endif()
endforeach()
unset(_ptxkit_part)
unset(_ptxkit_macro)
