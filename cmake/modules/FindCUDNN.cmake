# find_package(CUDNN [version or range])
#
# Gives the target CUDNN::cudnn, and CUDNN_VERSION, CUDNN_INCLUDE_DIR and CUDNN_LIBRARY.
# Reads CUDNN_ROOT, CUDNN_PATH and CUDNN_HOME, and CUDNN_CUDA_VERSION in place of the toolkit's.

include("${CMAKE_CURRENT_LIST_DIR}/PtxkitNvidiaLibrary.cmake")
_ptxkit_find_library(CUDNN cudnn MACRO CUDNN VARIABLES CUDNN_ROOT CUDNN_PATH CUDNN_HOME
                     WHEEL nvidia/cudnn BUILDS libcudnn)
find_package_handle_standard_args(CUDNN
  REQUIRED_VARS CUDNN_LIBRARY CUDNN_INCLUDE_DIR VERSION_VAR CUDNN_VERSION HANDLE_VERSION_RANGE
  REASON_FAILURE_MESSAGE "${_ptxkit_refusal} CUDNN_ROOT names the folder with include/ and lib/.")
if(CUDNN_FOUND)
  _ptxkit_import_library(CUDNN::cudnn CUDNN)
endif()
