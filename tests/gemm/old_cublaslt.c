// Stands in for the cuBLASLt of CUDA 10.2.

__attribute__((visibility("default"))) int cublasLtGetProperty(int which, int* number) {
  *number = which == 0 ? 10 : 2;
  return 0;
}
