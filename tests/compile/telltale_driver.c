/* A libcuda.so.1 that says when it is initialised. It claims to be for CUDA 12.2. */
#include <stdio.h>

int cuDriverGetVersion(int* version) {
  *version = 12020;
  return 0;
}

int cuInit(void) {
  enum { kNoDevice = 100 };
  fputs("cuInit was called\n", stderr);
  return kNoDevice;
}
