// Makes the inputs, and their product in f64 on the ordinary arithmetic units.

#include "formats.cuh"

namespace ptxkit::gemm::harness {

// SplitMix64's finaliser.
__device__ unsigned long long scramble(unsigned long long x) {
  x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9ull;
  x = (x ^ x >> 27) * 0x94D049BB133111EBull;
  return x ^ x >> 31;
}

// Box and Muller's transform.
__device__ float normal(unsigned long long random) {
  const float radius = sqrtf(-2 * logf(((random >> 40) + 1) * 0x1p-24f));
  return radius * cospif((random & 0xFFFFFF) * 0x1p-23f);
}

// A value depends on its address, so matrices that overlap agree on it.
extern "C" __global__ void fill(View view, Pattern pattern, float scale, unsigned long long seed) {
  forEachElement(view, [&](long long, Place place) {
    const auto random = scramble(scramble(seed) + offsetOf(view, place) * 0x9E3779B97F4A7C15ull);
    float value = scale;
    if (pattern == Pattern::Normal) value *= normal(random);
    if (pattern == Pattern::Signs && random >> 63) value = -value;
    if (pattern == Pattern::Scales) value *= exp2f((random >> 40) * -0x1p-21f);
    if (pattern == Pattern::ExactScales) value *= powerOfTwo(int(random % 5) - 2);
    storeBits(view, place,
              pattern == Pattern::Poison ? poisonOf(view.format) : encode(value, view.format));
  });
}

constexpr int kDepth = 16;
constexpr int kThreadsAcross = 16;
constexpr int kThreads = kThreadsAcross * kThreadsAcross;
constexpr int kPerThread = kReferenceTile / kThreadsAcross;

// kDepth columns of kReferenceTile rows of A or B.
struct Panel {
  double values[kDepth][kReferenceTile + 1];
  float squares[kDepth][kReferenceTile + 1];

  __device__ void read(const Factor& factor, Place corner) {
    const View& view = factor.values;
    for (int i = threadIdx.x; i < kDepth * kReferenceTile; i += kThreads) {
      const Place place{corner.matrix, corner.row + i / kDepth, corner.column + i % kDepth};
      const bool inside = place.row < view.rows && place.column < view.columns;
      double value = inside ? load(view, place) : 0;
      if (inside && factor.scales.data != nullptr) {
        value *= load(factor.scales, {0, int(place.row) / int(factor.rowsPerScale),
                                      int(place.column) / int(factor.columnsPerScale)});
      }
      values[i % kDepth][i / kDepth] = value;
      squares[i % kDepth][i / kDepth] = value * value;
    }
  }
};

// `product` is a packed [batch, m, n].
extern "C" __global__ void __launch_bounds__(kThreads, 2)
    reference(Factor factorA, Factor factorB, ReferenceValue* product) {
  const View &a = factorA.values, &b = factorB.values;
  __shared__ Panel panelA, panelB;
  const long long tilesDown = (a.rows + kReferenceTile - 1) / kReferenceTile;
  const long long tilesAcross = (b.rows + kReferenceTile - 1) / kReferenceTile;
  const long long matrix = blockIdx.x / tilesAcross / tilesDown;
  const long long top = blockIdx.x / tilesAcross % tilesDown * kReferenceTile;
  const long long left = blockIdx.x % tilesAcross * kReferenceTile;
  const int y = threadIdx.x / kThreadsAcross, x = threadIdx.x % kThreadsAcross;

  double values[kPerThread * kPerThread] = {};
  float squares[kPerThread * kPerThread] = {};
  for (long long start = 0; start < a.columns; start += kDepth) {
    panelA.read(factorA, {matrix, top, start});
    panelB.read(factorB, {matrix, left, start});
    __syncthreads();
#pragma unroll 4
    for (int depth = 0; depth < kDepth; ++depth) {
#pragma unroll
      for (int i = 0; i < kPerThread * kPerThread; ++i) {
        const int row = y + i / kPerThread * kThreadsAcross;
        const int column = x + i % kPerThread * kThreadsAcross;
        values[i] += panelA.values[depth][row] * panelB.values[depth][column];
        squares[i] += panelA.squares[depth][row] * panelB.squares[depth][column];
      }
    }
    __syncthreads();
  }

#pragma unroll
  for (int i = 0; i < kPerThread * kPerThread; ++i) {
    const long long row = top + y + i / kPerThread * kThreadsAcross;
    const long long column = left + x + i % kPerThread * kThreadsAcross;
    if (row >= a.rows || column >= b.rows) continue;
    product[(matrix * a.rows + row) * b.rows + column] = {static_cast<float>(values[i]),
                                                          sqrtf(squares[i])};
  }
}

}  // namespace ptxkit::gemm::harness
