#include <dlfcn.h>

#include <filesystem>

#include "codegen/ir_text.h"
#include "recipes.h"
#include "support/files.h"
#include "support/text.h"
#include "support/try.h"

namespace ptxkit::bench {
namespace {

// Toolkits keep libNVVM beside libdevice's folder, and wheels one level further up.
void* openLibNvvm(const std::filesystem::path& libdevice) {
  for (const char* folder : {"../lib64", "../../lib", "../../lib64"}) {
    for (const char* name : {"libnvvm.so.4", "libnvvm.so"}) {
      if (void* library = dlopen((libdevice.parent_path() / folder / name).c_str(), RTLD_NOW))
        return library;
    }
  }
  return nullptr;
}

}  // namespace

Result<std::string> compileWithLibNvvm(const IrFile& file, const Setup& setup) {
  static void* const library = openLibNvvm(setup.libdevice);
  static const Result<std::string> libdevice = readFile(setup.libdevice);
  const Error refused(ErrorCode::Unsupported, "libNVVM is missing, or refuses the module",
                      "use NVVM IR");
  if (library == nullptr || !libdevice || !contains(file.text, "!nvvmir.version")) return refused;
  PTXKIT_TRY_ASSIGN(const auto modules, codegen::splitModules(file.name, file.text));

  // Each of these functions returns 0 for success.
  int status = 0;
  const auto call = [&]<class... Arguments>(const char* name, Arguments... arguments) {
    status |= reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name))(arguments...);
  };
  void* program = nullptr;
  call("nvvmCreateProgram", &program);
  for (const codegen::ModuleText& module : modules) {
    // The piece's own text has been respelled for a newer LLVM than libNVVM's.
    const std::size_t start = module.originalOffset(0);
    const std::string text =
        file.text.substr(start, module.originalOffset(module.text.size()) - start);
    call("nvvmAddModuleToProgram", program, text.c_str(), text.size(), file.name.c_str());
  }
  call("nvvmLazyAddModuleToProgram", program, libdevice->data(), libdevice->size(), "libdevice");
  const std::string architecture = "-arch=compute" + setup.target.toString().substr(2);
  const char* options[] = {architecture.c_str()};
  call("nvvmCompileProgram", program, 1, options);
  std::size_t size = 0;
  call("nvvmGetCompiledResultSize", program, &size);
  std::string ptx(size, '\0');
  if (status == 0) call("nvvmGetCompiledResult", program, ptx.data());
  call("nvvmDestroyProgram", &program);
  if (status != 0) return refused;
  return ptx;
}

}  // namespace ptxkit::bench
