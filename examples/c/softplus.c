/* Compiles an IR kernel that calls libdevice. Where there is a GPU, runs it and checks the result.
 */
#include <math.h>
#include <ptxkit/c.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 256 };

static const char IR[] =
    "declare float @__nv_expf(float)\n"
    "declare float @__nv_log1pf(float)\n"
    "define ptx_kernel void @softplus(ptr %values) {\n"
    "  %i = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()\n"
    "  %at = getelementptr float, ptr %values, i32 %i\n"
    "  %x = load float, ptr %at\n"
    "  %exp = call float @__nv_expf(float %x)\n"
    "  %y = call float @__nv_log1pf(float %exp)\n"
    "  store float %y, ptr %at\n"
    "  ret void\n"
    "}\n";

static void check(ptxkit_error* error) {
  if (error == NULL) return;
  fprintf(stderr, "%s\n%s\n%s", ptxkit_error_message(error), ptxkit_error_remedy(error),
          ptxkit_error_log(error));
  ptxkit_error_destroy(error);
  exit(1);
}

static ptxkit_artifact* compile(const char* target) {
  ptxkit_compiler* compiler;
  ptxkit_source* source;
  ptxkit_artifact* artifact;
  check(ptxkit_compiler_create(NULL, NULL, 0, &compiler));
  check(ptxkit_source_create(PTXKIT_LANGUAGE_LLVM_IR, IR, sizeof IR - 1, "softplus.ll", &source));
  check(ptxkit_compile(compiler, &source, 1, target, NULL, 0, &artifact));
  ptxkit_source_destroy(source);
  ptxkit_compiler_destroy(compiler);
  return artifact;
}

/* Returns how many results are wrong. */
static int run(const ptxkit_device* device, const ptxkit_artifact* artifact) {
  float x[COUNT], y[COUNT];
  for (int i = 0; i < COUNT; ++i) x[i] = (float)i / 16 - 8;

  ptxkit_program* program;
  ptxkit_kernel* kernel;
  ptxkit_buffer* buffer;
  check(ptxkit_program_load(artifact, device, &program));
  check(ptxkit_program_kernel(program, "softplus", &kernel));
  check(ptxkit_buffer_allocate(device, sizeof x, &buffer));
  check(ptxkit_buffer_upload(buffer, x, sizeof x, 0, NULL));

  void* values = ptxkit_buffer_data(buffer);
  const ptxkit_argument argument = {(const void*)&values, sizeof values, PTXKIT_KIND_POINTER};
  const ptxkit_launch_config config = PTXKIT_LAUNCH_CONFIG(1, COUNT);
  check(ptxkit_kernel_launch(kernel, &config, &argument, 1));
  check(ptxkit_buffer_download(buffer, y, sizeof y, 0, NULL));
  ptxkit_buffer_destroy(buffer);
  ptxkit_kernel_destroy(kernel);
  ptxkit_program_destroy(program);

  int wrong = 0;
  for (int i = 0; i < COUNT; ++i) wrong += !(fabsf(y[i] - log1pf(expf(x[i]))) < 1e-5F);
  return wrong;
}

int main(void) {
  ptxkit_device* device = NULL;
  ptxkit_error* no_gpu = ptxkit_device_open(NULL, 0, &device);
  ptxkit_artifact* artifact = compile(device ? ptxkit_device_target(device) : "sm_80");
  printf("compiled softplus for %s: %d registers\n", ptxkit_artifact_target(artifact),
         ptxkit_artifact_kernel_resource(artifact, 0, PTXKIT_RESOURCE_REGISTERS));

  int wrong = 0;
  if (device) {
    wrong = run(device, artifact);
    printf("ran on %s: %d of %d results are wrong\n", ptxkit_device_name(device), wrong, COUNT);
  } else {
    printf("running it needs a GPU: %s\n", ptxkit_error_message(no_gpu));
  }
  ptxkit_error_destroy(no_gpu);
  ptxkit_artifact_destroy(artifact);
  ptxkit_device_destroy(device);
  return wrong != 0;
}
