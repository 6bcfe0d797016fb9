"""Describes a kernel's signature to the one native launcher, which serves every kernel."""

from __future__ import annotations

import functools
import operator
import re
from collections.abc import Iterable, Iterator
from typing import Any

import triton
from triton.backends.nvidia import driver as nvidia

from .._patching import Patches

#: The letters that python/native/triton.cpp reads. The kernel gives the width of an integer.
_LETTERS = {
    "constexpr": "-",
    "nvTmaDesc": "m",
    "fp16": "e",
    "bf16": "b",
    "fp32": "f",
    "f32": "f",
    "fp64": "d",
    **{f"{sign}{bits}": "i" for sign in "iu" for bits in (1, 8, 16, 32, 64)},
}


def install(patches: Patches) -> None:
    if triton.__version__.startswith("3.6."):
        patches.set(nvidia, "CudaLauncher", Launcher36)
    else:
        # Its launcher builds nothing, and hands the annotations to utils.launch().
        patches.set(nvidia, "annotate_arguments", _layout)


def _layout(signature: Iterable[Any]) -> bytes:
    def letters(kind: Any) -> str:
        if isinstance(kind, tuple):
            return f"({''.join(map(letters, kind))})"
        return "p" if kind.startswith("*") else _LETTERS[kind]

    return letters(tuple(signature)).encode()


def _expand_descriptors(signature: Iterable[Any], uses_tma: bool) -> Iterator[Any]:
    """The types of what make_tensordesc_arg() gives for each descriptor."""
    for kind in signature:
        block = isinstance(kind, str) and re.match(r"tensordesc<[^[]*\[([^]]*)", kind)
        if not block:
            yield kind
            continue
        rank = len(block[1].split(","))
        yield from ["nvTmaDesc"] if uses_tma else ["*i8", *["i64"] * 2 * rank, "i1"]
        yield from ["i32"] * rank + ["i64"] * rank


class Launcher36(nvidia.CudaLauncher):  # type: ignore[misc]
    """Has the attributes of Triton 3.6's launcher, and its code for scratch memory."""

    def __init__(self, src: Any, metadata: Any) -> None:
        descriptors = getattr(metadata, "tensordesc_meta", None)
        self._layout = _layout(_expand_descriptors(src.signature.values(), bool(descriptors)))
        utils = triton.runtime.driver.active.utils
        self._native = utils.launch
        plain_launch = self._launch
        self.launch = nvidia.wrap_handle_tensordesc(plain_launch, src.signature, descriptors)
        self.num_ctas = metadata.num_ctas
        self.global_scratch_size = metadata.global_scratch_size
        self.global_scratch_align = metadata.global_scratch_align
        self.profile_scratch_size = metadata.profile_scratch_size
        self.profile_scratch_align = metadata.profile_scratch_align
        self.launch_cooperative_grid = metadata.launch_cooperative_grid
        self.launch_pdl = metadata.launch_pdl
        self._call = super().__call__
        if self.launch is plain_launch and not (
            self.global_scratch_size or self.profile_scratch_size
        ):
            flags = bool(self.launch_cooperative_grid), bool(self.launch_pdl)
            self._call = functools.partial(utils.launch_plain, self._layout, *flags)

    # A method would put a Python frame into every launch.
    __call__ = property(operator.attrgetter("_call"))

    def _launch(self, *call: Any) -> None:
        """In 3.6 the two scratch buffers come before the metadata and hooks."""
        self._native(*call[:7], *call[9:13], *call[7:9], self._layout, None, call[13:])
