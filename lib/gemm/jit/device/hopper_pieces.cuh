// A tile of 16-bit elements passes through shared memory in pieces of 64 by 64, and between there
// and the registers in strips that are 16 wide along Y.
#pragma once

#include "hopper_tiles.cuh"

namespace ptxkit {

/// Maps of a matrix like D for whole pieces, and for the narrower one that ends a tile along Y.
struct PieceMaps {
  TensorMap whole, rest;

  INLINE void prefetch() const {
    if (kOutputY >= 64) prefetchTensorMap(whole);
    if (kOutputY % 64 != 0) prefetchTensorMap(rest);
  }
};

/// D's maps, then C's and the residual's if they come through the stages.
struct MatrixMaps {
  PieceMaps of[1 + (kLoadsMatrices ? kAddend + kResidual : 0)];

  INLINE const PieceMaps& d() const { return of[0]; }
  INLINE const PieceMaps& c() const { return of[kLoadsMatrices && kAddend]; }
  INLINE const PieceMaps& residual() const { return of[kLoadsMatrices ? kAddend + kResidual : 0]; }
};

constexpr int kPiecesPerSlab = ceilDiv(kOutputY, 64);
/// For each consumer.
constexpr int kPieces = kSlabs * kPiecesPerSlab;
constexpr int kStripsPerPiece = 4;

struct Piece {
  int slab, firstY, width;

  INLINE explicit Piece(int index)
      : slab(index / kPiecesPerSlab),
        firstY(index % kPiecesPerSlab * 64),
        width(smaller(64, kOutputY - firstY)) {}

  INLINE Position position(const Tile& tile, int consumer) const {
    return tile.position((consumer * kSlabs + slab) * 64, firstY);
  }
  INLINE const TensorMap& map(const PieceMaps& maps) const {
    return width == 64 ? maps.whole : maps.rest;
  }
  INLINE int rows() const { return kSwapped ? width : 64; }
  INLINE int columns() const { return kSwapped ? 64 : width; }

  /// A piece lies as rows of D, swizzled if their length is a power of two.
  INLINE u32 offsetOf(u32 row, u32 column) const {
    const u32 length = columns(), offset = (row * length + column) * 2;
    return (length & (length - 1)) != 0 ? offset : offset ^ (offset / 128 % (length / 8) * 16);
  }

  /// How many pairs each thread has in a strip: 4, or fewer at the end of a tile.
  INLINE int pairsIn(int strip) const { return smaller(4, larger(0, width / 4 - strip * 4)); }
  INLINE int firstPairOf(int strip) const { return firstY / 4 + strip * 4; }

  /// The row of an 8x8 matrix that this lane names to ldmatrix and stmatrix.
  INLINE u32 laneOffset(int strip) const {
    const int lane = threadIdx.x % 32;
    const int x = threadIdx.x / 32 % 4 * 16 + lane / 8 % 2 * 8, y = strip * 16 + lane / 16 * 8;
    return kSwapped ? offsetOf(y + lane % 8, x) : offsetOf(x + lane % 8, y);
  }
};

}  // namespace ptxkit
