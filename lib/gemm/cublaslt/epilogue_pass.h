// The kernel that follows cuBLASLt when cuBLASLt cannot fuse the epilogue.
#pragma once

#include "gemm/problem.h"
#include "ptxkit/compiler.h"
#include "ptxkit/program.h"

namespace ptxkit::gemm {

/// What is left to cuBLASLt: the bare product, stored as `type` in rows of 16-byte multiples.
Problem bareProduct(const Problem& problem, DataType type);

Result<Artifact> compileEpiloguePass(const Compiler& compiler, Target target,
                                     const Problem& problem, const Problem& product);

class EpiloguePass {
 public:
  static Result<EpiloguePass> create(const Device& device, const Compiler& compiler,
                                     const Problem& problem, const Problem& product);

  Result<void> run(const void* product, const Arguments& arguments, const Stream& stream) const;

 private:
  EpiloguePass(Kernel kernel, std::int64_t blocks) : kernel_(std::move(kernel)), blocks_(blocks) {}

  Kernel kernel_;
  std::int64_t blocks_;
};

}  // namespace ptxkit::gemm
