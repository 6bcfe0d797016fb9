"""Stands in for the C that Triton builds: its CudaUtils, and a launcher for each signature."""

from __future__ import annotations

import ctypes
import functools
import struct
from collections.abc import Sequence
from typing import Any

import triton
from triton.backends.nvidia import driver as nvidia

import ptxkit
from ptxkit._native import core

from .._patching import Patches
from . import _launcher

_STOCK_UTILS = nvidia.CudaUtils
#: By the names that Triton gives them, each with its CUdevice_attribute.
_DEVICE_PROPERTIES = {
    "max_shared_mem": 97,
    "max_num_regs": 12,
    "multiprocessor_count": 16,
    "warpSize": 10,
    "sm_clock_rate": 13,
    "mem_clock_rate": 36,
    "mem_bus_width": 37,
}
_CAPABILITY_ATTRIBUTES = (75, 76)
_FUNC_MAX_THREADS, _FUNC_LOCAL_BYTES, _FUNC_REGISTERS = 0, 3, 4
_FUNC_CLUSTER_WIDTH, _FUNC_CLUSTER_POLICY, _CLUSTER_POLICY_SPREAD = 11, 15, 1
_CACHE_PREFER_SHARED = 1
_LIMIT_PRINTF_FIFO = 1
_L2_PROMOTION_128B = 2
_DEFAULT_SHARED_BYTES = 48 * 1024

#: Triton holds only handles. These keep the kernels loaded, by CUfunction and by CUmodule.
_kernels: dict[int, core.Kernel] = {}
_modules: dict[int, ptxkit.Kernel] = {}


def install(patches: Patches) -> None:
    patches.set(nvidia, "CudaUtils", _utils)
    _launcher.install(patches)
    _drop_active_driver()


def hand_back() -> None:
    # Triton's own code unloads these from now on, so ptxkit must never do so.
    for kernel in _modules.values():
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(kernel))
    _drop_active_driver()


def _drop_active_driver() -> None:
    """Triton makes another when it needs one. A driver of the user's own stays."""
    config = triton.runtime.driver
    for name in ("_default", "_active"):
        if type(getattr(config, name)) is nvidia.CudaDriver:
            setattr(config, name, None)


def _utils() -> Utils:
    utils = _one_utils()
    # Launchers that Triton made earlier take only its own tensor maps. Ours take both kinds.
    for name, function in getattr(getattr(_STOCK_UTILS, "instance", None), "__dict__", {}).items():
        if name.startswith("fill_tma_descriptor"):
            setattr(utils, name, function)
    return utils


@functools.cache
def _one_utils() -> Utils:
    return Utils()


class Utils:
    """The members of CudaUtils in each supported release. Failures are RuntimeErrors, as there."""

    def __init__(self) -> None:
        path = triton.knobs.nvidia.libcuda_path
        self._toolkit = ptxkit.Toolkit(components=path and {"driver": f"{path}/libcuda.so.1"})
        self._driver = ptxkit.Library("driver", self._toolkit)
        self._native = core.TritonRuntime(
            _kernels,
            self._check,
            self.set_current_device,
            triton.knobs.HookChain,
            self._driver.symbol("cuCtxGetCurrent") or 0,
            self._driver.symbol("cuPointerGetAttribute") or 0,
            self._driver.symbol("cuTensorMapEncodeTiled") or 0,
            (self._driver.version or ()) <= (13, 1),
        )
        self.launch, self.launch_plain = self._native.launch, self._native.launch_plain
        self.fill_tma_descriptor = self.fill_tma_descriptor_tiled = self._native.tensor_map

    def load_binary(
        self, name: str, cubin: bytes, shared_bytes: int, device: int
    ) -> tuple[int, int, int, int, int]:
        """The module, the function, its registers, its spills in words, and its largest block."""
        try:
            artifact = ptxkit.Artifact.from_code(cubin, name)
            program = ptxkit.Program(artifact, self._current_device(device))
            kernel = program.kernel(name)
        except ptxkit.Error as error:
            raise RuntimeError(str(error)) from error
        function = ctypes.c_void_p(kernel.handle)
        if shared_bytes > _DEFAULT_SHARED_BYTES:
            self._call("cuFuncSetCacheConfig", function, _CACHE_PREFER_SHARED)
        read = functools.partial(self._read, "cuFuncGetAttribute")
        if self.get_device_capability(device) >= (9, 0) and read(_FUNC_CLUSTER_WIDTH, function) > 1:
            self._call("cuFuncSetAttribute", function, _FUNC_CLUSTER_POLICY, _CLUSTER_POLICY_SPREAD)
        _kernels[kernel.handle], _modules[program.handle] = kernel._handle, kernel
        return (
            program.handle,
            kernel.handle,
            read(_FUNC_REGISTERS, function),
            read(_FUNC_LOCAL_BYTES, function) // 4,
            read(_FUNC_MAX_THREADS, function),
        )

    def unload_module(self, module: int) -> None:
        if kernel := _modules.pop(module, None):
            del _kernels[kernel.handle]
        else:
            self._call("cuModuleUnload", ctypes.c_void_p(module))

    def get_device_properties(self, device: int) -> dict[str, int]:
        return {name: self._attribute(device, key) for name, key in _DEVICE_PROPERTIES.items()}

    def get_device_capability(self, device: int) -> tuple[int, ...]:
        return tuple(self._attribute(device, key) for key in _CAPABILITY_ATTRIBUTES)

    def get_current_device(self) -> int:
        self._ensure_context(0)
        return self._read("cuCtxGetDevice")

    def set_current_device(self, device: int) -> None:
        self._call("cuInit", 0)
        context = ctypes.c_void_p()
        self._call("cuDevicePrimaryCtxRetain", ctypes.byref(context), device)
        self._call("cuCtxSetCurrent", context)

    def get_default_stream(self, device: int) -> int:
        self.set_current_device(device)
        return 0

    def is_stream_capturing(self, stream: int) -> bool:
        status = ctypes.c_int()
        self._call("cuStreamIsCapturing", ctypes.c_void_p(stream), ctypes.byref(status))
        return status.value != 0

    def cuOccupancyMaxActiveClusters(self, function: int, shared_bytes: int, blocks: int) -> int:
        # Triton asks for a block of 128 threads, whatever the kernel's is.
        cluster = ctypes.create_string_buffer(struct.pack("i4x3I52x", 4, blocks, 1, 1))
        launch = (blocks, 1, 1, 128, 1, 1, shared_bytes, 0, ctypes.addressof(cluster), 1)
        config = struct.pack("7IPPI4x", *launch)
        return self._read("cuOccupancyMaxActiveClusters", ctypes.c_void_p(function), config)

    def set_printf_fifo_size(self, size: int) -> None:
        if size < 0:
            raise ValueError(f"the size of the printf buffer is {size}; give 0 or more")
        self._ensure_context(0)
        old = ctypes.c_size_t()
        self._call("cuCtxGetLimit", ctypes.byref(old), _LIMIT_PRINTF_FIFO)
        # Once a kernel has printed, the driver refuses even the size that it has.
        if old.value != size:
            self._call("cuCtxSetLimit", _LIMIT_PRINTF_FIFO, ctypes.c_size_t(size))

    def fill_tma_descriptor_im2col(
        self,
        address: int,
        swizzle: int,
        element_bytes: int,
        element: int,
        block: Sequence[int],
        shape: Sequence[int],
        strides: Sequence[int],
        padding: int,
        lower_corner: Sequence[int],
        upper_corner: Sequence[int],
        steps: Sequence[int],
    ) -> bytes:
        if not len(shape) == len(strides) == len(steps):
            raise ValueError("give one stride and one element stride for each dimension")

        def innermost_first(kind: Any, numbers: Sequence[int]) -> Any:
            return (kind * 5)(*reversed(numbers))

        memory = ctypes.create_string_buffer(256)
        aligned = ctypes.addressof(memory) + 127 & -128
        pixels, channels = block
        self._call(
            "cuTensorMapEncodeIm2col",
            ctypes.c_void_p(aligned),
            element,
            len(shape),
            ctypes.c_void_p(address),
            innermost_first(ctypes.c_uint64, shape),
            innermost_first(ctypes.c_uint64, [element_bytes * stride for stride in strides[:-1]]),
            innermost_first(ctypes.c_int, lower_corner),
            innermost_first(ctypes.c_int, upper_corner),
            channels,
            pixels,
            innermost_first(ctypes.c_uint32, steps),
            0,
            swizzle,
            _L2_PROMOTION_128B,
            padding,
        )
        return ctypes.string_at(aligned, 128)

    def build_signature_metadata(self, signature: object) -> None:
        """The layout that stands in for Triton's annotations has the types too."""

    def _ensure_context(self, device: int) -> None:
        context = ctypes.c_void_p()
        if self._function("cuCtxGetCurrent")(ctypes.byref(context)) != 0 or not context.value:
            self.set_current_device(device)

    def _current_device(self, device: int) -> ptxkit.Device:
        """As in Triton, a kernel goes into the thread's context, which need not be primary."""
        self._ensure_context(device)
        return ptxkit.Device(toolkit=self._toolkit)

    def _attribute(self, device: int, attribute: int) -> int:
        self._call("cuInit", 0)
        return self._read("cuDeviceGetAttribute", attribute, device)

    def _read(self, name: str, *arguments: object) -> int:
        value = ctypes.c_int()
        self._call(name, ctypes.byref(value), *arguments)
        return value.value

    def _call(self, name: str, *arguments: object) -> None:
        self._check(name, self._function(name)(*arguments))

    def _function(self, name: str) -> Any:
        address = self._driver.symbol(name)
        if address is None:
            raise RuntimeError(f"the NVIDIA driver has no {name}; install a newer one")
        return ctypes.CFUNCTYPE(ctypes.c_int)(address)

    def _check(self, action: str, status: int) -> None:
        if status != 0:
            text = ctypes.c_char_p()
            self._function("cuGetErrorString")(status, ctypes.byref(text))
            reason = text.value.decode() if text.value else f"error {status}"
            raise RuntimeError(f"Triton Error [CUDA]: {reason}, from {action}")
