// TMA's copies between a tensor of three dimensions and shared memory.
#pragma once

#include "gemm/kernels/common.cuh"

namespace ptxkit::ptx {

struct alignas(64) TensorMap {
  u64 opaque[16];
};

PTXKIT_DEVICE void prefetchTensorMap(const TensorMap& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}

PTXKIT_DEVICE void tmaLoad(u32 to, const TensorMap& map, int3 at, u32 barrier) {
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%2, %3, %4}], [%5];" ::"r"(to),
      "l"(&map), "r"(at.x), "r"(at.y), "r"(at.z), "r"(barrier)
      : "memory");
}

/// Writes the box, and signals the barrier, at the same offsets in each block of `ranks`.
PTXKIT_DEVICE void tmaLoadMulticast(u32 to, const TensorMap& map, int3 at, u32 barrier, u16 ranks) {
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
      ".multicast::cluster [%0], [%1, {%2, %3, %4}], [%5], %6;" ::"r"(to),
      "l"(&map), "r"(at.x), "r"(at.y), "r"(at.z), "r"(barrier), "h"(ranks)
      : "memory");
}

PTXKIT_DEVICE void tmaPrefetch(const TensorMap& map, int3 at) {
  asm volatile("cp.async.bulk.prefetch.tensor.3d.L2.global [%0, {%1, %2, %3}];" ::"l"(&map),
               "r"(at.x), "r"(at.y), "r"(at.z));
}

/// Orders this thread's use of shared memory before TMA's.
PTXKIT_DEVICE void fenceProxyAsync() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

PTXKIT_DEVICE void tmaStore(const TensorMap& map, int3 at, u32 from) {
  asm volatile(
      "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%1, %2, %3}], [%4];" ::"l"(&map),
      "r"(at.x), "r"(at.y), "r"(at.z), "r"(from)
      : "memory");
}

PTXKIT_DEVICE void tmaStoreCommit() { asm volatile("cp.async.bulk.commit_group;" ::: "memory"); }

/// Waits until all but the last kPending groups have been read out of shared memory.
template <int kPending>
PTXKIT_DEVICE void tmaStoreWaitRead() {
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(kPending) : "memory");
}

}  // namespace ptxkit::ptx
