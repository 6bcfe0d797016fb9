#include "random_problem.h"

#include <algorithm>
#include <cstdlib>
#include <initializer_list>
#include <numeric>

#include "support/arithmetic.h"
#include "support/text.h"

namespace ptxkit::test {
namespace {

// Unlike <random>'s distributions, these give the same problems with every standard library.
class Dice {
 public:
  explicit Dice(std::mt19937& random) : random_(random) {}

  std::int64_t upTo(std::int64_t last) { return 1 + static_cast<std::int64_t>(random_() % last); }
  bool oneIn(int count) { return upTo(count) == 1; }
  template <class T>
  T among(std::initializer_list<T> choices) {
    return choices.begin()[random_() % choices.size()];
  }

  std::int64_t size(std::int64_t largest) {
    switch (upTo(8)) {
      case 1:
        return 1;
      case 2:
        return primeFrom(upTo(largest));
      case 3:
        return upTo(40);
      case 4:
        return 64 * upTo(largest / 64) + among({-1, 1});
      case 5:
        return upTo(largest);
      case 6:
        return 16 * upTo(largest / 16);
      default:
        return 64 * upTo(largest / 64);
    }
  }

  /// Packed, padded to suit the fast paths, or padded oddly.
  std::int64_t padded(std::int64_t length) {
    if (oneIn(2)) return length;
    return oneIn(3) ? length + upTo(9) : roundUp(length + upTo(40), 16);
  }

 private:
  static std::int64_t primeFrom(std::int64_t number) {
    for (std::int64_t divisor = 2; divisor * divisor <= number; ++divisor) {
      if (number % divisor == 0) return primeFrom(number + 1);
    }
    return number;
  }

  std::mt19937& random_;
};

void chooseEpilogue(Dice& dice, GemmProblem& problem) {
  const bool fp8 = problem.input() == DataType::F8E4M3 || problem.input() == DataType::F8E5M2;
  problem.scaled(fp8 ? !dice.oneIn(4) : dice.oneIn(8));
  problem.bias(dice.oneIn(3));
  problem.residual(dice.oneIn(4));
  problem.addend(problem.activation() != Activation::SwiGlu && dice.oneIn(4));
  if (dice.oneIn(6)) problem.customEpilogue(kCustomEpilogue);
  if (dice.oneIn(4)) problem.output(dice.among({DataType::F32, DataType::F16, DataType::Bf16}));
}

void chooseLayout(Dice& dice, GemmProblem& problem) {
  const bool transposedA = dice.oneIn(4), transposedB = dice.oneIn(4);
  const std::int64_t m = problem.m(), n = problem.n(), k = problem.k();
  const std::int64_t lda = dice.padded(transposedA ? m : k), ldb = dice.padded(transposedB ? n : k);
  const std::int64_t ldd = dice.padded(problem.activation() == Activation::SwiGlu ? n / 2 : n);
  problem.transposedA(transposedA).transposedB(transposedB).leadingDimensions(lda, ldb, ldd);
  problem.alignment(dice.among({1, 2, 4, 8, 16, 16, 16, 16, 16, 16, 256, 256}));
  if (!dice.oneIn(5)) return;
  const std::int64_t strideA = dice.oneIn(5) ? 0 : dice.padded(lda * (transposedA ? k : m));
  const std::int64_t strideB = dice.oneIn(3) ? 0 : dice.padded(ldb * (transposedB ? k : n));
  const std::int64_t strideD = dice.padded(ldd * m);
  problem.batch(1 + dice.upTo(4), strideA, strideB, strideD);
}

GemmProblem drawProblem(Dice& dice, std::int64_t m, int largest, DataType input) {
  const Activation activation =
      dice.among({Activation::None, Activation::None, Activation::Silu, Activation::SwiGlu});
  const std::int64_t n = dice.size(largest) * (activation == Activation::SwiGlu ? 2 : 1);
  const std::int64_t k = dice.size(dice.oneIn(6) ? 8 * largest : largest);
  GemmProblem problem = GemmProblem(m, n, k, input).activation(activation);
  chooseEpilogue(dice, problem);
  if (dice.oneIn(2)) chooseLayout(dice, problem);
  return problem.batch(1, 0, 0, 0);
}

DataType drawInput(Dice& dice, bool fp8) {
  if (dice.oneIn(5)) return fp8 ? DataType::F8E5M2 : DataType::F16;
  return fp8 ? DataType::F8E4M3 : DataType::Bf16;
}

}  // namespace

std::mt19937 problemGenerator() {
  const char* seed = std::getenv("PTXKIT_GEMM_SEED");
  return std::mt19937(seed != nullptr ? parseInteger(seed).value() : 1);
}

GemmProblem randomProblem(std::mt19937& random, int largest) {
  Dice dice(random);
  const Activation activation =
      dice.among({Activation::None, Activation::None, Activation::Relu, Activation::Gelu,
                  Activation::Silu, Activation::SwiGlu});
  const std::int64_t m = dice.size(largest);
  const std::int64_t n = dice.size(largest) * (activation == Activation::SwiGlu ? 2 : 1);
  const std::int64_t k = dice.size(dice.oneIn(6) ? 8 * largest : largest);
  const DataType input =
      dice.among({DataType::Bf16, DataType::Bf16, DataType::Bf16, DataType::F16, DataType::F16,
                  DataType::F8E4M3, DataType::F8E4M3, DataType::F8E5M2});
  GemmProblem problem = GemmProblem(m, n, k, input).activation(activation);
  chooseEpilogue(dice, problem);
  chooseLayout(dice, problem);
  return problem;
}

GemmProblem randomScaledProblem(std::mt19937& random, int largest, Scaling scaling) {
  Dice dice(random);
  const DataType input = drawInput(dice, scaling == Scaling::Block || !dice.oneIn(6));
  return drawProblem(dice, dice.size(largest), largest, input).scaling(scaling);
}

RoutedProblem randomGroupedProblem(std::mt19937& random, int largest, bool fp8) {
  Dice dice(random);
  const auto groups = static_cast<int>(dice.among<std::int64_t>({1, 3, 8, 33, dice.upTo(140)}));
  const std::int64_t most =
      std::min<std::int64_t>(dice.among({3, 20, 150, 700}), 8 * largest / groups);
  std::vector<int> rows(groups);
  const bool allInOne = dice.oneIn(8);
  for (int& count : rows) count = allInOne || dice.oneIn(4) ? 0 : static_cast<int>(dice.upTo(most));
  rows[dice.upTo(groups) - 1] = static_cast<int>(dice.upTo(allInOne ? 4 * most : most));

  const bool masked = dice.oneIn(3);
  const std::int64_t unused = dice.oneIn(3) ? dice.upTo(70) : 0;
  const std::int64_t m = masked ? groups * (std::ranges::max(rows) + unused)
                                : std::accumulate(rows.begin(), rows.end(), unused);
  const DataType input = drawInput(dice, fp8);
  GemmProblem problem = drawProblem(dice, m, largest, input);
  if (problem.transposedA())
    problem.transposedA(false).leadingDimensions(0, problem.ldb(), problem.ldd());
  problem.groups(groups, masked ? GroupLayout::Masked : GroupLayout::Offsets);
  if (fp8) problem.scaling(Scaling::Block);
  if (!fp8 && dice.oneIn(8)) problem.scaling(Scaling::Row);
  return {problem, rows};
}

}  // namespace ptxkit::test
