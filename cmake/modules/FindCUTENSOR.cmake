# find_package(CUTENSOR [version or range])
#
# Gives the target CUTENSOR::cutensor, and CUTENSOR_VERSION, CUTENSOR_INCLUDE_DIR and
# CUTENSOR_LIBRARY.
# Reads CUTENSOR_ROOT and CUTENSOR_PATH, and CUTENSOR_CUDA_VERSION in place of the toolkit's.

include("${CMAKE_CURRENT_LIST_DIR}/PtxkitNvidiaLibrary.cmake")
_ptxkit_find_library(CUTENSOR cutensor MACRO CUTENSOR VARIABLES CUTENSOR_ROOT CUTENSOR_PATH
                     WHEEL cutensor BUILDS libcutensor)
find_package_handle_standard_args(CUTENSOR
  REQUIRED_VARS CUTENSOR_LIBRARY CUTENSOR_INCLUDE_DIR VERSION_VAR CUTENSOR_VERSION
  HANDLE_VERSION_RANGE
  REASON_FAILURE_MESSAGE
    "${_ptxkit_refusal} CUTENSOR_ROOT names the folder with include/ and lib/.")
if(CUTENSOR_FOUND)
  _ptxkit_import_library(CUTENSOR::cutensor CUTENSOR CUDA::cublasLt)
endif()
