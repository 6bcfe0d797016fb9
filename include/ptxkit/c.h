/* ptxkit's C API. The C++ headers and docs/c-api.md say more about what each call does.
 *
 * - A call that can fail returns a ptxkit_error, which the caller destroys, or NULL on success. On
 *   failure it leaves its outputs alone.
 * - Handles may be destroyed in any order, and NULL may be destroyed. Any thread may use one.
 * - Text is UTF-8 and belongs to the handle that it came from. A call that reads from a handle
 *   gives NULL or 0 for a NULL handle or an index past the end.
 * - A `void* stream` is a CUstream or cudaStream_t; NULL is the default stream.
 * - A struct that starts with `struct_size` may grow. Start it with its macro.
 */
#ifndef PTXKIT_C_H
#define PTXKIT_C_H

#include <stddef.h>
#include <stdint.h>

#include "ptxkit/export.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ptxkit_artifact ptxkit_artifact;
typedef struct ptxkit_buffer ptxkit_buffer;
typedef struct ptxkit_bytes ptxkit_bytes;
typedef struct ptxkit_compiler ptxkit_compiler;
typedef struct ptxkit_component ptxkit_component;
typedef struct ptxkit_device ptxkit_device;
typedef struct ptxkit_error ptxkit_error;
typedef struct ptxkit_gemm ptxkit_gemm;
typedef struct ptxkit_gemm_comparison ptxkit_gemm_comparison;
typedef struct ptxkit_kernel ptxkit_kernel;
typedef struct ptxkit_library ptxkit_library;
typedef struct ptxkit_pending ptxkit_pending;
typedef struct ptxkit_program ptxkit_program;
typedef struct ptxkit_quantizer ptxkit_quantizer;
typedef struct ptxkit_source ptxkit_source;
typedef struct ptxkit_stream ptxkit_stream;
typedef struct ptxkit_toolkit ptxkit_toolkit;

/* A setting by name, such as {"ftz", "true"}. One that adds something may be repeated. */
typedef struct ptxkit_option {
  const char* name;
  const char* value;
} ptxkit_option;

PTXKIT_API const char* ptxkit_version(void);

/* The bytes are followed by a zero. */
PTXKIT_API const char* ptxkit_bytes_data(const ptxkit_bytes* bytes);
PTXKIT_API size_t ptxkit_bytes_size(const ptxkit_bytes* bytes);
PTXKIT_API void ptxkit_bytes_destroy(ptxkit_bytes* bytes);

/* Errors. Later releases may add codes. */

enum {
  PTXKIT_ERROR_INVALID_ARGUMENT = 1,
  PTXKIT_ERROR_NOT_FOUND = 2,
  PTXKIT_ERROR_IO = 3,
  PTXKIT_ERROR_INVALID_SOURCE = 4,
  PTXKIT_ERROR_UNKNOWN_TARGET = 5,
  PTXKIT_ERROR_UNSUPPORTED = 6,
  PTXKIT_ERROR_COMPONENT_MISSING = 7,
  PTXKIT_ERROR_COMPONENT_UNUSABLE = 8,
  PTXKIT_ERROR_INCOMPATIBLE = 9,
  PTXKIT_ERROR_ASSEMBLY_FAILED = 10,
  PTXKIT_ERROR_NO_DEVICE = 11,
  PTXKIT_ERROR_DEVICE_FAILURE = 12,
  PTXKIT_ERROR_OUT_OF_MEMORY = 13,
  PTXKIT_ERROR_LIMIT_EXCEEDED = 14,
  PTXKIT_ERROR_COMPILER_CRASHED = 15,
  PTXKIT_ERROR_CORRUPT = 16,
  PTXKIT_ERROR_VERIFICATION_FAILED = 17
};

PTXKIT_API int ptxkit_error_code(const ptxkit_error* error);
/* Such as "component-missing". */
PTXKIT_API const char* ptxkit_error_code_name(const ptxkit_error* error);
PTXKIT_API const char* ptxkit_error_message(const ptxkit_error* error);
PTXKIT_API const char* ptxkit_error_remedy(const ptxkit_error* error);
PTXKIT_API const char* ptxkit_error_log(const ptxkit_error* error);
PTXKIT_API void ptxkit_error_destroy(ptxkit_error* error);

/* Discovery. A version that is unknown is "". */

PTXKIT_API ptxkit_error* ptxkit_toolkit_discover(const ptxkit_option* options, size_t option_count,
                                                 ptxkit_toolkit** toolkit);
PTXKIT_API const char* ptxkit_toolkit_root(const ptxkit_toolkit* toolkit);
PTXKIT_API const char* ptxkit_toolkit_version(const ptxkit_toolkit* toolkit);
PTXKIT_API const char* ptxkit_toolkit_warning(const ptxkit_toolkit* toolkit, size_t index);
/* `at_least` is a version such as "12.4", or NULL. */
PTXKIT_API ptxkit_error* ptxkit_toolkit_require(const ptxkit_toolkit* toolkit, const char* name,
                                                const char* at_least, ptxkit_component** component);
PTXKIT_API void ptxkit_toolkit_destroy(ptxkit_toolkit* toolkit);

PTXKIT_API const char* ptxkit_component_path(const ptxkit_component* component);
PTXKIT_API const char* ptxkit_component_version(const ptxkit_component* component);
PTXKIT_API const char* ptxkit_component_origin(const ptxkit_component* component);
PTXKIT_API void ptxkit_component_destroy(ptxkit_component* component);

/* The library stays loaded after its handle is destroyed. */
PTXKIT_API ptxkit_error* ptxkit_library_load(const ptxkit_toolkit* toolkit, const char* component,
                                             ptxkit_library** library);
PTXKIT_API const char* ptxkit_library_path(const ptxkit_library* library);
PTXKIT_API const char* ptxkit_library_version(const ptxkit_library* library);
PTXKIT_API void* ptxkit_library_symbol(const ptxkit_library* library, const char* name);
PTXKIT_API void ptxkit_library_destroy(ptxkit_library* library);

/* Compiling. It needs no GPU. */

enum {
  PTXKIT_LANGUAGE_DETECT = 0, /* from the name's extension, else from the bytes */
  PTXKIT_LANGUAGE_LLVM_IR = 1,
  PTXKIT_LANGUAGE_CUDA = 2,
  PTXKIT_LANGUAGE_PTX = 3,
  PTXKIT_LANGUAGE_PRECOMPILED = 4 /* a cubin, fatbin, object, archive, LTO-IR or saved artifact */
};

/* Copies the bytes. `name` appears in messages, and may be NULL. */
PTXKIT_API ptxkit_error* ptxkit_source_create(int language, const void* bytes, size_t size,
                                              const char* name, ptxkit_source** source);
PTXKIT_API ptxkit_error* ptxkit_source_from_file(const char* path, ptxkit_source** source);
PTXKIT_API void ptxkit_source_destroy(ptxkit_source* source);

/* With a NULL toolkit, it discovers one. */
PTXKIT_API ptxkit_error* ptxkit_compiler_create(const ptxkit_toolkit* toolkit,
                                                const ptxkit_option* options, size_t option_count,
                                                ptxkit_compiler** compiler);
/* Links the sources into one program for `target`, such as "sm_90a". */
PTXKIT_API ptxkit_error* ptxkit_compile(const ptxkit_compiler* compiler,
                                        ptxkit_source* const* sources, size_t source_count,
                                        const char* target, const ptxkit_option* options,
                                        size_t option_count, ptxkit_artifact** artifact);
PTXKIT_API ptxkit_error* ptxkit_compiler_clear_cache(const ptxkit_compiler* compiler);
PTXKIT_API void ptxkit_compiler_destroy(ptxkit_compiler* compiler);

/* As ptxkit_compile, on one of the compiler's threads. It returns at once. */
PTXKIT_API ptxkit_error* ptxkit_compile_async(const ptxkit_compiler* compiler,
                                              ptxkit_source* const* sources, size_t source_count,
                                              const char* target, const ptxkit_option* options,
                                              size_t option_count, ptxkit_pending** pending);
/* Waits up to that long, and gives 1 if ptxkit_pending_get would now return at once. */
PTXKIT_API int ptxkit_pending_wait(const ptxkit_pending* pending, int milliseconds);
PTXKIT_API ptxkit_error* ptxkit_pending_get(const ptxkit_pending* pending,
                                            ptxkit_artifact** artifact);
/* Cancels a queued or isolated compile, and waits for one that runs in this process. */
PTXKIT_API void ptxkit_pending_destroy(ptxkit_pending* pending);

enum {
  PTXKIT_PART_PTX = 1,
  PTXKIT_PART_CUBIN = 2,
  PTXKIT_PART_FATBIN = 3,
  PTXKIT_PART_LLVM = 4,
  PTXKIT_PART_LOG = 5
};

enum {
  PTXKIT_RESOURCE_REGISTERS = 1,
  PTXKIT_RESOURCE_SPILL_STORE_BYTES = 2,
  PTXKIT_RESOURCE_SPILL_LOAD_BYTES = 3,
  PTXKIT_RESOURCE_STACK_BYTES = 4,
  PTXKIT_RESOURCE_STATIC_SHARED_BYTES = 5
};

enum {
  PTXKIT_KIND_BYTES = 0, /* only the size is known */
  PTXKIT_KIND_INTEGER = 1,
  PTXKIT_KIND_FLOAT = 2,
  PTXKIT_KIND_POINTER = 3
};

typedef struct ptxkit_parameter {
  size_t offset; /* for ptxkit_kernel_launch_packed(); the cubin's own may differ */
  size_t size;   /* 0 for an index past the end */
  int kind;
} ptxkit_parameter;

PTXKIT_API const char* ptxkit_artifact_target(const ptxkit_artifact* artifact);
/* The bytes are followed by a zero. `size` may be NULL. */
PTXKIT_API const char* ptxkit_artifact_part(const ptxkit_artifact* artifact, int part,
                                            size_t* size);
PTXKIT_API const char* ptxkit_artifact_warning(const ptxkit_artifact* artifact, size_t index);
/* The choices that the compile made, such as which calls it inlined. */
PTXKIT_API const char* ptxkit_artifact_note(const ptxkit_artifact* artifact, size_t index);
PTXKIT_API const char* ptxkit_artifact_kernel_name(const ptxkit_artifact* artifact, size_t kernel);
PTXKIT_API const char* ptxkit_artifact_kernel_symbol(const ptxkit_artifact* artifact,
                                                     size_t kernel);
/* -1 if it is unknown: the code was not assembled, or there is no such kernel or resource. */
PTXKIT_API int ptxkit_artifact_kernel_resource(const ptxkit_artifact* artifact, size_t kernel,
                                               int resource);
PTXKIT_API ptxkit_parameter ptxkit_artifact_kernel_parameter(const ptxkit_artifact* artifact,
                                                             size_t kernel, size_t index);
PTXKIT_API int ptxkit_artifact_from_cache(const ptxkit_artifact* artifact);
/* The kernels, their resources and the stage times: as JSON, or else as a table. */
PTXKIT_API ptxkit_error* ptxkit_artifact_report(const ptxkit_artifact* artifact, int as_json,
                                                ptxkit_bytes** report);
/* In a form that later releases read, and that needs no toolkit to load. */
PTXKIT_API ptxkit_error* ptxkit_artifact_to_bytes(const ptxkit_artifact* artifact,
                                                  ptxkit_bytes** bytes);
PTXKIT_API ptxkit_error* ptxkit_artifact_from_bytes(const void* bytes, size_t size,
                                                    ptxkit_artifact** artifact);
/* A cubin, a fatbin or PTX that another tool made. `name` appears in messages, and may be NULL. */
PTXKIT_API ptxkit_error* ptxkit_artifact_from_code(const void* code, size_t size, const char* name,
                                                   ptxkit_artifact** artifact);
PTXKIT_API void ptxkit_artifact_destroy(ptxkit_artifact* artifact);

/* Devices, streams and memory. With a NULL toolkit, a call discovers one. */

enum {
  PTXKIT_DEVICE_ORDINAL = 1,
  PTXKIT_DEVICE_MULTIPROCESSOR_COUNT = 2,
  PTXKIT_DEVICE_L2_CACHE_BYTES = 3,
  PTXKIT_DEVICE_MAX_SHARED_BYTES_PER_BLOCK = 4,
  PTXKIT_DEVICE_MEMORY_BYTES = 5
};

PTXKIT_API ptxkit_error* ptxkit_device_count(const ptxkit_toolkit* toolkit, int* count);
PTXKIT_API ptxkit_error* ptxkit_device_open(const ptxkit_toolkit* toolkit, int ordinal,
                                            ptxkit_device** device);
/* `context` is the host's CUcontext, or NULL for the current one. */
PTXKIT_API ptxkit_error* ptxkit_device_borrow(const ptxkit_toolkit* toolkit, void* context,
                                              ptxkit_device** device);
PTXKIT_API const char* ptxkit_device_name(const ptxkit_device* device);
PTXKIT_API const char* ptxkit_device_target(const ptxkit_device* device);
PTXKIT_API int64_t ptxkit_device_property(const ptxkit_device* device, int property);
PTXKIT_API ptxkit_error* ptxkit_device_synchronize(const ptxkit_device* device);
PTXKIT_API void ptxkit_device_destroy(ptxkit_device* device);

PTXKIT_API ptxkit_error* ptxkit_stream_create(const ptxkit_device* device, ptxkit_stream** stream);
/* What the other calls take as `void* stream`. */
PTXKIT_API void* ptxkit_stream_handle(const ptxkit_stream* stream);
PTXKIT_API void ptxkit_stream_destroy(ptxkit_stream* stream);
PTXKIT_API ptxkit_error* ptxkit_synchronize(void* stream);

PTXKIT_API ptxkit_error* ptxkit_buffer_allocate(const ptxkit_device* device, size_t size,
                                                ptxkit_buffer** buffer);
PTXKIT_API void* ptxkit_buffer_data(const ptxkit_buffer* buffer);
PTXKIT_API size_t ptxkit_buffer_size(const ptxkit_buffer* buffer);
/* Both copies follow the work already in `stream`, and are complete when they return. */
PTXKIT_API ptxkit_error* ptxkit_buffer_upload(const ptxkit_buffer* buffer, const void* host,
                                              size_t size, size_t offset, void* stream);
PTXKIT_API ptxkit_error* ptxkit_buffer_download(const ptxkit_buffer* buffer, void* host,
                                                size_t size, size_t offset, void* stream);
PTXKIT_API ptxkit_error* ptxkit_buffer_fill(const ptxkit_buffer* buffer, uint8_t byte,
                                            void* stream);
PTXKIT_API void ptxkit_buffer_destroy(ptxkit_buffer* buffer);

/* Loading and launching. */

typedef struct ptxkit_launch_config {
  size_t struct_size;
  int64_t grid[3];
  int64_t block[3];
  int64_t cluster[3]; /* all 0 for the cluster that the kernel declares, if any */
  size_t shared_bytes;
  void* stream;
  int cooperative;
  int programmatic_dependency;
} ptxkit_launch_config;

#define PTXKIT_LAUNCH_CONFIG(blocks, threads) \
  {sizeof(ptxkit_launch_config), {(blocks), 1, 1}, {(threads), 1, 1}, {0, 0, 0}, 0, NULL, 0, 0}

/* `data` points to the value: for a pointer argument, to the pointer. */
typedef struct ptxkit_argument {
  const void* data;
  size_t size;
  int kind;
} ptxkit_argument;

/* With a NULL device, it loads into the current context. */
PTXKIT_API ptxkit_error* ptxkit_program_load(const ptxkit_artifact* artifact,
                                             const ptxkit_device* device, ptxkit_program** program);
PTXKIT_API ptxkit_error* ptxkit_program_kernel(const ptxkit_program* program, const char* name,
                                               ptxkit_kernel** kernel);
PTXKIT_API ptxkit_error* ptxkit_program_global(const ptxkit_program* program, const char* name,
                                               ptxkit_buffer** buffer);
/* The CUmodule, which lasts as long as the program or one of its kernels. */
PTXKIT_API void* ptxkit_program_handle(const ptxkit_program* program);
PTXKIT_API void ptxkit_program_destroy(ptxkit_program* program);

PTXKIT_API ptxkit_error* ptxkit_kernel_launch(const ptxkit_kernel* kernel,
                                              const ptxkit_launch_config* config,
                                              const ptxkit_argument* arguments, size_t count);
/* Takes each argument from its parameter's offset in one block of `size` bytes. */
PTXKIT_API ptxkit_error* ptxkit_kernel_launch_packed(const ptxkit_kernel* kernel,
                                                     const ptxkit_launch_config* config,
                                                     const void* arguments, size_t size);
PTXKIT_API ptxkit_error* ptxkit_kernel_max_blocks_per_multiprocessor(const ptxkit_kernel* kernel,
                                                                     int block_threads,
                                                                     size_t shared_bytes,
                                                                     int* blocks);
PTXKIT_API ptxkit_error* ptxkit_kernel_max_active_clusters(const ptxkit_kernel* kernel,
                                                           const ptxkit_launch_config* config,
                                                           int* clusters);
PTXKIT_API ptxkit_error* ptxkit_kernel_suggested_block_threads(const ptxkit_kernel* kernel,
                                                               size_t shared_bytes, int* threads);
PTXKIT_API const char* ptxkit_kernel_symbol(const ptxkit_kernel* kernel);
/* The CUfunction, which lasts as long as the kernel or its program. */
PTXKIT_API void* ptxkit_kernel_handle(const ptxkit_kernel* kernel);
PTXKIT_API void ptxkit_kernel_destroy(ptxkit_kernel* kernel);

typedef struct ptxkit_tensor_dimension {
  int64_t size;
  int64_t stride_bytes; /* -1 for packed */
  int box;
  int step;
} ptxkit_tensor_dimension;

typedef struct ptxkit_tiled_tensor {
  size_t struct_size;
  const void* address;
  const ptxkit_tensor_dimension* dimensions; /* the contiguous one first */
  size_t rank;
  int element; /* a CUtensorMapDataType, as ptxkit::TensorElement numbers them */
  int swizzle_bytes;
  int l2_promotion_bytes;
  int fill_with_nan;
} ptxkit_tiled_tensor;

#define PTXKIT_TILED_TENSOR(element, address, dimensions, rank) \
  {sizeof(ptxkit_tiled_tensor), (address), (dimensions), (rank), (element), 0, 0, 0}

/* Writes 128 bytes to `map`, which needs no alignment. */
PTXKIT_API ptxkit_error* ptxkit_tensor_map_tiled(const ptxkit_device* device,
                                                 const ptxkit_tiled_tensor* tensor, void* map);

/* D = activation(alpha * scale_a * scale_b * A * B^T + beta * C + bias) + residual. The fields are
 * those of ptxkit/gemm_problem.h, and 0 is the default of each. */

enum {
  PTXKIT_TYPE_F16 = 1,
  PTXKIT_TYPE_BF16 = 2,
  PTXKIT_TYPE_F32 = 3,
  PTXKIT_TYPE_TF32 = 4,
  PTXKIT_TYPE_F8E4M3 = 5,
  PTXKIT_TYPE_F8E5M2 = 6
};

enum {
  PTXKIT_ACTIVATION_NONE = 0,
  PTXKIT_ACTIVATION_RELU = 1,
  PTXKIT_ACTIVATION_GELU = 2,
  PTXKIT_ACTIVATION_SILU = 3,
  PTXKIT_ACTIVATION_SWIGLU = 4
};

enum { PTXKIT_BACKEND_AUTOMATIC = 0, PTXKIT_BACKEND_JIT = 1, PTXKIT_BACKEND_CUBLASLT = 2 };

enum { PTXKIT_SCALING_TENSOR = 0, PTXKIT_SCALING_ROW = 1, PTXKIT_SCALING_BLOCK = 2 };

enum { PTXKIT_GROUPS_OFFSETS = 0, PTXKIT_GROUPS_MASKED = 1 };

typedef struct ptxkit_gemm_problem {
  size_t struct_size;
  int64_t m, n, k;
  int input, output;
  int transposed_a, transposed_b;
  int64_t lda, ldb, ldd;
  int64_t batch, stride_a, stride_b, stride_d;
  int alignment;
  int addend, bias, scaled, residual;
  int activation;
  const char* custom_epilogue;
  int backend;
  int tune;
  /* m is only the largest, and ptxkit_gemm_run_rows gives each run's. */
  int64_t dynamic_m;
  int dependent_launch, constant_b;
  /* Row and block scaling turn `scaled` on. */
  int scaling;
  int groups, group_layout, expected_group_rows;
} ptxkit_gemm_problem;

/* clang-format off */
#define PTXKIT_GEMM_PROBLEM(m, n, k, input) \
  {sizeof(ptxkit_gemm_problem), (m), (n), (k), (input), \
   0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0}
/* clang-format on */

typedef struct ptxkit_gemm_arguments {
  size_t struct_size;
  const void* a;
  const void* b;
  void* d;
  float alpha, beta;
  const void* c;
  const void* bias;
  const void* scale_a;
  const void* scale_b;
  const void* residual;
  const void* epilogue_data;
  /* Lends ptxkit_gemm_workspace_bytes_for() or more. Null uses the stream's shared one. */
  void* workspace;
  size_t workspace_bytes;
  /* An int32_t on the GPU for each group: its end, or with masked groups its count. */
  const void* group_rows;
  /* Of block scales, in floats. 0 is the default. */
  int64_t scale_pitch_a, scale_pitch_b;
} ptxkit_gemm_arguments;

/* clang-format off */
#define PTXKIT_GEMM_ARGUMENTS(a, b, d) \
  {sizeof(ptxkit_gemm_arguments), (a), (b), (d), \
   1, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, 0, 0}
/* clang-format on */

PTXKIT_API ptxkit_error* ptxkit_gemm_create(const ptxkit_device* device,
                                            const ptxkit_compiler* compiler,
                                            const ptxkit_gemm_problem* problem, ptxkit_gemm** gemm);
PTXKIT_API ptxkit_error* ptxkit_gemm_run(const ptxkit_gemm* gemm,
                                         const ptxkit_gemm_arguments* arguments, void* stream);
PTXKIT_API ptxkit_error* ptxkit_gemm_run_rows(const ptxkit_gemm* gemm, int64_t m,
                                              const ptxkit_gemm_arguments* arguments, void* stream);
PTXKIT_API size_t ptxkit_gemm_workspace_bytes(const ptxkit_gemm* gemm);
PTXKIT_API size_t ptxkit_gemm_workspace_bytes_for(const ptxkit_gemm* gemm, int64_t m);
PTXKIT_API int ptxkit_gemm_backend(const ptxkit_gemm* gemm);
PTXKIT_API const char* ptxkit_gemm_description(const ptxkit_gemm* gemm);
PTXKIT_API void ptxkit_gemm_destroy(ptxkit_gemm* gemm);

/* From bf16 or f16 to e4m3, with row or block scales. */

PTXKIT_API ptxkit_error* ptxkit_quantizer_create(const ptxkit_device* device,
                                                 const ptxkit_compiler* compiler, int64_t k,
                                                 int input, int scaling,
                                                 ptxkit_quantizer** quantizer);
PTXKIT_API ptxkit_error* ptxkit_quantizer_run(const ptxkit_quantizer* quantizer, const void* input,
                                              void* output, void* scales, int64_t m,
                                              int masked_groups, void* stream);
PTXKIT_API void ptxkit_quantizer_destroy(ptxkit_quantizer* quantizer);

/* Verifying and timing GEMM kernels. One thread at a time may use a comparison. */

/* PREPARE has no arguments or stream, and comes once for each problem. Only RUN is timed, in a
 * graph. BEFORE and AFTER are for a kernel that keeps operands in layouts of its own. */
enum { PTXKIT_STEP_PREPARE, PTXKIT_STEP_BEFORE, PTXKIT_STEP_RUN, PTXKIT_STEP_AFTER };

/* `problem` counts from 0. It returns 0, or an error's code after it has set `*message`, which is
 * copied at once. PTXKIT_ERROR_UNSUPPORTED, up to the first run, leaves the problem out. */
typedef int (*ptxkit_gemm_contender)(void* context, int step, size_t problem,
                                     const ptxkit_gemm_arguments* arguments, void* stream,
                                     const char** message);
/* Told of each step as it starts. Anything but 0 stops the comparison. */
typedef int (*ptxkit_gemm_progress)(void* context, const char* step);

PTXKIT_API ptxkit_error* ptxkit_gemm_comparison_create(const ptxkit_option* options, size_t count,
                                                       ptxkit_gemm_comparison** comparison);
/* `group_rows` is a count on the host for each group. It and the two names may be NULL. */
PTXKIT_API ptxkit_error* ptxkit_gemm_comparison_add(ptxkit_gemm_comparison* comparison,
                                                    const ptxkit_gemm_problem* problem,
                                                    const int32_t* group_rows, const char* name,
                                                    const char* class_name);
PTXKIT_API ptxkit_error* ptxkit_gemm_comparison_add_contender(ptxkit_gemm_comparison* comparison,
                                                              const char* name,
                                                              ptxkit_gemm_contender contender,
                                                              void* context);
/* Gives the report as JSON. `progress` may be NULL. */
PTXKIT_API ptxkit_error* ptxkit_gemm_comparison_run(const ptxkit_gemm_comparison* comparison,
                                                    const ptxkit_device* device,
                                                    const ptxkit_compiler* compiler,
                                                    ptxkit_gemm_progress progress, void* context,
                                                    ptxkit_bytes** report);
PTXKIT_API void ptxkit_gemm_comparison_destroy(ptxkit_gemm_comparison* comparison);
/* Writes a report of this or an earlier release as "text", "candidates", "html" or "json". */
PTXKIT_API ptxkit_error* ptxkit_gemm_report_convert(const char* json, size_t size,
                                                    const char* format, ptxkit_bytes** converted);

#ifdef __cplusplus
}
#endif

#endif
