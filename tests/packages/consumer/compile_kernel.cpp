// Compiles the file named, in this process and in the worker, and prints its PTX.
#include <ptxkit/compiler.h>

#include <iostream>

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const ptxkit::Source source = ptxkit::Source::fromFile(argv[1]).value();
  for (const bool isolated : {false, true}) {
    const ptxkit::Compiler compiler =
        ptxkit::Compiler::create(ptxkit::CompilerOptions().cache(false).isolated(isolated)).value();
    const ptxkit::Artifact artifact =
        compiler.compile(source, ptxkit::CompileOptions(ptxkit::Target(80))).value();
    if (artifact.cubin().empty()) return 1;
    std::cout << artifact.ptx();
  }
}
