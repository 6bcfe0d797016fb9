// Operations that can be written both in LLVM IR and in CUDA C++.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ptxkit::test {

struct Twin {
  std::string name;
  std::vector<std::string> operandTypes;
  /// The type of the floating-point results, or else of the first.
  std::string resultType;
  /// A body for irKernel(), and what it needs declared.
  std::string ir;
  std::string irDeclaration;
  /// Statements over x0, x1... and the pointers out0, out1 and out2, and what they need declared.
  std::string cuda;
  std::string cudaDeclaration;
};

/// One for each function defined in `libdeviceText`.
std::vector<Twin> libdeviceTwins(std::string_view libdeviceText);

/// LLVM's intrinsics and instructions, for each floating-point type.
std::vector<Twin> intrinsicTwins();

std::string cudaKernel(std::string_view name, const Twin& twin);

}  // namespace ptxkit::test
