// With calls_cuda.ll. For index 1 the kernel stores 200 + 20 + 3.
static __device__ int table[2] = {100, 200};
__device__ int bias = 3;

extern "C" __device__ int in_ir(int index);
extern "C" __device__ int in_cuda(int index) { return table[index] + in_ir(index); }
