#include "fill_value.cuh"

extern "C" __global__ void fill(int* out) { out[threadIdx.x] = kValue * FACTOR; }
