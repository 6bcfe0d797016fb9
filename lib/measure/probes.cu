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

__device__ Count nanoseconds() {
  Count now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

// results[0] cycles take results[1] nanoseconds. Both start as the timer, which may be coarse,
// ticks.
extern "C" __global__ void countCycles(Count duration, Count* results) {
  const Count before = nanoseconds();
  Count start = before;
  while (start == before) start = nanoseconds();
  const long long startCycle = clock64();
  Count now = start;
  while (now - start < duration) now = nanoseconds();
  results[0] = clock64() - startCycle;
  results[1] = now - start;
}
