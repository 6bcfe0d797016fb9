#ifdef WITH_HEADERS
#include <cuda_fp16.h>
__device__ float rounded(float x) { return __half2float(__float2half(x)); }
#else
__device__ float rounded(float x) { return x; }
#endif

extern "C" __global__ void math(float* values) { values[threadIdx.x] = rounded(erff(values[0])); }
