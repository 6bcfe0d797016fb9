#pragma once

#include <memory>
#include <string>
#include <vector>

#include "gemm/jit/device/operands.h"
#include "gemm/jit/inputs.h"
#include "gemm/jit/machine.h"

namespace ptxkit::gemm {

struct ProductCall {
  const Device& device;
  const Stream& stream;
  const Operands& operands;
  /// The product may start while the repacking kernel ends.
  bool overlapsRepack;
};

/// One configuration of one family of product kernels, for one problem. It is not compiled yet.
class Recipe {
 public:
  virtual ~Recipe() = default;

  virtual std::string description() const = 0;
  virtual const Inputs& inputs() const = 0;
  /// How many partial sums of each element the product leaves for the finishing kernel; 0 if it
  /// writes D itself.
  virtual int partialSums() const = 0;
  virtual KernelCode code() const = 0;
  virtual Result<void> launch(const Kernel& kernel, const ProductCall& call) const = 0;
};

using Recipes = std::vector<std::shared_ptr<const Recipe>>;

}  // namespace ptxkit::gemm
