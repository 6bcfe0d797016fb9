// Hopper's barriers, clusters and bulk copies. Shared memory is addressed by 32-bit offsets.
#pragma once

#include "basics.cuh"

namespace ptxkit {

struct alignas(64) TensorMap {
  u64 opaque[16];
};

/// The shuffle tells the compiler that a warp agrees on the number.
INLINE int warpNumber() { return __shfl_sync(~0U, threadIdx.x / 32, 0); }

/// True in one lane of a converged warp. ptxas then keeps that lane's work in uniform registers.
INLINE bool electOne() {
  u32 elected;
  asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.u32 %0, 1, 0, p; }"
               : "=r"(elected));
  return elected;
}

INLINE void syncThreads(int barrier, int threads) {
  asm volatile("bar.sync %0, %1;" ::"r"(barrier), "r"(threads) : "memory");
}

INLINE void announceArrival(int barrier, int threads) {
  asm volatile("bar.arrive %0, %1;" ::"r"(barrier), "r"(threads) : "memory");
}

INLINE void clusterArriveRelaxed() { asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory"); }
INLINE void clusterWait() { asm volatile("barrier.cluster.wait.acquire;" ::: "memory"); }

/// Unlike a relaxed arrival, this also waits for the thread's accesses to other blocks.
INLINE void syncCluster() {
  asm volatile("barrier.cluster.arrive.release;" ::: "memory");
  clusterWait();
}

INLINE u32 inBlockOfCluster(u32 address, u32 rank) {
  u32 mapped;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(mapped) : "r"(address), "r"(rank));
  return mapped;
}

INLINE float4 loadFromCluster(u32 address) {
  float4 value;
  asm volatile("ld.shared::cluster.v4.f32 {%0, %1, %2, %3}, [%4];"
               : "=f"(value.x), "=f"(value.y), "=f"(value.z), "=f"(value.w)
               : "r"(address));
  return value;
}

INLINE void initBarrier(u32 barrier, u32 arrivals) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals) : "memory");
}

INLINE void publishBarriers() { asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory"); }

INLINE void waitForPhase(u32 barrier, u32 parity) {
  asm volatile(
      "{ .reg .pred done;\n"
      "again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
      "@!done bra again; }" ::"r"(barrier),
      "r"(parity)
      : "memory");
}

INLINE void arrive(u32 barrier) {
  asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier) : "memory");
}

INLINE void arriveInCluster(u32 barrier) {
  asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(barrier) : "memory");
}

INLINE void arriveExpectingBytes(u32 barrier, u32 bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes)
               : "memory");
}

INLINE void prefetchTensorMap(const TensorMap& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}

INLINE void prefetchLine(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

INLINE void loadBox(u32 to, const TensorMap& map, int3 at, u32 barrier) {
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%2, %3, %4}], [%5];" ::"r"(to),
      "l"(&map), "r"(at.x), "r"(at.y), "r"(at.z), "r"(barrier)
      : "memory");
}

/// Writes the box, and signals the barrier, at the same offsets in each block of `ranks`.
INLINE void multicastBox(u32 to, const TensorMap& map, int3 at, u32 barrier, u16 ranks) {
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
      ".multicast::cluster [%0], [%1, {%2, %3, %4}], [%5], %6;" ::"r"(to),
      "l"(&map), "r"(at.x), "r"(at.y), "r"(at.z), "r"(barrier), "h"(ranks)
      : "memory");
}

/// Orders this thread's use of shared memory before the copy engine's.
INLINE void fenceForCopyEngine() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

INLINE void storeBox(const TensorMap& map, int3 at, u32 from) {
  asm volatile(
      "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%1, %2, %3}], [%4];" ::"l"(&map),
      "r"(at.x), "r"(at.y), "r"(at.z), "r"(from)
      : "memory");
}

INLINE void commitStores() { asm volatile("cp.async.bulk.commit_group;" ::: "memory"); }

/// Waits until all but the last kPending groups have been read out of shared memory.
template <int kPending>
INLINE void waitForStoreReads() {
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(kPending) : "memory");
}

#define STORE_MATRICES(form, registers)                                                           \
  asm volatile("stmatrix.sync.aligned.m8n8" form ".shared.b16 [%0], {" registers "};" ::"r"(row), \
               "r"(pairs[0]), "r"(pairs[1]), "r"(pairs[2]), "r"(pairs[3])                         \
               : "memory")

#define LOAD_MATRICES(form, registers)                                                \
  asm volatile("ldmatrix.sync.aligned.m8n8" form ".shared.b16 {" registers "}, [%4];" \
               : "=r"(pairs[0]), "=r"(pairs[1]), "=r"(pairs[2]), "=r"(pairs[3])       \
               : "r"(row)                                                             \
               : "memory")

/// Stores four or two 8x8 matrices of 16-bit elements; each lane gives the address of one row.
template <bool kTranspose>
INLINE void storeMatrices(u32 row, const u32* pairs, bool four) {
  if (four && kTranspose) STORE_MATRICES(".x4.trans", "%1, %2, %3, %4");
  if (four && !kTranspose) STORE_MATRICES(".x4", "%1, %2, %3, %4");
  if (!four && kTranspose) STORE_MATRICES(".x2.trans", "%1, %2");
  if (!four && !kTranspose) STORE_MATRICES(".x2", "%1, %2");
}

/// The inverse of storeMatrices.
template <bool kTranspose>
INLINE void loadMatrices(u32 row, u32* pairs, bool four) {
  if (four && kTranspose) LOAD_MATRICES(".x4.trans", "%0, %1, %2, %3");
  if (four && !kTranspose) LOAD_MATRICES(".x4", "%0, %1, %2, %3");
  if (!four && kTranspose) LOAD_MATRICES(".x2.trans", "%0, %1");
  if (!four && !kTranspose) LOAD_MATRICES(".x2", "%0, %1");
}

}  // namespace ptxkit
