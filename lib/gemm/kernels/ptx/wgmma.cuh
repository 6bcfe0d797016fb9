// One warpgroup's matrix instructions: 64 rows of X by n rows of Y, over 128 bytes of k.
#pragma once

#include "gemm/kernels/common.cuh"

namespace ptxkit::ptx {

/// An operand's descriptors for 128 bytes of k, of which one instruction takes 32.
struct Descriptors {
  u64 of[4];
};

/// A shared address as a descriptor holds it.
PTXKIT_DEVICE u32 encodeAddress(u32 address) { return (address & 0x3FFFF) / 16; }

/// Describes an operand under the 128-byte swizzle, `offset` bytes after the encoded `base`. Groups
/// of 8 rows are 1024 bytes apart, and in a transposed operand groups of 64 columns are 8192 apart.
PTXKIT_DEVICE Descriptors describe(u32 base, u32 offset, bool transposed) {
  constexpr u64 kLayout = u64{1} << 62 | u64{1024 / 16} << 32;
  const u32 sliceBytes = transposed ? 16 * 128 : 32;
  Descriptors descriptors;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    descriptors.of[i] = kLayout | (base + ((offset + i * sliceBytes) / 16 | 8192 / 16 << 16));
  }
  return descriptors;
}

PTXKIT_DEVICE void wgmmaFence() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
PTXKIT_DEVICE void wgmmaCommit() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

template <int kPending>
PTXKIT_DEVICE void wgmmaWait() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(kPending) : "memory");
}

/// Stops the compiler from moving a use of the accumulators across this point, as above a wait.
template <int kCount>
PTXKIT_DEVICE void fenceAccumulators(float (&acc)[kCount]) {
#pragma unroll
  for (int i = 0; i < kCount; i += 4) {
    asm volatile("" : "+f"(acc[i]), "+f"(acc[i + 1]), "+f"(acc[i + 2]), "+f"(acc[i + 3])::"memory");
  }
}

}  // namespace ptxkit::ptx

// clang-format off

/// In a Config, defines wgmma(), which starts acc = X * Y^T + (accumulate ? acc : 0). asm takes
/// only literals, and a template would have NVRTC parse every width and type to use one.
///
/// It is one statement because NVRTC's time grows steeply with the number that name every
/// accumulator. The inputs are listed as outputs so that their numbers do not depend on n.
#define PTXKIT_WGMMA(n, type, transposedX, transposedY)                                       \
  PTXKIT_DEVICE static void wgmma(float (&acc)[n / 2], ptx::Descriptors x,                    \
                                  ptx::Descriptors y, u32 accumulate) {                       \
    asm volatile("{ .reg .pred keep; setp.ne.u32 keep, %8, 0;\n"                              \
                 PTXKIT_WGMMA_##type(n, "%0, %4, keep", transposedX, transposedY)             \
                 PTXKIT_WGMMA_##type(n, "%1, %5, 1", transposedX, transposedY)                \
                 PTXKIT_WGMMA_##type(n, "%2, %6, 1", transposedX, transposedY)                \
                 PTXKIT_WGMMA_##type(n, "%3, %7, 1", transposedX, transposedY) "}"            \
                 : "+l"(x.of[0]), "+l"(x.of[1]), "+l"(x.of[2]), "+l"(x.of[3]),                \
                   "+l"(y.of[0]), "+l"(y.of[1]), "+l"(y.of[2]), "+l"(y.of[3]),                \
                   "+r"(accumulate) PTXKIT_ACC_##n(PTXKIT_ACC_BIND, PTXKIT_ACC_BIND));        \
  }

// One line for each operand type. FP8 operands cannot be transposed.
#define PTXKIT_WGMMA_f16(n, in, tx, ty) PTXKIT_WGMMA_ASM(n, "k16.f32.f16.f16", in, ", " #tx ", " #ty)
#define PTXKIT_WGMMA_bf16(n, in, tx, ty) PTXKIT_WGMMA_ASM(n, "k16.f32.bf16.bf16", in, ", " #tx ", " #ty)
#define PTXKIT_WGMMA_e4m3(n, in, tx, ty) PTXKIT_WGMMA_ASM(n, "k32.f32.e4m3.e4m3", in, "")
#define PTXKIT_WGMMA_e5m2(n, in, tx, ty) PTXKIT_WGMMA_ASM(n, "k32.f32.e5m2.e5m2", in, "")

#define PTXKIT_WGMMA_ASM(n, types, inputs, layouts)                                           \
  "wgmma.mma_async.sync.aligned.m64n" #n types                                                \
  " {" PTXKIT_ACC_##n(PTXKIT_ACC_FIRST, PTXKIT_ACC_NEXT) "}, " inputs ", 1, 1" layouts ";\n"

#define PTXKIT_ACC_FIRST(a, b, c, d) "%" #a ", %" #b ", %" #c ", %" #d
#define PTXKIT_ACC_NEXT(a, b, c, d) ", " PTXKIT_ACC_FIRST(a, b, c, d)
#define PTXKIT_ACC_BIND(a, b, c, d) , "+f"(acc[a - 9]), "+f"(acc[b - 9]), "+f"(acc[c - 9]), "+f"(acc[d - 9])

// The asm operand numbers of the accumulators, four for every eight columns. 0 to 8 are taken.
#define PTXKIT_ACC_8(FIRST, NEXT) FIRST(9, 10, 11, 12)
#define PTXKIT_ACC_16(FIRST, NEXT) PTXKIT_ACC_8(FIRST, NEXT) NEXT(13, 14, 15, 16)
#define PTXKIT_ACC_24(FIRST, NEXT) PTXKIT_ACC_16(FIRST, NEXT) NEXT(17, 18, 19, 20)
#define PTXKIT_ACC_32(FIRST, NEXT) PTXKIT_ACC_24(FIRST, NEXT) NEXT(21, 22, 23, 24)
#define PTXKIT_ACC_40(FIRST, NEXT) PTXKIT_ACC_32(FIRST, NEXT) NEXT(25, 26, 27, 28)
#define PTXKIT_ACC_48(FIRST, NEXT) PTXKIT_ACC_40(FIRST, NEXT) NEXT(29, 30, 31, 32)
#define PTXKIT_ACC_56(FIRST, NEXT) PTXKIT_ACC_48(FIRST, NEXT) NEXT(33, 34, 35, 36)
#define PTXKIT_ACC_64(FIRST, NEXT) PTXKIT_ACC_56(FIRST, NEXT) NEXT(37, 38, 39, 40)
#define PTXKIT_ACC_72(FIRST, NEXT) PTXKIT_ACC_64(FIRST, NEXT) NEXT(41, 42, 43, 44)
#define PTXKIT_ACC_80(FIRST, NEXT) PTXKIT_ACC_72(FIRST, NEXT) NEXT(45, 46, 47, 48)
#define PTXKIT_ACC_88(FIRST, NEXT) PTXKIT_ACC_80(FIRST, NEXT) NEXT(49, 50, 51, 52)
#define PTXKIT_ACC_96(FIRST, NEXT) PTXKIT_ACC_88(FIRST, NEXT) NEXT(53, 54, 55, 56)
#define PTXKIT_ACC_104(FIRST, NEXT) PTXKIT_ACC_96(FIRST, NEXT) NEXT(57, 58, 59, 60)
#define PTXKIT_ACC_112(FIRST, NEXT) PTXKIT_ACC_104(FIRST, NEXT) NEXT(61, 62, 63, 64)
#define PTXKIT_ACC_120(FIRST, NEXT) PTXKIT_ACC_112(FIRST, NEXT) NEXT(65, 66, 67, 68)
#define PTXKIT_ACC_128(FIRST, NEXT) PTXKIT_ACC_120(FIRST, NEXT) NEXT(69, 70, 71, 72)
#define PTXKIT_ACC_136(FIRST, NEXT) PTXKIT_ACC_128(FIRST, NEXT) NEXT(73, 74, 75, 76)
#define PTXKIT_ACC_144(FIRST, NEXT) PTXKIT_ACC_136(FIRST, NEXT) NEXT(77, 78, 79, 80)
#define PTXKIT_ACC_152(FIRST, NEXT) PTXKIT_ACC_144(FIRST, NEXT) NEXT(81, 82, 83, 84)
#define PTXKIT_ACC_160(FIRST, NEXT) PTXKIT_ACC_152(FIRST, NEXT) NEXT(85, 86, 87, 88)
#define PTXKIT_ACC_168(FIRST, NEXT) PTXKIT_ACC_160(FIRST, NEXT) NEXT(89, 90, 91, 92)
#define PTXKIT_ACC_176(FIRST, NEXT) PTXKIT_ACC_168(FIRST, NEXT) NEXT(93, 94, 95, 96)
#define PTXKIT_ACC_184(FIRST, NEXT) PTXKIT_ACC_176(FIRST, NEXT) NEXT(97, 98, 99, 100)
#define PTXKIT_ACC_192(FIRST, NEXT) PTXKIT_ACC_184(FIRST, NEXT) NEXT(101, 102, 103, 104)
#define PTXKIT_ACC_200(FIRST, NEXT) PTXKIT_ACC_192(FIRST, NEXT) NEXT(105, 106, 107, 108)
#define PTXKIT_ACC_208(FIRST, NEXT) PTXKIT_ACC_200(FIRST, NEXT) NEXT(109, 110, 111, 112)
#define PTXKIT_ACC_216(FIRST, NEXT) PTXKIT_ACC_208(FIRST, NEXT) NEXT(113, 114, 115, 116)
#define PTXKIT_ACC_224(FIRST, NEXT) PTXKIT_ACC_216(FIRST, NEXT) NEXT(117, 118, 119, 120)
#define PTXKIT_ACC_232(FIRST, NEXT) PTXKIT_ACC_224(FIRST, NEXT) NEXT(121, 122, 123, 124)
#define PTXKIT_ACC_240(FIRST, NEXT) PTXKIT_ACC_232(FIRST, NEXT) NEXT(125, 126, 127, 128)
#define PTXKIT_ACC_248(FIRST, NEXT) PTXKIT_ACC_240(FIRST, NEXT) NEXT(129, 130, 131, 132)
#define PTXKIT_ACC_256(FIRST, NEXT) PTXKIT_ACC_248(FIRST, NEXT) NEXT(133, 134, 135, 136)
// clang-format on
