// Turns the files under device/ into kernels for one problem.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "gemm/problem.h"
#include "ptxkit/compiler.h"
#include "ptxkit/program.h"

namespace ptxkit::gemm {

/// A program whose kernel has the name of its source file.
struct KernelCode {
  Source source;
  CompileOptions options;
};

/// The bytes that k values of A or B take.
inline std::int64_t rowBytesOf(const Problem& problem) {
  return problem.k * elementBytes(problem.input);
}

inline int productColumnsPerOutput(const Problem& problem) {
  return problem.activation == Activation::SwiGlu ? 2 : 1;
}

/// One turn of the special function units rather than two, where D keeps only 16 bits anyway.
inline bool isGeluByTanh(const Problem& problem) {
  return problem.activation == Activation::Gelu && elementBytes(problem.output) == 2;
}

inline bool hasMmaSync(Target target, DataType input) {
  return target.sm() >= (isFp8(input) ? 89 : 80);
}

/// The shape and types of the mma.sync that takes 32 bytes of k.
std::string mmaSyncForm(DataType input);

/// The values that a kernel is specialised to. Each is named once and serves CUDA C++ and IR.
class Constants {
 public:
  /// Starts with the problem's own: kM, kBias and so on.
  explicit Constants(const Problem& problem);

  Constants& add(std::string_view name, int value);
  Constants& add(std::string_view name, std::int64_t value);
  Constants& add(std::string_view name, bool value);
  /// For IR only.
  Constants& addText(std::string_view name, std::string text);

  std::string toCuda() const;
  /// Fills in a template of IR. `${name}` becomes the value, and a line with `$each{name}` is
  /// repeated for each number from 0 up to the value.
  std::string expand(std::string_view text) const;

 private:
  struct Entry {
    std::string_view name;
    std::string_view cudaType;
    std::string value;
  };

  std::string valueOf(std::string_view name) const;

  std::vector<Entry> entries_;
};

std::string_view deviceFile(std::string_view name);

/// `file` with its headers and the problem's own epilogue.
KernelCode cudaKernel(std::string_view file, const Problem& problem, const Constants& constants,
                      Target target);

Result<Kernel> loadKernel(const Device& device, const Compiler& compiler, const KernelCode& code);

}  // namespace ptxkit::gemm
