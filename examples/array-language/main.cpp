// usage: array-language ["FORMULA"]
//
// Compiles a formula for the GPU, runs it on random arrays, and checks the result on the host.
#include <ptxkit/llvm.h>
#include <ptxkit/program.h>

#include <cmath>
#include <iostream>
#include <random>

#include "code_generator.h"

namespace {

using Array = std::vector<float>;

constexpr int kCount = 100000;
constexpr int kBlock = 256;

ptxkit::Artifact compile(const Formula& formula, ptxkit::Target target) {
  llvm::LLVMContext context;
  const std::unique_ptr<llvm::Module> module = ptxkit_llvm::createModule("formula", context);
  addKernel(*module, formula);
  const ptxkit::Compiler compiler = ptxkit::Compiler::create().value();
  return ptxkit_llvm::compile(compiler, *module, ptxkit::CompileOptions(target)).value();
}

Array run(const ptxkit::Device& device, const ptxkit::Artifact& artifact,
          const std::vector<Array>& inputs) {
  constexpr std::size_t kBytes = kCount * sizeof(float);
  std::vector<ptxkit::Buffer> buffers = {ptxkit::Buffer::allocate(device, kBytes).value()};
  for (const Array& input : inputs) {
    buffers.push_back(ptxkit::Buffer::allocate(device, kBytes).value());
    buffers.back().upload(input.data(), kBytes).value();
  }
  std::vector<ptxkit::KernelArgument> arguments = {kCount};
  arguments.insert(arguments.end(), buffers.begin(), buffers.end());

  const ptxkit::Program program = ptxkit::Program::load(artifact, device).value();
  const ptxkit::LaunchConfig config((kCount + kBlock - 1) / kBlock, kBlock);
  program.kernel(kKernelName).value().launchWith(config, arguments).value();
  Array result(kCount);
  buffers.front().download(result.data(), kBytes).value();
  return result;
}

std::vector<Array> randomArrays(std::size_t count) {
  std::mt19937 random(count);
  std::uniform_real_distribution<float> between(0.5F, 3);
  std::vector<Array> arrays(count, Array(kCount));
  for (Array& array : arrays) {
    for (float& value : array) value = between(random);
  }
  return arrays;
}

int countWrong(const Formula& formula, const std::vector<Array>& inputs, const Array& result) {
  int wrong = 0;
  std::vector<double> elements(inputs.size());
  for (int i = 0; i < kCount; ++i) {
    for (std::size_t k = 0; k < inputs.size(); ++k) elements[k] = inputs[k][i];
    const auto expected = static_cast<float>(evaluate(formula.root, elements));
    const bool same = result[i] == expected || (std::isnan(result[i]) && std::isnan(expected));
    const bool close = std::abs(result[i] - expected) <= 1e-4F * (1 + std::abs(expected));
    if (!same && !close) ++wrong;
  }
  return wrong;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string text = argc > 1 ? argv[1] : "exp(-x^2 / 2) * sin(3 * y) + tanh(x % y) * x^y";
  const Formula formula = parse(text);
  const ptxkit::Result<ptxkit::Device> device = ptxkit::Device::open();
  const ptxkit::Artifact artifact =
      compile(formula, device ? device->target() : ptxkit::Target(80));
  std::cout << text << "\ncompiled for " << artifact.target().toString() << ": "
            << artifact.kernel(kKernelName).value().registers().value_or(0) << " registers\n";
  if (!device) {
    std::cout << "running it needs a GPU: " << device.error().message() << "\n";
    return 0;
  }
  const std::vector<Array> inputs = randomArrays(formula.arrays.size());
  const int wrong = countWrong(formula, inputs, run(*device, artifact, inputs));
  std::cout << kCount - wrong << " of " << kCount << " results on " << device->name()
            << " match the host\n";
  return wrong == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "array-language: " << error.what() << "\n";
  return 1;
}
