// From accumulators to the values of D, for every CUDA C++ kernel.
#pragma once

#include "gemm/kernels/epilogue/activation.cuh"
#include "gemm/kernels/epilogue/output.cuh"

namespace ptxkit {

template <class Config>
PTXKIT_DEVICE float productScale(const Params& params) {
  return Config::kScaled ? params.alpha * *params.scaleA * *params.scaleB : params.alpha;
}

/// With row scales. A row or column out of range stands for the last one.
template <class Config>
PTXKIT_DEVICE float rowScale(const Params& params, int row) {
  return params.scaleA[min(row, rowsOf<Config>(params) - 1)];
}

/// B has a `part` of kColumns rows for each group, or for each half of one with SwiGLU.
template <class Config>
PTXKIT_DEVICE float columnScale(const Params& params, int part, int column) {
  return params.scaleB[i64{part} * Config::kColumns + min(column, Config::kColumns - 1)];
}

template <class Config>
PTXKIT_DEVICE bool readsAddend(const Params& params) {
  return Config::kAddend && params.beta != 0;
}

template <int kWidth>
PTXKIT_DEVICE void addTo(Vector<kWidth>& vector, const Vector<kWidth>& other, float factor = 1) {
#pragma unroll
  for (int i = 0; i < kWidth; ++i) vector.values[i] += factor * other.values[i];
}

/// In order. C belongs to the bias's step, and the residual to the activation's.
enum class EpilogueStep { Bias, Activation, Custom };

/// Applies the steps from kFirst on to scaled accumulators. `up` counts only for SwiGLU.
template <class Config, EpilogueStep kFirst, int kWidth>
PTXKIT_DEVICE Vector<kWidth> applyEpilogue(const Params& params, Position at, Vector<kWidth> x,
                                           Vector<kWidth> up) {
  if constexpr (kFirst <= EpilogueStep::Bias && Config::kBias) {
    addTo(x, loadVector<Config, kWidth>(params.bias, 0, at.column));
    if constexpr (Config::kSwiGlu) {
      addTo(up, loadVector<Config, kWidth>(params.bias, Config::kColumns, at.column));
    }
  }
  if constexpr (kFirst <= EpilogueStep::Bias && Config::kAddend) {
    if (readsAddend<Config>(params)) {
      addTo(x, loadVector<Config, kWidth>(params.c, rowStart<Config>(params, at), at.column),
            params.beta);
    }
  }
  if constexpr (kFirst <= EpilogueStep::Activation) {
#pragma unroll
    for (int i = 0; i < kWidth; ++i) x.values[i] = activate<Config>(x.values[i], up.values[i]);
    if constexpr (Config::kResidual) {
      addTo(x,
            loadVector<Config, kWidth>(params.residual, rowStart<Config>(params, at), at.column));
    }
  }
  if constexpr (Config::kCustomEpilogue) {
#pragma unroll
    for (int i = 0; i < kWidth; ++i) {
      if (isOutside<Config>(params, {at.batch, at.row, at.column + i})) continue;
      x.values[i] =
          Config::ptxkitCustomEpilogue(x.values[i], at.row, at.column + i, params.epilogueData);
    }
  }
  return x;
}

/// The unscaled product for adjacent elements of D; with SwiGLU, the gate's and then the up's.
template <class Config, int kWidth = 4>
struct ProductVector {
  Vector<kWidth> halves[Config::kHalves];
};

/// Ones, unless the problem has row scales.
template <class Config, int kWidth>
PTXKIT_DEVICE ProductVector<Config, kWidth> rowScalesAt(const Params& params, Position at) {
  ProductVector<Config, kWidth> scales;
#pragma unroll
  for (int i = 0; i < Config::kHalves * kWidth; ++i) {
    scales.halves[i / kWidth].values[i % kWidth] =
        Config::kRowScaled ? rowScale<Config>(params, at.row) *
                                 columnScale<Config>(params, i / kWidth, at.column + i % kWidth)
                           : 1;
  }
  return scales;
}

template <class Config, int kWidth>
PTXKIT_DEVICE ProductVector<Config, kWidth> operator*(ProductVector<Config, kWidth> product,
                                                      const ProductVector<Config, kWidth>& scales) {
#pragma unroll
  for (int i = 0; i < Config::kHalves * kWidth; ++i) {
    product.halves[i / kWidth].values[i % kWidth] *= scales.halves[i / kWidth].values[i % kWidth];
  }
  return product;
}

/// The whole epilogue but the store.
template <class Config, int kWidth>
PTXKIT_DEVICE Vector<kWidth> finishProduct(const Params& params, float scale, Position at,
                                           ProductVector<Config, kWidth> product) {
#pragma unroll
  for (Vector<kWidth>& half : product.halves) {
#pragma unroll
    for (float& value : half.values) value *= scale;
  }
  return applyEpilogue<Config, EpilogueStep::Bias>(params, at, product.halves[0],
                                                   product.halves[Config::kHalves - 1]);
}

template <class Config, int kWidth>
PTXKIT_DEVICE void storeWithEpilogue(const Params& params, float scale, Position at,
                                     ProductVector<Config, kWidth> product) {
  storeVector<Config>(params, at, finishProduct(params, scale, at, product));
}

}  // namespace ptxkit
