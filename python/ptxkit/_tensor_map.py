from __future__ import annotations

import ctypes
from collections.abc import Sequence

from . import _abi
from ._arrays import Operands, require_adapter
from ._device import Device
from ._errors import invalid
from ._native import integer, lib

_ELEMENTS = {"int32": 3, "int64": 5, "float16": 6, "float32": 7, "float64": 8, "bfloat16": 9}
#: Any other type is moved as the unsigned integer of its size.
_UNSIGNED = {1: 0, 2: 1, 4: 2, 8: 4}


def tensor_map(
    device: Device,
    array: object,
    box: Sequence[int],
    *,
    swizzle_bytes: int = 0,
    l2_promotion_bytes: int = 0,
    fill_with_nan: bool = False,
) -> bytes:
    """A tiled CUtensorMap of `array`, to pass to a kernel. The array must outlive its use.

    `box` is in the order of the array's shape. A kernel's coordinates go the other way, from the
    contiguous dimension outwards.
    """
    adapter = require_adapter("the tensor", array)
    address = Operands(device, None).address("the tensor", array, adapter)
    layout = adapter.layout(array)
    if layout is None or layout.item_bytes not in _UNSIGNED or len(box) != len(layout.shape):
        raise invalid(
            f"cannot map this tensor with a box of {len(box)} dimensions",
            "pass a typed array with elements of 1 to 8 bytes, and one box size for each dimension",
        )
    axes = [
        _abi.TensorDimension(
            size, integer("a stride", stride), integer("a box size", extent, 31), 1
        )
        for size, stride, extent in zip(layout.shape, layout.stride_bytes, box, strict=True)
    ]
    dimensions = (_abi.TensorDimension * len(axes))(*reversed(axes))
    tensor = _abi.TiledTensor(
        struct_size=ctypes.sizeof(_abi.TiledTensor),
        address=address,
        dimensions=ctypes.addressof(dimensions),
        rank=len(axes),
        element=_ELEMENTS.get(layout.dtype, _UNSIGNED[layout.item_bytes]),
        swizzle_bytes=integer("swizzle_bytes", swizzle_bytes, 31),
        l2_promotion_bytes=integer("l2_promotion_bytes", l2_promotion_bytes, 31),
        fill_with_nan=fill_with_nan,
    )
    encoded = ctypes.create_string_buffer(128)
    lib.ptxkit_tensor_map_tiled(device._handle, ctypes.byref(tensor), encoded)
    return encoded.raw
