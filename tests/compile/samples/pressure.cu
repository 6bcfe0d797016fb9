// Keeps 48 values live, so it spills under a low limit on registers.
#include <stdint.h>

extern "C" __global__ void pressure(float* values, int32_t rounds) {
  __shared__ float first[25];
  values += 48 * threadIdx.x;
  float live[48];
#pragma unroll
  for (int i = 0; i < 48; ++i) live[i] = values[i];
  first[threadIdx.x] = live[0];
  __syncthreads();
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < 48; ++i) live[i] += live[(i + 1) % 48];
  }
#pragma unroll
  for (int i = 0; i < 48; ++i) values[i] = live[i] + first[0];
}
