"""Reads other libraries' GPU arrays in place. It imports none of those libraries."""

from __future__ import annotations

import dataclasses
import functools
import sys
from typing import Any

from ._device import Buffer, Device, stream_handle
from ._errors import invalid

#: CU_STREAM_LEGACY. As in __cuda_array_interface__, it names the default stream, and 0 means any.
_DEFAULT_STREAM = 1


@dataclasses.dataclass(frozen=True)
class Layout:
    #: As NumPy names it: "float16", "bfloat16", "float8_e4m3fn".
    dtype: str
    item_bytes: int
    shape: tuple[int, ...]
    stride_bytes: tuple[int, ...]


def _packed(shape: tuple[int, ...], item_bytes: int) -> tuple[int, ...]:
    strides = [item_bytes] * len(shape)
    for axis in reversed(range(1, len(shape))):
        strides[axis - 1] = strides[axis] * shape[axis]
    return tuple(strides)


class Adapter:
    """For any array with __cuda_array_interface__. The subclasses know one library each."""

    def address(self, array: Any) -> int:
        return int(array.__cuda_array_interface__["data"][0])

    def ordinal(self, array: Any) -> int | None:
        """The GPU that holds it: -1 for none, None if that is unknown."""
        return None

    def stream(self, array: Any) -> int | None:
        """The stream that its library is using; 0 if any will do, None if it lends none."""
        return int(array.__cuda_array_interface__.get("stream") or 0)

    def layout(self, array: Any) -> Layout | None:
        """None for untyped memory."""
        interface = array.__cuda_array_interface__
        kind, item_bytes = interface["typestr"][1], int(interface["typestr"][2:])
        dtype = {"f": "float", "i": "int", "u": "uint"}.get(kind, kind) + str(8 * item_bytes)
        shape = tuple(interface["shape"])
        strides = interface.get("strides") or _packed(shape, item_bytes)
        return Layout(dtype, item_bytes, shape, tuple(strides))

    def empty(self, like: Any, shape: tuple[int, ...], dtype: str) -> Any:
        raise invalid(f"cannot make an array like a {type(like).__name__}", "pass `out`")


class _Own(Adapter):
    def address(self, array: Buffer) -> int:
        return array.address

    def ordinal(self, array: Buffer) -> int:
        return array.device.ordinal

    def stream(self, array: Buffer) -> int:
        return 0

    def layout(self, array: Buffer) -> None:
        return None


class _Torch(Adapter):
    def address(self, array: Any) -> int:
        return int(array.data_ptr())

    def ordinal(self, array: Any) -> int:
        return int(array.get_device()) if array.is_cuda else -1

    def stream(self, array: Any) -> int:
        torch = sys.modules["torch"]
        # The public call makes a Stream object, which takes longer than the launch.
        if raw := getattr(torch._C, "_cuda_getCurrentRawStream", None):
            return int(raw(array.get_device())) or _DEFAULT_STREAM
        return int(torch.cuda.current_stream(array.device).cuda_stream) or _DEFAULT_STREAM

    def layout(self, array: Any) -> Layout:
        size = array.element_size()
        strides = tuple(stride * size for stride in array.stride())
        return Layout(str(array.dtype).removeprefix("torch."), size, tuple(array.shape), strides)

    def empty(self, like: Any, shape: tuple[int, ...], dtype: str) -> Any:
        return like.new_empty(shape, dtype=getattr(sys.modules["torch"], dtype))


class _CuPy(Adapter):
    def address(self, array: Any) -> int:
        return int(array.data.ptr)

    def ordinal(self, array: Any) -> int:
        return int(array.data.device_id)

    def stream(self, array: Any) -> int:
        current = sys.modules["cupy"].cuda.get_current_stream(array.data.device_id)
        return int(current.ptr) or _DEFAULT_STREAM

    def layout(self, array: Any) -> Layout:
        return Layout(array.dtype.name, array.itemsize, array.shape, array.strides)

    def empty(self, like: Any, shape: tuple[int, ...], dtype: str) -> Any:
        with like.device:
            return sys.modules["cupy"].empty(shape, dtype)


class _Jax(Adapter):
    def address(self, array: Any) -> int:
        return int(array.block_until_ready().unsafe_buffer_pointer())

    def ordinal(self, array: Any) -> int:
        if isinstance(array, sys.modules["jax"].core.Tracer) or len(array.devices()) != 1:
            raise invalid(
                "a JAX array that is traced or sharded has no single address",
                "call ptxkit outside jax.jit, on one shard at a time",
            )
        (device,) = array.devices()
        return int(device.local_hardware_id) if device.platform == "gpu" else -1

    def stream(self, array: Any) -> None:
        return None

    def layout(self, array: Any) -> Layout:
        size = array.dtype.itemsize
        return Layout(array.dtype.name, size, array.shape, _packed(array.shape, size))

    def empty(self, like: Any, shape: tuple[int, ...], dtype: str) -> Any:
        (device,) = like.devices()
        return sys.modules["jax"].numpy.zeros(shape, dtype, device=device)


@functools.lru_cache(maxsize=256)
def _adapter_for_type(kind: type) -> Adapter | None:
    known = {
        "torch.Tensor": _Torch,
        "cupy.ndarray": _CuPy,
        "jax.Array": _Jax,
        "jaxlib.ArrayImpl": _Jax,
        "jax.Tracer": _Jax,
        "ptxkit.Buffer": _Own,
    }
    for base in kind.__mro__:
        if adapter := known.get(f"{base.__module__.partition('.')[0]}.{base.__name__}"):
            return adapter()
    return None


def adapter_for(value: object) -> Adapter | None:
    """None if `value` is no GPU array."""
    kind: type = type(value)
    if adapter := _adapter_for_type(kind):
        return adapter
    return Adapter() if hasattr(value, "__cuda_array_interface__") else None


def require_adapter(name: str, value: object) -> Adapter:
    if adapter := adapter_for(value):
        return adapter
    raise invalid(
        f"{name} is a {type(value).__name__}, not a GPU array",
        "pass an array of PyTorch, CuPy or JAX that is on the GPU, or a Buffer",
    )


class Operands:
    """Collects the arrays of one call, and from them the stream that it runs on."""

    def __init__(self, device: Device, stream: object) -> None:
        self._device = device
        self._chosen = stream
        self._arrays: dict[Adapter, object] = {}

    def address(self, name: str, array: object, adapter: Adapter) -> int:
        ordinal = adapter.ordinal(array)
        if ordinal is not None and ordinal != self._device.ordinal:
            place = f"GPU {ordinal}" if ordinal >= 0 else "the host"
            raise invalid(
                f"{name} is on {place}, but the kernel is on GPU {self._device.ordinal}",
                "move the array, or use a Device for its GPU",
            )
        self._arrays[adapter] = array
        return adapter.address(array)

    def stream(self) -> tuple[int, bool]:
        """The CUstream, and whether to wait for the GPU because a library cannot follow it."""
        if self._chosen is not None:
            return stream_handle(self._chosen), False
        streams = {adapter.stream(array) for adapter, array in self._arrays.items()}
        named = [stream for stream in streams if stream]
        if len(named) > 1:
            raise invalid("the arrays' libraries are using different streams", "pass `stream`")
        return named[0] if named and named[0] != _DEFAULT_STREAM else 0, None in streams
