// usage: check-clang-modules FOLDER
//
// Runs clang_blur.ll, clang_nbody.ll, clang_pendulum.ll and clang_tiled_matmul.ll from FOLDER on a
// GPU, and compares them with the same computations on the host. Each has a kernel
// `run(in, out, n)` that writes one float for each thread, in blocks of 256.
#include <algorithm>
#include <cmath>
#include <iostream>
#include <numbers>
#include <random>

#include "ptxkit/compiler.h"
#include "ptxkit/program.h"

namespace {

using namespace ptxkit;
using Floats = std::vector<float>;

constexpr int kSide = 1024;
constexpr int kCount = kSide * kSide;
constexpr double kTolerance = 2e-5;

double blur(const Floats& in, int at) {
  double sum = 0, weights = 0;
  for (int row = -3; row <= 3; ++row) {
    for (int column = -3; column <= 3; ++column) {
      const double weight = std::exp(-(row * row + column * column) / 4.0);
      sum += weight * in[std::clamp(at + row * kSide + column, 0, kCount - 1)];
      weights += weight;
    }
  }
  return sum / weights;
}

double potential(const Floats& in, int at) {
  const float* self = &in[at % (kCount / 3) * 3];
  double sum = 0;
  for (const float* other = in.data(); other < &in[3 * kSide]; other += 3) {
    const double distance =
        std::hypot<double>(other[0] - self[0], other[1] - self[1], other[2] - self[2]);
    sum += 1 / std::sqrt(distance * distance + 1e-3);
  }
  return sum;
}

double pendulum(const Floats& in, int at) {
  constexpr double kStep = 0.01;
  const double damping = std::exp2(-1 - 1.0 / kCount);
  double angle = in[at], speed = 0;
  for (int step = 0; step < 64; ++step) {
    const double midAngle = angle + kStep / 2 * speed;
    const double midSpeed = speed - kStep / 2 * (std::sin(angle) + damping * speed);
    angle += kStep * midSpeed;
    speed -= kStep * (std::sin(midAngle) + damping * midSpeed);
  }
  return std::fmod(angle, 2 * std::numbers::pi);
}

double square(const Floats& in, int at) {
  double sum = 0;
  for (int k = 0; k < kSide; ++k)
    sum += double{in[at / kSide * kSide + k]} * in[k * kSide + at % kSide];
  return sum;
}

double worstError(const std::string& path, double (*reference)(const Floats&, int)) {
  Floats in(kCount), out(kCount);
  std::mt19937 random(path.size());
  for (float& value : in) value = std::uniform_real_distribution<float>(0.1F, 2)(random);

  const Device device = Device::open().value();
  const Artifact artifact =
      Compiler::create()
          .value()
          .compile(Source::fromFile(path).value(), CompileOptions(device.target()))
          .value();
  const std::size_t bytes = kCount * sizeof(float);
  const Buffer input = Buffer::allocate(device, bytes).value();
  const Buffer output = Buffer::allocate(device, bytes).value();
  input.upload(in.data(), bytes).value();
  const Kernel kernel = Program::load(artifact, device).value().kernel("run").value();
  kernel.launch(LaunchConfig(kCount / 256, 256), input, output, kCount).value();
  output.download(out.data(), bytes).value();

  double worst = 0;
  for (int at = 0; at < kCount; at += 33) {  // This stride meets the first and the last.
    const double error = std::abs(out[at] / reference(in, at) - 1);
    worst = std::isnan(error) ? INFINITY : std::max(worst, error);
  }
  return worst;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::cerr << "usage: check-clang-modules FOLDER\n";
    return 2;
  }
  bool good = true;
  for (const auto& [name, reference] : {std::pair("clang_blur.ll", &blur),
                                        {"clang_nbody.ll", potential},
                                        {"clang_pendulum.ll", pendulum},
                                        {"clang_tiled_matmul.ll", square}}) {
    const double error = worstError(std::string(argv[1]) + "/" + name, reference);
    std::cout << name << ": largest relative error " << error
              << (error <= kTolerance ? "\n" : ", too large\n");
    good &= error <= kTolerance;
  }
  return good ? 0 : 1;
} catch (const BadResultAccess& failure) {
  std::cerr << failure.what() << "\n";
  return 1;
}
