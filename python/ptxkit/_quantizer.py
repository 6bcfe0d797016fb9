from __future__ import annotations

import math
from typing import Any, Literal

from ._arrays import Layout, empty_like
from ._compiler import Compiler
from ._device import Device
from ._errors import invalid
from ._native import choose, core, integer
from ._problem import TYPES, layout, scales_of_a, type_named


def _empty_scales(like: object, stored: Layout, blocks: bool) -> Any:
    dtype, item_bytes, shape, strides = stored
    if not blocks:
        return empty_like("input", like, shape, dtype)
    padded = empty_like("input", like, (*shape[:-2], shape[-1], strides[-1] // item_bytes), dtype)
    return padded.swapaxes(-1, -2)[..., : shape[-2], :]


class Quantizer:
    """Turns rows of k bf16 or f16 values into e4m3, and the `scale_a` that a `Gemm` takes."""

    def __init__(
        self,
        k: int,
        dtype: object,
        scaling: Literal["row", "block"],
        *,
        device: Device | None = None,
        compiler: Compiler | None = None,
    ) -> None:
        self._k, self._type, self._scaling = integer("k", k), type_named("dtype", dtype), scaling
        code = choose("scaling", scaling, {"row": 1, "block": 2})
        self.device = device or Device()
        compiler = compiler or Compiler(self.device.toolkit)
        self._handle = core.Quantizer.create(
            self.device._handle, compiler._handle, self._k, self._type.code, code
        )
        self._ordinal = self.device.ordinal

    def __call__(
        self,
        input: Any,
        out: Any = None,
        scales: Any = None,
        *,
        masked: bool = False,
        stream: object = None,
    ) -> tuple[Any, Any]:
        """Queues the work and returns `out` and `scales`, which by default are new arrays.

        `input` is [..., k], and has scales for all of its rows as one matrix. If `masked`, it is
        [groups, room, k], and each group has scales of its own.
        """
        shape = tuple(getattr(input, "shape", ()))
        if shape[-1:] != (self._k,) or (masked and len(shape) != 3):
            raise invalid(
                f"the input has the shape {shape}",
                f"pass an array of [{'groups, room' if masked else '...'}, {self._k}]",
            )
        m = math.prod(shape[:-1])
        stored = scales_of_a(self._scaling, shape[:2] if masked else (m,), self._k)
        if out is None:
            out = empty_like("input", input, shape, TYPES["e4m3"].dtype)
        if scales is None:
            scales = _empty_scales(input, stored, self._scaling == "block")
        layouts = layout(self._type, shape), layout(TYPES["e4m3"], shape), stored
        groups = shape[0] if masked else 0
        if self._handle.run(self._ordinal, input, out, scales, layouts, m, groups, stream):
            self.device.synchronize()
        return out, scales
