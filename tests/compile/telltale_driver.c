/* A libcuda.so.1 that says when it is initialised. */
#include <stdio.h>

int cuInit(void) {
  enum { kNoDevice = 100 };
  fputs("cuInit was called\n", stderr);
  return kNoDevice;
}
