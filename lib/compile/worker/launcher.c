/* ptxkit-worker. It loads the very library that its host runs, so it needs no search path and can
 * never be of another version. */
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char** argv) {
  if (argc != 4) {
    fputs("ptxkit-worker is started by libptxkit.so; use ptx-compile --isolated\n", stderr);
    return 2;
  }
  void* library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
  void* entry = library != NULL ? dlsym(library, "ptxkit_internal_serve") : NULL;
  if (entry == NULL) {
    fprintf(stderr, "%s\n", dlerror());
    return 1;
  }
  _exit(((int (*)(const char*, const char*))entry)(argv[2], argv[3]));
}
