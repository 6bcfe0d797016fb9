// One warpgroup's matrix instructions: 64 rows of X by kTileY rows of Y, over a block of k.
// PTXKIT_TILE_Y, PTXKIT_MMA_TYPES and PTXKIT_MMA_LAYOUTS spell it, as asm takes only literals.
#pragma once

#include "basics.cuh"

namespace ptxkit {

// The asm operand numbers of the sums, four for every eight columns. 0 to 8 are taken.
// clang-format off
#define SUMS_8(FIRST, NEXT) FIRST(9, 10, 11, 12)
#define SUMS_16(FIRST, NEXT) SUMS_8(FIRST, NEXT) NEXT(13, 14, 15, 16)
#define SUMS_24(FIRST, NEXT) SUMS_16(FIRST, NEXT) NEXT(17, 18, 19, 20)
#define SUMS_32(FIRST, NEXT) SUMS_24(FIRST, NEXT) NEXT(21, 22, 23, 24)
#define SUMS_40(FIRST, NEXT) SUMS_32(FIRST, NEXT) NEXT(25, 26, 27, 28)
#define SUMS_48(FIRST, NEXT) SUMS_40(FIRST, NEXT) NEXT(29, 30, 31, 32)
#define SUMS_56(FIRST, NEXT) SUMS_48(FIRST, NEXT) NEXT(33, 34, 35, 36)
#define SUMS_64(FIRST, NEXT) SUMS_56(FIRST, NEXT) NEXT(37, 38, 39, 40)
#define SUMS_72(FIRST, NEXT) SUMS_64(FIRST, NEXT) NEXT(41, 42, 43, 44)
#define SUMS_80(FIRST, NEXT) SUMS_72(FIRST, NEXT) NEXT(45, 46, 47, 48)
#define SUMS_88(FIRST, NEXT) SUMS_80(FIRST, NEXT) NEXT(49, 50, 51, 52)
#define SUMS_96(FIRST, NEXT) SUMS_88(FIRST, NEXT) NEXT(53, 54, 55, 56)
#define SUMS_104(FIRST, NEXT) SUMS_96(FIRST, NEXT) NEXT(57, 58, 59, 60)
#define SUMS_112(FIRST, NEXT) SUMS_104(FIRST, NEXT) NEXT(61, 62, 63, 64)
#define SUMS_120(FIRST, NEXT) SUMS_112(FIRST, NEXT) NEXT(65, 66, 67, 68)
#define SUMS_128(FIRST, NEXT) SUMS_120(FIRST, NEXT) NEXT(69, 70, 71, 72)
#define SUMS_136(FIRST, NEXT) SUMS_128(FIRST, NEXT) NEXT(73, 74, 75, 76)
#define SUMS_144(FIRST, NEXT) SUMS_136(FIRST, NEXT) NEXT(77, 78, 79, 80)
#define SUMS_152(FIRST, NEXT) SUMS_144(FIRST, NEXT) NEXT(81, 82, 83, 84)
#define SUMS_160(FIRST, NEXT) SUMS_152(FIRST, NEXT) NEXT(85, 86, 87, 88)
#define SUMS_168(FIRST, NEXT) SUMS_160(FIRST, NEXT) NEXT(89, 90, 91, 92)
#define SUMS_176(FIRST, NEXT) SUMS_168(FIRST, NEXT) NEXT(93, 94, 95, 96)
#define SUMS_184(FIRST, NEXT) SUMS_176(FIRST, NEXT) NEXT(97, 98, 99, 100)
#define SUMS_192(FIRST, NEXT) SUMS_184(FIRST, NEXT) NEXT(101, 102, 103, 104)
#define SUMS_200(FIRST, NEXT) SUMS_192(FIRST, NEXT) NEXT(105, 106, 107, 108)
#define SUMS_208(FIRST, NEXT) SUMS_200(FIRST, NEXT) NEXT(109, 110, 111, 112)
#define SUMS_216(FIRST, NEXT) SUMS_208(FIRST, NEXT) NEXT(113, 114, 115, 116)
#define SUMS_224(FIRST, NEXT) SUMS_216(FIRST, NEXT) NEXT(117, 118, 119, 120)
#define SUMS_232(FIRST, NEXT) SUMS_224(FIRST, NEXT) NEXT(121, 122, 123, 124)
#define SUMS_240(FIRST, NEXT) SUMS_232(FIRST, NEXT) NEXT(125, 126, 127, 128)
#define SUMS_248(FIRST, NEXT) SUMS_240(FIRST, NEXT) NEXT(129, 130, 131, 132)
#define SUMS_256(FIRST, NEXT) SUMS_248(FIRST, NEXT) NEXT(133, 134, 135, 136)
// clang-format on
#define PASTE(a, b) a##b
#define SUMS(columns, FIRST, NEXT) PASTE(SUMS_, columns)(FIRST, NEXT)
#define QUOTE_NOW(text) #text
#define QUOTE(text) QUOTE_NOW(text)
#define FIRST_NAMES(a, b, c, d) "%" #a ", %" #b ", %" #c ", %" #d
#define NEXT_NAMES(a, b, c, d) ", " FIRST_NAMES(a, b, c, d)
#define BIND(a, b, c, d) \
  , "+f"(sums[a - 9]), "+f"(sums[b - 9]), "+f"(sums[c - 9]), "+f"(sums[d - 9])

// clang-format off
#define SLICE(x, y, keep)                                                   \
  "wgmma.mma_async.sync.aligned.m64n" QUOTE(PTXKIT_TILE_Y) PTXKIT_MMA_TYPES \
  " {" SUMS(PTXKIT_TILE_Y, FIRST_NAMES, NEXT_NAMES) "}, "                   \
  x ", " y ", " keep ", 1, 1" PTXKIT_MMA_LAYOUTS ";\n"
// clang-format on

using Sums = float[kTileY / 2];

/// An operand's descriptors for a block of k, of which one instruction takes 32 bytes.
struct Slices {
  u64 of[4];
};

/// Starts sums = X * Y^T + (accumulate ? sums : 0). It is one statement because NVRTC's time grows
/// steeply with the number that name every sum.
INLINE void multiply(Sums& sums, Slices x, Slices y, u32 accumulate) {
  // The inputs are listed as outputs so that their numbers do not depend on the tile.
  // clang-format off
  asm volatile("{ .reg .pred keep; setp.ne.u32 keep, %8, 0;\n"
               SLICE("%0", "%4", "keep") SLICE("%1", "%5", "1")
               SLICE("%2", "%6", "1") SLICE("%3", "%7", "1") "}"
               : "+l"(x.of[0]), "+l"(x.of[1]), "+l"(x.of[2]), "+l"(x.of[3]),
                 "+l"(y.of[0]), "+l"(y.of[1]), "+l"(y.of[2]), "+l"(y.of[3]),
                 "+r"(accumulate) SUMS(PTXKIT_TILE_Y, BIND, BIND));
  // clang-format on
}

INLINE void beginMultiplies() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
INLINE void commitMultiplies() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

template <int kPending>
INLINE void waitForMultiplies() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(kPending) : "memory");
}

/// Stops the compiler from moving a use of the sums across this point, such as above a wait.
INLINE void pin(Sums& sums) {
#pragma unroll
  for (float& sum : sums) asm volatile("" : "+f"(sum)::"memory");
}

/// Describes an operand under the 128-byte swizzle, `offset` bytes after `base`. Groups of eight
/// rows are 1024 bytes apart, and in a transposed operand groups of 64 columns are 8192 apart.
INLINE Slices describe(u32 base, u32 offset, bool transposed) {
  constexpr u64 kLayout = u64{1} << 62 | u64{1024 / 16} << 32;
  const u32 sliceBytes = transposed ? 16 * 128 : 32;
  Slices slices;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    slices.of[i] =
        kLayout | ((base & 0x3FFFF) / 16 + ((offset + i * sliceBytes) / 16 | 8192 / 16 << 16));
  }
  return slices;
}

}  // namespace ptxkit
