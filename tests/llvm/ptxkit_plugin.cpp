#include "ptxkit/compiler.h"

/// The PTX of a function that divides two floats.
extern "C" __attribute__((visibility("default"))) void divisionPtx(std::string& ptx) {
  using namespace ptxkit;
  // Each call has a text of its own, so that none is answered from the cache.
  static int calls = 0;
  const Source source =
      Source::llvmIr("define float @divide" + std::to_string(++calls) +
                     "(float %a, float %b) {\n%r = fdiv float %a, %b\nret float %r\n}");
  ptx = Compiler::create()
            .value()
            .compile(source, CompileOptions(Target(80)).emit(Emit::Ptx))
            .value()
            .ptx();
}
