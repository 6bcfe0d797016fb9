// ptxkit._core. It uses only the C API, so its C++ runtime need not be the library's.

#include "handles.h"

NB_MODULE(_core, module) {
  using namespace ptxkit::python;
  // A host may keep objects past the interpreter's end, and ptxkit never prints.
  nb::set_leak_warnings(false);
  module.attr("version") = ptxkit_version();
  bindHandle(module);
  bindToolkit(module);
  bindCompiler(module);
  bindDevice(module);
  bindProgram(module);
  bindArrays(module);
  bindTensorMap(module);
  bindGemm(module);
  bindComparison(module);
  bindTriton(module);
}
