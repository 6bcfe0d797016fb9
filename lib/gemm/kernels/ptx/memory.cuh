// Loads and stores that CUDA C++ cannot spell. Shared memory is addressed by 32-bit offsets.
#pragma once

#include "gemm/kernels/common.cuh"

namespace ptxkit::ptx {

extern __shared__ __align__(1024) unsigned char shared[];

PTXKIT_DEVICE u32 sharedBase() { return __cvta_generic_to_shared(shared); }

PTXKIT_DEVICE void prefetchL2(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

template <class T>
PTXKIT_DEVICE T* sharedAt(u32 offset) {
  return reinterpret_cast<T*>(shared + offset);
}

PTXKIT_DEVICE void storeRelease(void* to, u64 value) {
  asm volatile("st.release.gpu.global.u64 [%0], %1;" ::"l"(to), "l"(value) : "memory");
}

PTXKIT_DEVICE u64 loadAcquire(const void* from) {
  u64 value;
  asm volatile("ld.acquire.gpu.global.u64 %0, [%1];" : "=l"(value) : "l"(from) : "memory");
  return value;
}

/// Starts to copy one float to shared memory.
PTXKIT_DEVICE void cpAsync(u32 to, const float* from) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(to), "l"(from) : "memory");
}

/// Arrives, as one of the barrier's expected threads, once this thread's copies have landed.
PTXKIT_DEVICE void cpAsyncArrive(u32 barrier) {
  asm volatile("cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%0];" ::"r"(barrier) : "memory");
}

PTXKIT_DEVICE void cpAsyncWaitAll() { asm volatile("cp.async.wait_all;" ::: "memory"); }

/// Unlike a plain load, it stays where it is written.
PTXKIT_DEVICE float loadShared(u32 address) {
  float value;
  asm volatile("ld.shared.f32 %0, [%1];" : "=f"(value) : "r"(address));
  return value;
}

PTXKIT_DEVICE float2 loadSharedPair(u32 address) {
  float2 pair;
  asm volatile("ld.shared.v2.f32 {%0, %1}, [%2];" : "=f"(pair.x), "=f"(pair.y) : "r"(address));
  return pair;
}

PTXKIT_DEVICE void storeSharedPair(u32 address, const u32* pair) {
  asm volatile("st.shared.v2.b32 [%0], {%1, %2};" ::"r"(address), "r"(pair[0]), "r"(pair[1])
               : "memory");
}

#define PTXKIT_LOAD_IF(policy) PTXKIT_HINTED_LOAD_IF("", policy, "")
#define PTXKIT_HINTED_LOAD_IF(before, policy, hint)                                   \
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %5, 0;\n" before "@p ld.global" policy \
               ".v4.u32 {%0, %1, %2, %3}, [%4]" hint "; }"                            \
               : "+r"(value.x), "+r"(value.y), "+r"(value.z), "+r"(value.w)           \
               : "l"(from), "r"(u32{isWanted}))

/// ptxas may move a read-only load above the wait for the previous kernel, but not a coherent one.
/// What is read once is not kept in L1. EvictFirst is ReadOnce, and also leaves L2 before the rest.
enum class Load { Coherent, CoherentOnce, ReadOnly, ReadOnce, EvictFirst };

/// Sixteen bytes, or zeros if they are not wanted.
template <Load kLoad>
PTXKIT_DEVICE uint4 loadIf(const char* from, bool isWanted) {
  uint4 value = {};
  if constexpr (kLoad == Load::Coherent) PTXKIT_LOAD_IF("");
  if constexpr (kLoad == Load::ReadOnly) PTXKIT_LOAD_IF(".nc");
  if constexpr (kLoad == Load::ReadOnce) PTXKIT_LOAD_IF(".nc.L1::no_allocate");
  if constexpr (kLoad == Load::CoherentOnce) PTXKIT_LOAD_IF(".L1::no_allocate");
  if constexpr (kLoad == Load::EvictFirst) {
    PTXKIT_HINTED_LOAD_IF(
        ".reg .b64 hint; createpolicy.fractional.L2::evict_first.b64 hint, 1.0;\n",
        ".nc.L1::no_allocate.L2::cache_hint", ", hint");
  }
  return value;
}

#define PTXKIT_STMATRIX(form, registers)                                                          \
  asm volatile("stmatrix.sync.aligned.m8n8" form ".shared.b16 [%0], {" registers "};" ::"r"(row), \
               "r"(pairs[0]), "r"(pairs[1]), "r"(pairs[2]), "r"(pairs[3])                         \
               : "memory")

#define PTXKIT_STMATRIX_IF(form, registers)                                                   \
  asm volatile(                                                                               \
      "{ .reg .pred p; setp.ne.u32 p, %5, 0;\n"                                               \
      "@p stmatrix.sync.aligned.m8n8" form ".shared.b16 [%0], {" registers "}; }" ::"r"(row), \
      "r"(pairs[0]), "r"(pairs[1]), "r"(pairs[2]), "r"(pairs[3]), "r"(u32{isWanted})          \
      : "memory")

#define PTXKIT_LDMATRIX(form, registers)                                              \
  asm volatile("ldmatrix.sync.aligned.m8n8" form ".shared.b16 {" registers "}, [%4];" \
               : "=r"(pairs[0]), "=r"(pairs[1]), "=r"(pairs[2]), "=r"(pairs[3])       \
               : "r"(row)                                                             \
               : "memory")

/// Stores four or two 8x8 matrices of 16-bit elements; each lane gives the address of one row.
template <bool kTranspose>
PTXKIT_DEVICE void stmatrix(u32 row, const u32* pairs, bool four) {
  if (four && kTranspose) PTXKIT_STMATRIX(".x4.trans", "%1, %2, %3, %4");
  if (four && !kTranspose) PTXKIT_STMATRIX(".x4", "%1, %2, %3, %4");
  if (!four && kTranspose) PTXKIT_STMATRIX(".x2.trans", "%1, %2");
  if (!four && !kTranspose) PTXKIT_STMATRIX(".x2", "%1, %2");
}

/// The warp must agree on `isWanted`.
template <bool kTranspose>
PTXKIT_DEVICE void stmatrixIf(bool isWanted, u32 row, const u32* pairs, bool four) {
  if (four && kTranspose) PTXKIT_STMATRIX_IF(".x4.trans", "%1, %2, %3, %4");
  if (four && !kTranspose) PTXKIT_STMATRIX_IF(".x4", "%1, %2, %3, %4");
  if (!four && kTranspose) PTXKIT_STMATRIX_IF(".x2.trans", "%1, %2");
  if (!four && !kTranspose) PTXKIT_STMATRIX_IF(".x2", "%1, %2");
}

/// The inverse of stmatrix.
template <bool kTranspose>
PTXKIT_DEVICE void ldmatrix(u32 row, u32* pairs, bool four) {
  if (four && kTranspose) PTXKIT_LDMATRIX(".x4.trans", "%0, %1, %2, %3");
  if (four && !kTranspose) PTXKIT_LDMATRIX(".x4", "%0, %1, %2, %3");
  if (!four && kTranspose) PTXKIT_LDMATRIX(".x2.trans", "%0, %1");
  if (!four && !kTranspose) PTXKIT_LDMATRIX(".x2", "%0, %1");
}

}  // namespace ptxkit::ptx
