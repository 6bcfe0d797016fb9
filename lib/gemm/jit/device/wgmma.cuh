// One warpgroup's matrix instruction: 64 rows of X by kTileY rows of Y, over 32 bytes of k.
// PTXKIT_TILE_Y, PTXKIT_MMA_TYPES and PTXKIT_MMA_LAYOUTS spell it, as asm takes only literals.
#pragma once

#include "basics.cuh"

namespace ptxkit {

// The asm operand numbers of the sums, four for every eight columns. 0 to 2 are taken.
// clang-format off
#define SUMS_8(FIRST, NEXT) FIRST(3, 4, 5, 6)
#define SUMS_16(FIRST, NEXT) SUMS_8(FIRST, NEXT) NEXT(7, 8, 9, 10)
#define SUMS_24(FIRST, NEXT) SUMS_16(FIRST, NEXT) NEXT(11, 12, 13, 14)
#define SUMS_32(FIRST, NEXT) SUMS_24(FIRST, NEXT) NEXT(15, 16, 17, 18)
#define SUMS_40(FIRST, NEXT) SUMS_32(FIRST, NEXT) NEXT(19, 20, 21, 22)
#define SUMS_48(FIRST, NEXT) SUMS_40(FIRST, NEXT) NEXT(23, 24, 25, 26)
#define SUMS_56(FIRST, NEXT) SUMS_48(FIRST, NEXT) NEXT(27, 28, 29, 30)
#define SUMS_64(FIRST, NEXT) SUMS_56(FIRST, NEXT) NEXT(31, 32, 33, 34)
#define SUMS_72(FIRST, NEXT) SUMS_64(FIRST, NEXT) NEXT(35, 36, 37, 38)
#define SUMS_80(FIRST, NEXT) SUMS_72(FIRST, NEXT) NEXT(39, 40, 41, 42)
#define SUMS_88(FIRST, NEXT) SUMS_80(FIRST, NEXT) NEXT(43, 44, 45, 46)
#define SUMS_96(FIRST, NEXT) SUMS_88(FIRST, NEXT) NEXT(47, 48, 49, 50)
#define SUMS_104(FIRST, NEXT) SUMS_96(FIRST, NEXT) NEXT(51, 52, 53, 54)
#define SUMS_112(FIRST, NEXT) SUMS_104(FIRST, NEXT) NEXT(55, 56, 57, 58)
#define SUMS_120(FIRST, NEXT) SUMS_112(FIRST, NEXT) NEXT(59, 60, 61, 62)
#define SUMS_128(FIRST, NEXT) SUMS_120(FIRST, NEXT) NEXT(63, 64, 65, 66)
#define SUMS_136(FIRST, NEXT) SUMS_128(FIRST, NEXT) NEXT(67, 68, 69, 70)
#define SUMS_144(FIRST, NEXT) SUMS_136(FIRST, NEXT) NEXT(71, 72, 73, 74)
#define SUMS_152(FIRST, NEXT) SUMS_144(FIRST, NEXT) NEXT(75, 76, 77, 78)
#define SUMS_160(FIRST, NEXT) SUMS_152(FIRST, NEXT) NEXT(79, 80, 81, 82)
#define SUMS_168(FIRST, NEXT) SUMS_160(FIRST, NEXT) NEXT(83, 84, 85, 86)
#define SUMS_176(FIRST, NEXT) SUMS_168(FIRST, NEXT) NEXT(87, 88, 89, 90)
#define SUMS_184(FIRST, NEXT) SUMS_176(FIRST, NEXT) NEXT(91, 92, 93, 94)
#define SUMS_192(FIRST, NEXT) SUMS_184(FIRST, NEXT) NEXT(95, 96, 97, 98)
#define SUMS_200(FIRST, NEXT) SUMS_192(FIRST, NEXT) NEXT(99, 100, 101, 102)
#define SUMS_208(FIRST, NEXT) SUMS_200(FIRST, NEXT) NEXT(103, 104, 105, 106)
#define SUMS_216(FIRST, NEXT) SUMS_208(FIRST, NEXT) NEXT(107, 108, 109, 110)
#define SUMS_224(FIRST, NEXT) SUMS_216(FIRST, NEXT) NEXT(111, 112, 113, 114)
#define SUMS_232(FIRST, NEXT) SUMS_224(FIRST, NEXT) NEXT(115, 116, 117, 118)
#define SUMS_240(FIRST, NEXT) SUMS_232(FIRST, NEXT) NEXT(119, 120, 121, 122)
#define SUMS_248(FIRST, NEXT) SUMS_240(FIRST, NEXT) NEXT(123, 124, 125, 126)
#define SUMS_256(FIRST, NEXT) SUMS_248(FIRST, NEXT) NEXT(127, 128, 129, 130)
// clang-format on
#define PASTE(a, b) a##b
#define SUMS(columns, FIRST, NEXT) PASTE(SUMS_, columns)(FIRST, NEXT)
#define QUOTE_NOW(text) #text
#define QUOTE(text) QUOTE_NOW(text)
#define FIRST_NAMES(a, b, c, d) "%" #a ", %" #b ", %" #c ", %" #d
#define NEXT_NAMES(a, b, c, d) ", " FIRST_NAMES(a, b, c, d)
#define BIND(a, b, c, d) \
  , "+f"(sums[a - 3]), "+f"(sums[b - 3]), "+f"(sums[c - 3]), "+f"(sums[d - 3])

using Sums = float[kTileY / 2];

/// Starts sums = X * Y^T + (accumulate ? sums : 0).
INLINE void multiply(Sums& sums, u64 x, u64 y, u32 accumulate) {
  // The inputs are listed as outputs so that their numbers do not depend on the tile.
  // clang-format off
  asm volatile("{ .reg .pred keep; setp.ne.u32 keep, %2, 0;\n"
               "wgmma.mma_async.sync.aligned.m64n" QUOTE(PTXKIT_TILE_Y) PTXKIT_MMA_TYPES
               " {" SUMS(PTXKIT_TILE_Y, FIRST_NAMES, NEXT_NAMES) "}, %0, %1, keep, 1, 1"
               PTXKIT_MMA_LAYOUTS "; }"
               : "+l"(x), "+l"(y), "+r"(accumulate) SUMS(PTXKIT_TILE_Y, BIND, BIND));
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
INLINE u64 describe(u32 base, u32 offset) {
  constexpr u64 kLayout = u64{1} << 62 | u64{1024 / 16} << 32;
  return kLayout | ((base & 0x3FFFF) / 16 + (offset / 16 | 8192 / 16 << 16));
}

}  // namespace ptxkit
