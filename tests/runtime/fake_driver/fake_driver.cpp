#include "fake_driver.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <list>
#include <memory>
#include <mutex>
#include <utility>

#include "vendor/driver_api.h"

using namespace ptxkit::vendor;
using ptxkit::test::FakeDriver;
using ptxkit::test::FakeLaunch;

namespace {

struct Context {
  int ordinal;
  unsigned long long id;
  std::size_t limit = 0;
};
struct Function {
  std::string symbol;
  Context* context;
  int maxDynamicShared = 48 * 1024;
};
struct Module {
  std::list<Function> functions;
  int global[4]{};
};
struct UserObject {
  ~UserObject() { destroy(data); }
  void* data;
  CUhostFn destroy;
};
struct Graph {
  std::size_t nodes = 0;
  std::vector<std::shared_ptr<UserObject>> objects;
};
struct Stream {
  Context* context;
  unsigned long long id;
  Graph* capture = nullptr;
  std::uint64_t captureId = 0;
};

FakeDriver fake;
/// Only modules and launches may come on several threads at once.
std::mutex modulesMutex, launchesMutex;
/// The primary context of each GPU, then a host's own on the first.
Context contexts[] = {{0, 1}, {1, 2}, {0, 3}};
thread_local Context* current = nullptr;
thread_local int captureMode = 0;
int capturesUnderWay = 0;
unsigned long long lastId = 0;

Stream* asStream(CUstream stream) { return static_cast<Stream*>(stream); }

CUresult injected(const char* name) {
  if (fake.callsBeforeFault && (*fake.callsBeforeFault)-- <= 0) return CUDA_ERROR_LAUNCH_FAILED;
  const auto failure = fake.failures.find(name);
  return failure != fake.failures.end() ? failure->second : CUDA_SUCCESS;
}

CUresult inContext(const char* name) {
  return current != nullptr ? injected(name) : CUDA_ERROR_INVALID_CONTEXT;
}

/// For the calls that a capture forbids unless the thread's mode is relaxed.
CUresult unsafeCall(const char* name) {
  const bool forbidden = capturesUnderWay > 0 && captureMode != CU_STREAM_CAPTURE_MODE_RELAXED;
  return forbidden ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED : inContext(name);
}

CUresult queue(const char* name, CUstream handle) {
  Stream* stream = asStream(handle);
  if (stream != nullptr && stream->context != current) return CUDA_ERROR_INVALID_HANDLE;
  if (stream != nullptr && stream->capture != nullptr) ++stream->capture->nodes;
  return inContext(name);
}

CUresult copy(const char* name, void* to, const void* from, std::size_t bytes, CUstream stream) {
  std::memcpy(to, from, bytes);
  return queue(name, stream);
}

CUresult launch(const char* name, const CUlaunchConfig& c, CUfunction handle, void** values) {
  const auto& function = *static_cast<Function*>(handle);
  if (function.context != current) return CUDA_ERROR_INVALID_HANDLE;
  if (static_cast<int>(c.sharedMemBytes) > function.maxDynamicShared) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  FakeLaunch seen{name,
                  function.symbol,
                  {c.gridDimX, c.gridDimY, c.gridDimZ},
                  {c.blockDimX, c.blockDimY, c.blockDimZ},
                  c.sharedMemBytes,
                  c.hStream,
                  std::this_thread::get_id()};
  for (unsigned i = 0; i < c.numAttrs; ++i) {
    const unsigned* value = c.attrs[i].value;
    seen.attributes[c.attrs[i].id] = {value[0], value[1], value[2]};
  }
  for (const std::size_t size : fake.argumentSizes) {
    seen.arguments.emplace_back(static_cast<const char*>(*values++), size);
  }
  if (fake.beforeLaunch) fake.beforeLaunch(seen);
  const std::scoped_lock lock(launchesMutex);
  fake.launches.push_back(seen);
  return queue(name, c.hStream);
}

void* hostAddress(CUdeviceptr address) { return reinterpret_cast<void*>(address); }

/// Stores the answer of an entry point that succeeds.
template <class Slot, class Value>
CUresult give(Slot* slot, Value value) {
  *slot = value;
  return CUDA_SUCCESS;
}

}  // namespace

#define CHECK(call) \
  if (const CUresult status = (call)) return status

#pragma GCC visibility push(default)
extern "C" {

// Declared from the loader's own table, so that a definition with another signature is an error.
#define DECLARE(member, name, suffix, api, ...) CUresult name##suffix(__VA_ARGS__);
PTXKIT_DRIVER_REQUIRED(DECLARE)
PTXKIT_DRIVER_OPTIONAL(DECLARE)

FakeDriver* fakeDriver() { return &fake; }

/// Replaces the host's own context with a new one, which has the same handle.
CUcontext fakeNewContext() {
  ++contexts[2].id;
  return &contexts[2];
}

// These three are for tests in Python, which cannot read a FakeDriver.
void fakeRecordArguments(const std::size_t* sizes, std::size_t count) {
  fake.argumentSizes.assign(sizes, sizes + count);
}

/// As numbers: grid, block, shared bytes, stream, the attributes' IDs as bits, the arguments'
/// bytes.
std::size_t fakeLastLaunch(std::uint64_t* numbers) {
  const FakeLaunch& seen = fake.launches.back();
  std::uint64_t attributes = 0;
  for (const auto& [id, value] : seen.attributes) attributes |= 1U << id;
  std::uint64_t* end = std::ranges::copy(seen.grid, numbers).out;
  end = std::ranges::copy(seen.block, end).out;
  *end++ = seen.sharedBytes;
  *end++ = reinterpret_cast<std::uintptr_t>(seen.stream);
  *end++ = attributes;
  for (const std::string& argument : seen.arguments) {
    for (const unsigned char byte : argument) *end++ = byte;
  }
  return end - numbers;
}

void fakeLastTensorMap(std::uint64_t* numbers) { std::ranges::copy(fake.tensorMap, numbers); }

// clang-format off
CUresult cuInit(unsigned) { return injected(__func__); }
CUresult cuDriverGetVersion(int* version) { return give(version, FAKE_CUDA_VERSION); }
CUresult cuGetErrorName(CUresult status, const char** name) {
#define NAME(constant, value) if (status == (value)) return give(name, #constant);
  PTXKIT_DRIVER_CONSTANTS(NAME)
  return CUDA_ERROR_INVALID_VALUE;
}
CUresult cuGetErrorString(CUresult, const char** text) { return give(text, "fake failure"); }

CUresult cuDeviceGet(CUdevice* device, int ordinal) { return give(device, ordinal); }
CUresult cuDeviceGetCount(int* count) { return give(count, 2); }
CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  std::snprintf(name, size, "Fake GPU %d", device);
  return CUDA_SUCCESS;
}
CUresult cuDeviceGetAttribute(int* value, int attribute, CUdevice device) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return give(value, 9 - device);
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return give(value, 0);
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
      return give(value, FakeDriver::kMaxSharedBytes);
    default: return give(value, 1000 + attribute);
  }
}
CUresult cuDeviceTotalMem_v2(std::size_t* bytes, CUdevice) { return give(bytes, 80ULL << 30); }
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return give(context, &contexts[device]);
}
CUresult cuCtxGetCurrent(CUcontext* context) { return give(context, current); }
CUresult cuCtxSetCurrent(CUcontext context) { return give(&current, static_cast<Context*>(context)); }
CUresult cuCtxGetDevice(CUdevice* device) { CHECK(inContext(__func__)); return give(device, current->ordinal); }
CUresult cuCtxSynchronize() { return inContext(__func__); }

CUresult cuMemAlloc_v2(CUdeviceptr* address, std::size_t bytes) {
  CHECK(unsafeCall(__func__));
  if (bytes == 0) return CUDA_ERROR_INVALID_VALUE;
  if (bytes > 1 << 30) return CUDA_ERROR_OUT_OF_MEMORY;
  ++fake.liveAllocations;
  void* memory = std::aligned_alloc(256, (bytes + 255) / 256 * 256);
  return give(address, reinterpret_cast<CUdeviceptr>(std::memset(memory, 0xcd, bytes)));
}
CUresult cuMemFree_v2(CUdeviceptr address) {
  CHECK(unsafeCall(__func__));
  --fake.liveAllocations;
  std::free(hostAddress(address));
  return CUDA_SUCCESS;
}
CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void* from, std::size_t bytes, CUstream stream) {
  return copy(__func__, hostAddress(to), from, bytes, stream);
}
CUresult cuMemcpyDtoHAsync_v2(void* to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return copy(__func__, to, hostAddress(from), bytes, stream);
}
CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return copy(__func__, hostAddress(to), hostAddress(from), bytes, stream);
}
CUresult cuMemcpy2DAsync_v2(const CUDA_MEMCPY2D* rows, CUstream stream) {
  for (std::size_t row = 0; row < rows->Height; ++row) {
    CHECK(copy(__func__, hostAddress(rows->dstDevice + row * rows->dstPitch),
               hostAddress(rows->srcDevice + row * rows->srcPitch), rows->WidthInBytes, stream));
  }
  return CUDA_SUCCESS;
}
CUresult cuMemsetD8Async(CUdeviceptr address, unsigned char byte, std::size_t bytes, CUstream stream) {
  std::memset(hostAddress(address), byte, bytes);
  return queue(__func__, stream);
}

CUresult cuStreamCreate(CUstream* stream, unsigned) {
  CHECK(inContext(__func__));
  ++fake.liveStreams;
  return give(stream, new Stream{current, ++lastId});
}
CUresult cuStreamDestroy_v2(CUstream stream) { delete asStream(stream); --fake.liveStreams; return CUDA_SUCCESS; }
CUresult cuStreamSynchronize(CUstream stream) { CHECK(unsafeCall(__func__)); return queue(__func__, stream); }
CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) { return give(context, asStream(stream)->context); }
CUresult cuStreamBeginCapture_v2(CUstream stream, int) {
  if (stream == nullptr) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  CHECK(injected(__func__));
  ++capturesUnderWay;
  asStream(stream)->captureId = ++lastId;
  return give(&asStream(stream)->capture, new Graph);
}
CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  --capturesUnderWay;
  std::unique_ptr<Graph> captured(std::exchange(asStream(stream)->capture, nullptr));
  CHECK(injected(__func__));
  return give(graph, captured.release());
}
CUresult cuStreamIsCapturing(CUstream stream, int* status) {
  return give(status, stream != nullptr && asStream(stream)->capture != nullptr ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE);
}
CUresult cuStreamGetCaptureInfo_v2(CUstream stream, int* status, std::uint64_t* id, CUgraph* graph,
                                   const CUgraphNode**, std::size_t*) {
  *id = asStream(stream)->captureId;
  *graph = asStream(stream)->capture;
  return cuStreamIsCapturing(stream, status);
}
CUresult cuThreadExchangeStreamCaptureMode(int* mode) { std::swap(*mode, captureMode); return CUDA_SUCCESS; }

// The clock is the number of launches, each of which takes a millisecond.
CUresult cuEventCreate(CUevent* event, unsigned) { CHECK(injected(__func__)); return give(event, new float(0)); }
CUresult cuEventDestroy_v2(CUevent event) { delete static_cast<float*>(event); return CUDA_SUCCESS; }
CUresult cuEventRecordWithFlags(CUevent event, CUstream stream, unsigned) {
  *static_cast<float*>(event) = fake.launches.size();
  return queue(__func__, stream);
}
CUresult cuEventSynchronize(CUevent) { return unsafeCall(__func__); }
CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  CHECK(injected(__func__));
  return give(milliseconds, *static_cast<float*>(end) - *static_cast<float*>(start));
}

#if FAKE_CUDA_VERSION >= 11040
CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph, unsigned long long) {
  CHECK(injected(__func__));
  return give(executable, new Graph(*static_cast<Graph*>(graph)));
}
#endif
CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode*, std::size_t* count) { return give(count, static_cast<Graph*>(graph)->nodes); }
CUresult cuGraphLaunch(CUgraphExec, CUstream stream) { return queue(__func__, stream); }
CUresult cuGraphDestroy(CUgraph graph) { delete static_cast<Graph*>(graph); return CUDA_SUCCESS; }
CUresult cuGraphExecDestroy(CUgraphExec executable) { return cuGraphDestroy(executable); }
CUresult cuGraphRetainUserObject(CUgraph graph, CUuserObject object, unsigned, unsigned) {
  CHECK(injected(__func__));
  static_cast<Graph*>(graph)->objects.emplace_back(static_cast<UserObject*>(object));
  return CUDA_SUCCESS;
}
CUresult cuUserObjectCreate(CUuserObject* object, void* data, CUhostFn destroy, unsigned, unsigned) {
  return give(object, new UserObject{data, destroy});
}
CUresult cuUserObjectRelease(CUuserObject object, unsigned) { delete static_cast<UserObject*>(object); return CUDA_SUCCESS; }

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned count, int* options, void** values) {
  CHECK(unsafeCall(__func__));
  const std::scoped_lock lock(modulesMutex);
  const std::string& text = fake.images.emplace_back(static_cast<const char*>(image));
  if (text.starts_with("foreign")) return CUDA_ERROR_NO_BINARY_FOR_GPU;
  if (text.starts_with("too new")) return CUDA_ERROR_INVALID_SOURCE;
  if (text.starts_with("broken")) {
    for (unsigned i = 0; i < count; ++i) {
      if (options[i] == CU_JIT_ERROR_LOG_BUFFER) std::snprintf(static_cast<char*>(values[i]), 32, "line 1: no good");
    }
    return CUDA_ERROR_INVALID_PTX;
  }
  ++fake.liveModules;
  return give(module, new Module);
}
CUresult cuModuleUnload(CUmodule module) {
  CHECK(unsafeCall(__func__));
  const std::scoped_lock lock(modulesMutex);
  --fake.liveModules;
  delete static_cast<Module*>(module);
  return CUDA_SUCCESS;
}
CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* symbol) {
  CHECK(unsafeCall(__func__));
  return give(function, &static_cast<Module*>(module)->functions.emplace_back(Function{symbol, current}));
}
CUresult cuModuleGetGlobal_v2(CUdeviceptr* address, std::size_t* bytes, CUmodule module, const char* symbol) {
  if (std::strcmp(symbol, "the_table") != 0) return CUDA_ERROR_NOT_FOUND;
  *bytes = sizeof(Module::global);
  return give(address, reinterpret_cast<CUdeviceptr>(static_cast<Module*>(module)->global));
}

// It has no compiler, so linking fails at its first step.
CUresult cuLinkCreate_v2(unsigned, int*, void**, CUlinkState*) { return CUDA_ERROR_INVALID_VALUE; }
CUresult cuLinkAddData_v2(CUlinkState, int, void*, std::size_t, const char*, unsigned, int*, void**) { return CUDA_ERROR_INVALID_HANDLE; }
CUresult cuLinkComplete(CUlinkState, void**, std::size_t*) { return CUDA_ERROR_INVALID_HANDLE; }
CUresult cuLinkDestroy(CUlinkState) { return CUDA_ERROR_INVALID_HANDLE; }

CUresult cuFuncGetAttribute(int* value, int attribute, CUfunction) {
  switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return give(value, FakeDriver::kMaxBlockThreads);
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: return give(value, FakeDriver::kStaticSharedBytes);
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH: return give(value, fake.requiredClusterWidth);
    default: return give(value, 0);
  }
}
CUresult cuFuncSetAttribute(CUfunction function, int attribute, int value) {
  // Triton tries a later release's attribute first.
  constexpr int kAttributesOfCuda13 = 16;
  if (attribute >= kAttributesOfCuda13) return CUDA_ERROR_INVALID_VALUE;
  if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) return CUDA_SUCCESS;
  if (value + FakeDriver::kStaticSharedBytes > FakeDriver::kMaxSharedBytes) return CUDA_ERROR_INVALID_VALUE;
  return give(&static_cast<Function*>(function)->maxDynamicShared, value);
}
CUresult cuLaunchKernel(CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
                        unsigned bz, unsigned shared, CUstream stream, void** values, void**) {
  return launch(__func__, {gx, gy, gz, bx, by, bz, shared, stream, nullptr, 0}, function, values);
}
CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx,
                                   unsigned by, unsigned bz, unsigned shared, CUstream stream, void** values) {
  return launch(__func__, {gx, gy, gz, bx, by, bz, shared, stream, nullptr, 0}, function, values);
}
CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction, int threads, std::size_t) {
  return threads > 0 ? give(blocks, 2048 / threads) : CUDA_ERROR_INVALID_VALUE;
}
CUresult cuOccupancyMaxPotentialBlockSize(int*, int* threads, CUfunction, CUoccupancyB2DSize, std::size_t, int) {
  return give(threads, FakeDriver::kMaxBlockThreads);
}

#if FAKE_CUDA_VERSION >= 12000
CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** values, void**) {
  return launch(__func__, *config, function, values);
}
CUresult cuOccupancyMaxActiveClusters(int* clusters, CUfunction, const CUlaunchConfig* config) {
  return config->numAttrs == 1 ? give(clusters, 132 / config->attrs[0].value[0]) : CUDA_ERROR_INVALID_VALUE;
}
CUresult cuCtxGetId(CUcontext context, unsigned long long* id) {
  return give(id, static_cast<Context*>(context)->id);
}
CUresult cuStreamGetId(CUstream stream, unsigned long long* id) { return give(id, stream != nullptr ? asStream(stream)->id : 0); }
CUresult cuTensorMapEncodeTiled(void* map, int type, std::uint32_t rank, void* address, const std::uint64_t* sizes,
                                const std::uint64_t* strides, const std::uint32_t* box, const std::uint32_t* steps,
                                int interleave, int swizzle, int promotion, int fill) {
  CHECK(inContext(__func__));
  std::vector<std::uint64_t>& seen = fake.tensorMap = {static_cast<std::uint64_t>(type), rank};
  seen.insert(seen.end(), sizes, sizes + rank);
  seen.insert(seen.end(), strides, strides + rank - 1);
  seen.insert(seen.end(), box, box + rank);
  seen.insert(seen.end(), steps, steps + rank);
  for (const int setting : {interleave, swizzle, promotion, fill}) seen.push_back(setting);
  return give(static_cast<void**>(map), address);
}

// Only Triton's launcher, and ptxkit's stand-in for it, call these.
CUresult cuModuleLoadData(CUmodule* module, const void* image) { return cuModuleLoadDataEx(module, image, 0, nullptr, nullptr); }
CUresult cuFuncSetCacheConfig(CUfunction, int) { return CUDA_SUCCESS; }
CUresult cuCtxGetLimit(std::size_t* value, int) { CHECK(inContext(__func__)); return give(value, current->limit); }
CUresult cuCtxSetLimit(int, std::size_t value) { CHECK(inContext(__func__)); return give(&current->limit, value); }
/// An odd address stands for memory that the GPU cannot reach.
CUresult cuPointerGetAttribute(CUdeviceptr* onDevice, int, CUdeviceptr address) {
  CHECK(inContext(__func__));
  return address % 2 == 0 ? give(onDevice, address) : CUDA_ERROR_INVALID_VALUE;
}
CUresult cuTensorMapEncodeIm2col(void* map, int type, std::uint32_t rank, void* address, const std::uint64_t* sizes,
                                 const std::uint64_t* strides, const int* lower, const int* upper, std::uint32_t channels,
                                 std::uint32_t pixels, const std::uint32_t* steps, int interleave, int swizzle,
                                 int promotion, int fill) {
  const std::uint32_t box[5] = {channels, pixels};
  CHECK(cuTensorMapEncodeTiled(map, type, rank, address, sizes, strides, box, steps, interleave, swizzle, promotion, fill));
  for (const int* corner : {lower, upper}) fake.tensorMap.insert(fake.tensorMap.end(), corner, corner + rank - 2);
  return CUDA_SUCCESS;
}
#endif
// clang-format on

}  // extern "C"
#pragma GCC visibility pop
