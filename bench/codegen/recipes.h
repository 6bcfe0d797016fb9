// The ways from IR to PTX that are timed side by side.
#pragma once

#include <string>

#include "ptxkit/result.h"
#include "ptxkit/target.h"

namespace ptxkit::bench {

struct IrFile {
  std::string name;
  std::string text;
};

struct Setup {
  Target target{0};
  std::string libdevice;
};

Result<std::string> compileWithPtxkit(const IrFile& file, const Setup& setup);

/// Stock LLVM at -O3, with libdevice parsed whole (as Triton does) or loaded lazily (as MLIR does).
Result<std::string> compileEagerly(const IrFile& file, const Setup& setup);
Result<std::string> compileLazily(const IrFile& file, const Setup& setup);

/// NVIDIA's own compiler, for modules that carry `!nvvmir.version`.
Result<std::string> compileWithLibNvvm(const IrFile& file, const Setup& setup);

}  // namespace ptxkit::bench
