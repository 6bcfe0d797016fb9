// Holds D against the reference. Each step of the epilogue carries an error bound along with its
// value, so one rule serves every type and epilogue.

#include "custom_epilogue.cuh"
#include "formats.cuh"

namespace ptxkit::gemm::harness {

enum Activation { kNone, kRelu, kGelu, kSilu, kSwiGlu };

// A few roundings of f32 arithmetic, in any order.
constexpr double kArithmeticError = 0x1p-21;
// tanh.approx is off by up to 2^-11, and so is a sigmoid that is built on it.
constexpr double kSigmoidError = 0x1p-11;
// Allowance for a custom epilogue that was compiled with other contractions or approximations.
constexpr double kCustomError = 0x1p-16;

struct Bounded {
  double value, error;
};

__device__ int groupOf(const Expectation& e, Place place) {
  return e.groupOfRow == nullptr ? 0 : e.groupOfRow[place.row];
}

__device__ Bounded beforeActivation(const Expectation& e, Place place) {
  const long long columns = e.activation == kSwiGlu ? 2 * e.d.columns : e.d.columns;
  const ReferenceValue sum =
      e.reference[(place.matrix * e.d.rows + place.row) * columns + place.column];
  double scale = e.alpha;
  if (e.scaleA != nullptr) scale *= static_cast<double>(*e.scaleA) * *e.scaleB;
  const double product = scale * sum.value;
  const double addend = static_cast<double>(e.beta) * load(e.c, place);
  const double bias = load(e.bias, {0, groupOf(e, place), place.column});
  const double summing = fabs(scale) * e.accumulationError * (sum.norm + fabs(sum.value));
  const double rounding =
      (e.earlyRounding + kArithmeticError) * (fabs(product) + fabs(addend) + fabs(bias)) +
      e.smallestStep;
  return {product + addend + bias, summing + rounding};
}

__device__ Bounded activate(int activation, Bounded x) {
  if (activation == kNone) return x;
  if (activation == kRelu) return {fmax(x.value, 0.0), x.value < -x.error ? 0 : x.error};
  const double cube = x.value * x.value * x.value;
  const double gate = activation == kGelu
                          ? 0.5 * (1 + tanh(0.7978845608028654 * (x.value + 0.044715 * cube)))
                          : 1 / (1 + exp(-x.value));
  // Neither GELU nor SiLU is ever steeper than this.
  constexpr double kSteepest = 1.13;
  return {x.value * gate, kSteepest * x.error + kSigmoidError * fabs(x.value)};
}

__device__ Bounded applyCustom(const Expectation& e, Place place, Bounded x) {
  const auto at = [&](double value) -> double {
    return epilogue(static_cast<float>(value), place.row, place.column, e.epilogueData);
  };
  const double middle = at(x.value);
  const double reach = x.error + kArithmeticError * fabs(x.value);
  const double moved = fmax(fabs(at(x.value - reach) - middle), fabs(at(x.value + reach) - middle));
  return {middle, moved + kCustomError * (fabs(middle) + fabs(x.value))};
}

__device__ Bounded expect(const Expectation& e, Place place) {
  if (groupOf(e, place) < 0) return {decode(poisonOf(e.d.format), e.d.format), 0};
  Bounded x = activate(e.activation, beforeActivation(e, place));
  if (e.activation == kSwiGlu) {
    const Bounded up = beforeActivation(e, {place.matrix, place.row, place.column + e.d.columns});
    x = {x.value * up.value, x.error * (fabs(up.value) + up.error) + fabs(x.value) * up.error};
  }
  if (e.residual.data != nullptr) {
    // A kernel may round the tile before it adds the residual.
    x = {x.value + load(e.residual, place), x.error + e.finalRounding * fabs(x.value)};
  }
  if (e.customEpilogue) x = applyCustom(e, place, x);
  return {x.value, x.error + e.finalRounding * (fabs(x.value) + x.error) + e.smallestStep};
}

// The error as a fraction of what is allowed: over 1, or NaN, if the element is wrong.
__device__ double errorOf(const Expectation& e, Place place) {
  const Bounded expected = expect(e, place);
  const unsigned bits = loadBits(e.d, place);
  if (groupOf(e, place) < 0) return bits == poisonOf(e.d.format) ? 0 : 2;
  const double actual = decode(bits, e.d.format);
  if (isfinite(actual) && isfinite(expected.value)) {
    return fabs(actual - expected.value) / expected.error;
  }
  // A result may rightly overflow, and a custom epilogue may give what it likes.
  const double largest = e.d.format == Format::F16 ? 65504 : 0x1.FEp127;
  const bool overflowed = isinf(actual) && signbit(actual) == signbit(expected.value) &&
                          !(fabs(expected.value) + expected.error < largest);
  const bool bothNan = isnan(actual) && isnan(expected.value) && bits != poisonOf(e.d.format);
  return overflowed || bothNan ? 0 : 2;
}

extern "C" __global__ void check(Expectation e, Findings* all) {
  Findings mine;
  forEachElement(e.d, [&](long long index, Place place) {
    const double error = errorOf(e, place);
    if (error <= 1) {
      ++mine.right;
      mine.worstError = fmaxf(mine.worstError, error);
      return;
    }
    if (mine.wrong++ == 0) mine.firstWrong = index;
    mine.unwritten += loadBits(e.d, place) == poisonOf(e.d.format);
    mine.firstRow = min(mine.firstRow, static_cast<int>(place.row));
    mine.lastRow = max(mine.lastRow, static_cast<int>(place.row));
    mine.firstColumn = min(mine.firstColumn, static_cast<int>(place.column));
    mine.lastColumn = max(mine.lastColumn, static_cast<int>(place.column));
  });
  atomicAdd(&all->right, mine.right);
  // Floats that are not negative order as their bits do.
  atomicMax(reinterpret_cast<int*>(&all->worstError), __float_as_int(mine.worstError));
  if (mine.wrong == 0) return;
  atomicAdd(&all->wrong, mine.wrong);
  atomicAdd(&all->unwritten, mine.unwritten);
  atomicMin(&all->firstWrong, mine.firstWrong);
  atomicMin(&all->firstRow, mine.firstRow);
  atomicMax(&all->lastRow, mine.lastRow);
  atomicMin(&all->firstColumn, mine.firstColumn);
  atomicMax(&all->lastColumn, mine.lastColumn);
}

// One thread, after `check`.
extern "C" __global__ void explain(Expectation e, Findings* all) {
  if (all->wrong == 0) return;
  const Place place = placeOf(e.d, all->firstWrong);
  const Bounded expected = expect(e, place);
  all->actual = load(e.d, place);
  all->expected = expected.value;
  all->allowed = expected.error;
}

}  // namespace ptxkit::gemm::harness
