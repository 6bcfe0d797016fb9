// What Triton calls for every launch, in place of the C that it would build.

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "kernel.h"

namespace ptxkit::python {
namespace {

using TensorMapBytes = std::array<std::uint64_t, 16>;

[[noreturn]] void raiseAs(PyObject* type, const std::string& message) {
  PyErr_SetObject(type, toText(message).ptr());
  throw nb::python_error();
}

std::int64_t toInteger(nb::handle value) {
  const std::int64_t number = PyLong_AsLongLong(value.ptr());
  if (number == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  return number;
}

std::uint64_t toBits(nb::handle value) {
  const std::uint64_t bits = PyLong_AsUnsignedLongLongMask(value.ptr());
  if (bits == UINT64_MAX && PyErr_Occurred() != nullptr) throw nb::python_error();
  return bits;
}

class TritonRuntime {
 public:
  /// `kernels` maps each CUfunction to its Kernel. `raiseStatus(action, status)` raises a driver's
  /// error, and `setDevice(ordinal)` makes a primary context current. `hookChain` is Triton's class
  /// HookChain. The three numbers are the addresses of the driver's functions.
  TritonRuntime(nb::dict kernels, nb::object raiseStatus, nb::object setDevice,
                nb::object hookChain, std::uintptr_t getContext, std::uintptr_t pointerGetAttribute,
                std::uintptr_t tensorMapEncodeTiled, bool correctsSmallTensors)
      : kernels_(std::move(kernels)),
        raiseStatus_(std::move(raiseStatus)),
        setDevice_(std::move(setDevice)),
        hookChain_(std::move(hookChain)),
        getContext_(reinterpret_cast<GetContext>(getContext)),
        pointerGetAttribute_(reinterpret_cast<PointerGetAttribute>(pointerGetAttribute)),
        tensorMapEncodeTiled_(reinterpret_cast<TensorMapEncodeTiled>(tensorMapEncodeTiled)),
        correctsSmallTensors_(correctsSmallTensors) {}

  /// The parameters are those of utils.launch() in Triton 3.9.
  void launch(nb::handle gridX, nb::handle gridY, nb::handle gridZ, nb::handle stream,
              nb::handle function, nb::handle cooperative, nb::handle dependent,
              const nb::tuple& resources, nb::handle metadata, nb::handle enterHook,
              nb::handle exitHook, nb::handle globalScratch, nb::handle profileScratch,
              const nb::bytes& layout, nb::handle /*signature*/, nb::handle arguments) const {
    // Another thread may unload it while this one waits for the driver.
    const nb::object held = kernels_[function];
    const auto& kernel = nb::cast<const Kernel&>(held);
    ensureContext(kernel.ordinal);
    const std::int64_t warps = toInteger(resources[0]), clusterBlocks = toInteger(resources[1]);
    ptxkit_launch_config config =
        PTXKIT_LAUNCH_CONFIG(toInteger(gridX) * clusterBlocks, 32 * warps);
    config.grid[1] = toInteger(gridY);
    config.grid[2] = toInteger(gridZ);
    // To Triton, a negative grid is an empty one.
    for (std::int64_t& side : config.grid) side = std::max<std::int64_t>(side, 0);
    if (clusterBlocks != 1)
      std::ranges::copy(std::array<std::int64_t, 3>{clusterBlocks, 1, 1}, config.cluster);
    config.shared_bytes = toInteger(resources[2]);
    config.stream = toAddress(stream);
    config.cooperative = isTrue(cooperative);
    config.programmatic_dependency = isTrue(dependent);

    callHook(enterHook, metadata);
    Packing packing{kernel, std::vector<char>(kernel.packedBytes)};
    pack(packing, layout.c_str(), arguments);
    // A kernel that came as PTX has these in its signature.
    for (const nb::handle scratch : {globalScratch, profileScratch}) {
      if (packing.next < kernel.parameters.size()) pack(packing, "p", scratch);
    }
    if (packing.next != kernel.parameters.size()) refuseSignature(kernel);

    ptxkit_error* error = withoutGil([&] {
      return ptxkit_kernel_launch_packed(kernel.get(), &config, packing.bytes.data(),
                                         packing.bytes.size());
    });
    if (error != nullptr) {
      const std::string message = std::string("Triton Error [CUDA]: ") +
                                  ptxkit_error_message(error) +
                                  "\nremedy: " + ptxkit_error_remedy(error);
      ptxkit_error_destroy(error);
      raiseAs(PyExc_RuntimeError, message);
    }
    callHook(exitHook, metadata);
  }

  /// `call` is what Triton 3.6 hands its launcher, for a kernel with no scratch memory.
  void launchPlain(const nb::bytes& layout, nb::handle cooperative, nb::handle dependent,
                   const nb::args& call) const {
    constexpr Py_ssize_t kSettings = 9;
    const nb::object arguments = nb::steal(PyTuple_GetSlice(call.ptr(), kSettings, PY_SSIZE_T_MAX));
    if (!arguments.is_valid()) throw nb::python_error();
    if (call.size() < kSettings) {
      raiseAs(PyExc_TypeError,
              "a launch needs the grid, stream and function, two metadata and two hooks");
    }
    launch(call[0], call[1], call[2], call[3], call[4], cooperative, dependent, nb::tuple(call[5]),
           call[6], call[7], call[8], nb::none(), nb::none(), layout, nb::none(), arguments);
  }

  /// Triton also uses the driver's packed 4-bit types, which TensorMap does not have.
  nb::bytes tensorMap(std::uintptr_t address, int swizzle, int elementBytes, int element,
                      nb::handle givenBox, nb::handle givenShape, nb::handle givenStrides,
                      int fill) const {
    constexpr std::size_t kMostDimensions = 5;
    constexpr int kL2Promotion128Bytes = 2;
    const nb::tuple box(givenBox), shape(givenShape), strides(givenStrides);
    const std::size_t rank = box.size();
    if (rank == 0 || rank > kMostDimensions || shape.size() != rank || strides.size() != rank) {
      raiseAs(PyExc_RuntimeError,
              "a tensor descriptor needs a shape, strides and a block of one rank, from 1 to 5");
    }
    if (tensorMapEncodeTiled_ == nullptr) {
      raiseAs(PyExc_RuntimeError, "tensor descriptors need a driver for CUDA 12 or newer");
    }
    ensureContext(0);
    std::array<std::uint64_t, kMostDimensions + 1> sizes{}, strideBytes{};
    std::array<std::uint32_t, kMostDimensions> extents{}, steps{1, 1, 1, 1, 1};
    std::uint64_t lastByte = 0;
    for (std::size_t i = 0; i < rank; ++i) {
      const std::size_t axis = rank - 1 - i;
      sizes[i] = toInteger(shape[axis]);
      strideBytes[i] = elementBytes * (i == 0 ? 1 : toInteger(strides[axis]));
      extents[i] = toInteger(box[axis]);
      lastByte += (sizes[i] - 1) * strideBytes[i];
    }
    alignas(128) TensorMapBytes map{};
    if (const int status = tensorMapEncodeTiled_(
            &map, element, rank, address, sizes.data(), strideBytes.data() + 1, extents.data(),
            steps.data(), 0, swizzle, kL2Promotion128Bytes, fill)) {
      call(raiseStatus_,
           toText("the tensor descriptor of shape " + reprOf(shape) + ", strides " +
                  reprOf(strides) + " and block " + reprOf(box)),
           nb::int_(status));
    }
    // Drivers up to CUDA 13.1 set this bit for tensors too small for it. CUTLASS clears it too.
    if (correctsSmallTensors_ && lastByte + 1 < 128 * 1024) map[1] &= ~(std::uint64_t{1} << 21);
    return nb::bytes(map.data(), sizeof(map));
  }

 private:
  using GetContext = int (*)(void**);
  using PointerGetAttribute = int (*)(void*, int, std::uint64_t);
  using TensorMapEncodeTiled = int (*)(void*, int, std::uint32_t, std::uintptr_t,
                                       const std::uint64_t*, const std::uint64_t*,
                                       const std::uint32_t*, const std::uint32_t*, int, int, int,
                                       int);

  struct Packing {
    const Kernel& kernel;
    std::vector<char> bytes;
    std::size_t next = 0;
  };

  /// Triton passes two chains to every launch, and each costs a Python frame though it is empty.
  void callHook(nb::handle hook, nb::handle metadata) const {
    static Attribute calls("calls");
    if (hook.is_none() || (hook.type().is(hookChain_) && !isTrue(calls.of(hook)))) return;
    call(hook, metadata);
  }

  /// A new thread has none, and the driver needs one to look up a pointer.
  void ensureContext(int ordinal) const {
    void* context = nullptr;
    if (getContext_(&context) != 0 || context == nullptr) call(setDevice_, nb::int_(ordinal));
  }

  [[noreturn]] static void refuseSignature(const Kernel& kernel) {
    raiseAs(PyExc_TypeError, "the arguments of '" + kernel.name +
                                 "' do not match the signature that it was compiled for");
  }

  /// Packs `value` as the first item of `layout`, and gives the rest of that.
  const char* pack(Packing& packing, const char* layout, nb::handle value) const {
    const char letter = *layout++;
    if (letter == '-') return layout;
    if (letter == '(') {
      for (const nb::handle item : nb::tuple(value)) {
        if (*layout == ')') refuseSignature(packing.kernel);
        layout = pack(packing, layout, item);
      }
      if (*layout != ')') refuseSignature(packing.kernel);
      return layout + 1;
    }
    if (packing.next == packing.kernel.parameters.size()) refuseSignature(packing.kernel);
    const Parameter& parameter = packing.kernel.parameters[packing.next++];
    char* to = packing.bytes.data() + parameter.offset;
    if (parameter.size > sizeof(std::uint64_t) || letter == 'm') {
      if (parameter.size != sizeof(TensorMapBytes) || letter != 'm')
        refuseSignature(packing.kernel);
      std::memcpy(to, tensorMapOf(value, parameter), parameter.size);
    } else {
      const std::uint64_t bits = scalarOf(letter, value, parameter);
      std::memcpy(to, &bits, parameter.size);
    }
    return layout;
  }

  std::uint64_t scalarOf(char letter, nb::handle value, const Parameter& parameter) const {
    static Imported packStruct("struct", "pack");
    switch (letter) {
      case 'p':
        return pointerOf(value, parameter);
      case 'd':
        return std::bit_cast<std::uint64_t>(toDouble(value));
      case 'f':
        return std::bit_cast<std::uint32_t>(static_cast<float>(toDouble(value)));
      case 'b':  // Triton truncates.
        return std::bit_cast<std::uint32_t>(static_cast<float>(toDouble(value))) >> 16;
      case 'e': {
        std::uint16_t half = 0;
        std::memcpy(&half, nb::bytes(packStruct(nb::str("e"), value)).data(), sizeof(half));
        return half;
      }
      default:
        return integerOf(value, parameter);
    }
  }

  static std::uint64_t integerOf(nb::handle value, const Parameter& parameter) {
    if (parameter.size == sizeof(std::uint64_t)) return toBits(value);
    const std::int64_t number = toInteger(value), range = std::int64_t{1} << 8 * parameter.size;
    if (number < -range / 2 || number >= range) {
      raiseAs(PyExc_OverflowError, parameter.name + " is " + reprOf(value) +
                                       ", which needs more than " +
                                       std::to_string(8 * parameter.size) + " bits");
    }
    return number;
  }

  std::uint64_t pointerOf(nb::handle value, const Parameter& parameter) const {
    constexpr int kDevicePointer = 3, kInvalidValue = 1;
    static Attribute dataPtr("data_ptr");
    if (value.is_none()) return 0;
    if (PyLong_Check(value.ptr())) return toBits(value);
    std::uint64_t address = 0;
    try {
      address = toBits(dataPtr.callOn(value));
    } catch (const nb::python_error& error) {
      if (!error.matches(PyExc_AttributeError)) throw;
      raiseAs(PyExc_TypeError, parameter.name + " is a " + typeNameOf(value) +
                                   "; pass an address, or an object with data_ptr()");
    }
    // The GPU may know pinned host memory by another address.
    const int status = address != 0 ? pointerGetAttribute_(&address, kDevicePointer, address) : 0;
    if (status == kInvalidValue) {
      raiseAs(PyExc_ValueError,
              "Pointer " + parameter.name +
                  " cannot be accessed from Triton (cpu tensor?); move it to the GPU");
    }
    if (status != 0) call(raiseStatus_, toText(parameter.name), nb::int_(status));
    return address;
  }

  static const void* tensorMapOf(nb::handle value, const Parameter& parameter) {
    if (PyBytes_Check(value.ptr()) && PyBytes_Size(value.ptr()) == sizeof(TensorMapBytes)) {
      return PyBytes_AsString(value.ptr());
    }
    // Triton's own object has the map at the first 128-byte boundary after its head.
    if (typeNameOf(value).ends_with("PyCUtensorMap"))
      return reinterpret_cast<char*>(value.ptr()) + 128;
    raiseAs(PyExc_TypeError,
            parameter.name + " is a " + typeNameOf(value) + "; pass a tensor descriptor");
  }

  nb::dict kernels_;
  nb::object raiseStatus_, setDevice_, hookChain_;
  GetContext getContext_;
  PointerGetAttribute pointerGetAttribute_;
  TensorMapEncodeTiled tensorMapEncodeTiled_;
  bool correctsSmallTensors_;
};

}  // namespace

void bindTriton(nb::module_& module) {
  module.def("library_path", [] {
    Dl_info library{};
    dladdr(reinterpret_cast<void*>(&ptxkit_kernel_launch_packed), &library);
    return nb::bytes(library.dli_fname);
  });
  const auto any = nb::arg().none();
  nb::class_<TritonRuntime>(module, "TritonRuntime")
      .def(nb::init<nb::dict, nb::object, nb::object, nb::object, std::uintptr_t, std::uintptr_t,
                    std::uintptr_t, bool>())
      .def("launch", &TritonRuntime::launch, any, any, any, any, any, any, any, nb::arg(), any, any,
           any, any, any, nb::arg(), any, any)
      .def("launch_plain", &TritonRuntime::launchPlain)
      .def("tensor_map", &TritonRuntime::tensorMap);
}

}  // namespace ptxkit::python
