// An mbarrier is named by its 32-bit address in shared memory.
#pragma once

#include "gemm/kernels/common.cuh"

namespace ptxkit::ptx {

PTXKIT_DEVICE void mbarrierInit(u32 barrier, u32 arrivals) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals) : "memory");
}

PTXKIT_DEVICE void fenceMbarrierInit() {
  asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}

PTXKIT_DEVICE void mbarrierWait(u32 barrier, u32 parity) {
  asm volatile(
      "{ .reg .pred done;\n"
      "again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
      "@!done bra again; }" ::"r"(barrier),
      "r"(parity)
      : "memory");
}

/// Whether a wait would pass at once.
PTXKIT_DEVICE bool mbarrierTest(u32 barrier, u32 parity) {
  u32 isDone;
  asm volatile(
      "{ .reg .pred done; mbarrier.test_wait.parity.shared::cta.b64 done, [%1], %2;\n"
      "selp.u32 %0, 1, 0, done; }"
      : "=r"(isDone)
      : "r"(barrier), "r"(parity)
      : "memory");
  return isDone;
}

PTXKIT_DEVICE void mbarrierArrive(u32 barrier) {
  asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier) : "memory");
}

PTXKIT_DEVICE void mbarrierArriveInCluster(u32 barrier) {
  asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(barrier) : "memory");
}

PTXKIT_DEVICE void mbarrierArriveExpectTx(u32 barrier, u32 bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes)
               : "memory");
}

}  // namespace ptxkit::ptx
