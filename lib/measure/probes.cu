// Small kernels that any measurement needs. Memory is taken in words of 16 bytes.

using Count = unsigned long long;

__device__ Count firstIndex() { return static_cast<Count>(blockIdx.x) * blockDim.x + threadIdx.x; }
__device__ Count indexStep() { return static_cast<Count>(gridDim.x) * blockDim.x; }

// results[0] becomes a sum in which each word's place counts too.
extern "C" __global__ void checksum(const ulonglong2* words, Count count, Count* results) {
  Count sum = 0;
  for (Count i = firstIndex(); i < count; i += indexStep()) {
    const ulonglong2 word = words[i];
    sum += word.x * (4 * i + 1) + word.y * (4 * i + 3);
  }
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_xor_sync(~0u, sum, distance);
  if (threadIdx.x % 32 == 0) atomicAdd(results, sum);
}

// results[0] counts the bytes that are not 0xFF. results[1] is the complement of the first's
// offset.
extern "C" __global__ void findDisturbed(const ulonglong2* words, Count count, Count* results) {
  Count disturbed = 0, first = ~0ull;
  for (Count i = firstIndex(); i < count; i += indexStep()) {
    const ulonglong2 word = words[i];
    if ((word.x & word.y) == ~0ull) continue;
    for (int byte = 0; byte < 16; ++byte) {
      if (((byte < 8 ? word.x : word.y) >> (byte % 8 * 8) & 0xFF) == 0xFF) continue;
      ++disturbed;
      first = min(first, 16 * i + byte);
    }
  }
  if (disturbed == 0) return;
  atomicAdd(results, disturbed);
  atomicMax(results + 1, ~first);
}

extern "C" __global__ void replicate(ulonglong2* words, Count period, Count count) {
  for (Count i = period + firstIndex(); i < count; i += indexStep()) words[i] = words[i % period];
}

// Each multiprocessor counts cycles of its own, so both ends of a stretch are read on the first.
__device__ bool readsClock() {
  unsigned multiprocessor;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(multiprocessor));
  return multiprocessor == 0 && threadIdx.x == 0;
}

__device__ ulonglong2 cyclesAndNanoseconds() {
  Count nanoseconds;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
  return {static_cast<Count>(clock64()), nanoseconds};
}

__device__ ulonglong2 clockMark;

extern "C" __global__ void markClock() {
  if (readsClock()) clockMark = cyclesAndNanoseconds();
}

// Since markClock, results[0] cycles have taken results[1] nanoseconds.
extern "C" __global__ void countCycles(Count* results) {
  if (!readsClock()) return;
  const ulonglong2 now = cyclesAndNanoseconds();
  results[0] = now.x - clockMark.x;
  results[1] = now.y - clockMark.y;
}
