// Reading and writing vectors of adjacent elements in matrices of D's type and shape.
#pragma once

#include "gemm/kernels/ptx/math.cuh"

namespace ptxkit {

template <int kWidth>
struct Vector {
  float values[kWidth];
};

template <DataType kType>
struct Element {
  u16 bits;
  PTXKIT_DEVICE void set(float value) { bits = ptx::narrow<kType>(value); }
  PTXKIT_DEVICE float get() const { return ptx::widen<kType>(bits); }
};

template <>
struct Element<DataType::F32> {
  float number;
  PTXKIT_DEVICE void set(float value) { number = value; }
  PTXKIT_DEVICE float get() const { return number; }
};

/// A Vector as it lies in memory. No access is wider than 16 bytes.
template <DataType kType, int kWidth>
struct alignas(smaller(kWidth * sizeof(Element<kType>), 16)) StoredVector {
  Element<kType> elements[kWidth];
};

template <DataType kType, int kWidth>
PTXKIT_DEVICE Vector<kWidth> widen(const StoredVector<kType, kWidth>& stored) {
  Vector<kWidth> vector;
#pragma unroll
  for (int i = 0; i < kWidth; ++i) vector.values[i] = stored.elements[i].get();
  return vector;
}

/// A pair of adjacent elements takes this many 32-bit words.
template <DataType kType>
constexpr int kWordsPerPair = sizeof(Element<kType>) / 2;

template <DataType kType>
PTXKIT_DEVICE void packPair(Vector<2> pair, u32* words, int index) {
  if constexpr (kType == DataType::F32) {
    words[2 * index] = __float_as_uint(pair.values[0]);
    words[2 * index + 1] = __float_as_uint(pair.values[1]);
  } else {
    words[index] = ptx::packPair<kType>(pair.values[0], pair.values[1]);
  }
}

template <DataType kType>
PTXKIT_DEVICE Vector<2> unpackPair(const u32* words, int index) {
  if constexpr (kType == DataType::F32) {
    return {{__uint_as_float(words[2 * index]), __uint_as_float(words[2 * index + 1])}};
  } else if constexpr (kType == DataType::Bf16) {
    return {{__uint_as_float(words[index] << 16), __uint_as_float(words[index] & 0xffff0000)}};
  } else {
    return {{ptx::widen<kType>(words[index]), ptx::widen<kType>(words[index] >> 16)}};
  }
}

/// Whether a vector that starts at a multiple of its width is aligned and wholly in or out of
/// range.
template <class Config, int kWidth>
constexpr bool kWholeVectors = Config::kColumns % kWidth == 0 && Config::kLdd % kWidth == 0 &&
                               Config::kStrideD % kWidth == 0 &&
                               Config::kAlignment >= kWidth * sizeof(Element<Config::kOutput>);

template <class Config>
PTXKIT_DEVICE bool isOutside(const Params& params, Position at) {
  return at.row >= rowsOf<Config>(params) || at.column >= Config::kColumns;
}

/// A row out of range stands for the last one.
template <class Config>
PTXKIT_DEVICE i64 rowStart(const Params& params, Position at) {
  return at.batch * Config::kStrideD + min(at.row, rowsOf<Config>(params) - 1) * Config::kLdd;
}

/// Columns out of range read the last ones instead: with no branch, the loads can all be in flight.
template <class Config, int kWidth>
PTXKIT_DEVICE StoredVector<Config::kOutput, kWidth> fetchVector(const void* matrix, i64 start,
                                                                int column) {
  using Stored = StoredVector<Config::kOutput, kWidth>;
  const auto* row = static_cast<const Element<Config::kOutput>*>(matrix) + start;
  if constexpr (kWholeVectors<Config, kWidth>) {
    return *reinterpret_cast<const Stored*>(row + min(column, Config::kColumns - kWidth));
  } else {
    Stored stored;
#pragma unroll
    for (int i = 0; i < kWidth; ++i)
      stored.elements[i] = row[min(column + i, Config::kColumns - 1)];
    return stored;
  }
}

template <class Config, int kWidth>
PTXKIT_DEVICE Vector<kWidth> loadVector(const void* matrix, i64 start, int column) {
  return widen(fetchVector<Config, kWidth>(matrix, start, column));
}

/// Writes to D, and leaves out what is out of range.
template <class Config, int kWidth>
PTXKIT_DEVICE void storeVector(const Params& params, Position at, const Vector<kWidth>& vector) {
  using Stored = StoredVector<Config::kOutput, kWidth>;
  constexpr bool kWhole = kWholeVectors<Config, kWidth>;
  auto* const d = static_cast<Element<Config::kOutput>*>(params.d);
  if (isOutside<Config>(params, at)) return;
  auto* const first = d + rowStart<Config>(params, at) + at.column;
  Stored stored;
#pragma unroll
  for (int i = 0; i < kWidth; ++i) {
    stored.elements[i].set(vector.values[i]);
    if (!kWhole && at.column + i < Config::kColumns) first[i] = stored.elements[i];
  }
  if constexpr (kWhole) *reinterpret_cast<Stored*>(first) = stored;
}

}  // namespace ptxkit
