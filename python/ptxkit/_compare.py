from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal

from ._compiler import Compiler
from ._contender import Arrays, Contender, CuPy, Torch
from ._device import Device
from ._errors import invalid
from ._native import c_text, choose, core, integer, options
from ._problem import Problem
from ._report import Report

_ARRAYS: dict[str, Arrays] = {"torch": Torch, "cupy": CuPy}
#: What an allocator gives. Promising less would hold cuBLASLt back.
_ALIGNMENT = 256
#: A masked group's room is a multiple of this.
_ROOM_STEP = 128


@dataclasses.dataclass(frozen=True)
class Shape:
    """One problem to compare. For a grouped product, `m` lists each group's rows."""

    m: int | Sequence[int]
    n: int
    k: int
    name: str = ""
    #: The summary gives a mean for each.
    category: str = ""


def _problem(shape: Shape, dtype: object, settings: dict[str, Any]) -> tuple[Problem, list[int]]:
    if not isinstance(shape.m, Iterable):
        return Problem(shape.m, shape.n, shape.k, dtype, **settings), []
    rows = [integer("a group's rows", count, 31) for count in shape.m]
    if not any(rows):
        raise invalid(f"the groups have the rows {rows}", "give one of them a row")
    m, groups = sum(rows), len(rows)
    if settings.get("masked"):
        settings = {"expected_group_rows": -(-m // groups)} | settings
        m = groups * -(-max(rows) // _ROOM_STEP) * _ROOM_STEP
    return Problem(m, shape.n, shape.k, dtype, groups=groups, **settings), rows


def compare(
    contenders: Mapping[str, Callable[..., Any]],
    shapes: Iterable[Shape | Sequence[Any]],
    dtype: object = "bf16",
    *,
    arrays: Literal["torch", "cupy"] = "torch",
    jit: bool = True,
    cublaslt: bool = True,
    tune: bool = False,
    candidates: int | None = None,
    max_m: int | None = None,
    timed: bool = True,
    samples: int | None = None,
    sample_ms: float | None = None,
    rest_ms: float | None = None,
    tolerance: float | None = None,
    seed: int | None = None,
    progress: Callable[[str], object] | None = None,
    device: Device | None = None,
    compiler: Compiler | None = None,
    **problem: Any,
) -> Report:
    """Verifies your kernels, ptxkit's and cuBLASLt's, and times those that are right.

    A contender is called as a `Gemm` is, `f(a, b, out, **others)`, and queues its work on the
    current stream. It writes `out` or returns the result, and raises NotImplementedError to leave a
    problem out. A generator is for layouts of its own: it converts the operands, yields the
    function to time, and then fills `out`.

    `shapes` are `Shape`s, or tuples of their fields. `problem` takes `Gemm`'s arguments, such as
    `scaling`, `bias` or `masked`.
    """
    library = choose("arrays", arrays, _ARRAYS)
    if not isinstance(contenders, Mapping) or not all(map(callable, contenders.values())):
        raise invalid("the contenders are no callables by name", 'pass {"mine": function}')
    listed = [shape if isinstance(shape, Shape) else Shape(*shape) for shape in shapes]
    made = [_problem(shape, dtype, {"alignment": _ALIGNMENT} | problem) for shape in listed]
    problems = [each for each, _ in made]
    device = device or Device()
    compiler = compiler or Compiler(device.toolkit)
    settings = options(
        jit=jit,
        cublaslt=cublaslt,
        tune=tune or candidates is not None,
        candidates=candidates,
        max_m=max_m,
        timed=timed,
        samples=samples,
        sample_ms=sample_ms,
        rest_ms=rest_ms,
        tolerance=tolerance,
        seed=seed,
    )
    entries = [
        (each.fields, rows, c_text(shape.name), c_text(shape.category))
        for (each, rows), shape in zip(made, listed, strict=True)
    ]
    callbacks = {
        c_text(name): Contender(function, problems, library(device.ordinal))
        for name, function in contenders.items()
    }

    def show(step: str) -> None:
        if progress:
            progress(step)

    try:
        found = core.compare(device._handle, compiler._handle, settings, entries, callbacks, show)
    finally:
        for callback in callbacks.values():
            callback.close()
    return Report(found)
