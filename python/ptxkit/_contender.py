"""Runs a Python callable as a contender, on arrays that view the comparison's own operands."""

from __future__ import annotations

import contextlib
import dataclasses
import importlib
import inspect
import traceback
import types
from collections.abc import Callable, Generator, Iterator
from typing import Any

from ._arrays import Layout
from ._errors import ErrorCode
from ._problem import Problem

_PREPARE, _BEFORE, _RUN, _AFTER = range(4)


def _bytes_at(address: int, layout: Layout) -> object:
    _, item_bytes, shape, strides = layout
    size = item_bytes + sum((n - 1) * stride for n, stride in zip(shape, strides, strict=True))
    interface = dict(shape=(size,), typestr="|u1", data=(address, False), version=3)
    return types.SimpleNamespace(__cuda_array_interface__=interface)


class Torch:
    def __init__(self, ordinal: int) -> None:
        self._torch = importlib.import_module("torch")
        self._device = self._torch.device("cuda", ordinal)
        self._pool: Any = None

    def view(self, address: int, layout: Layout) -> Any:
        dtype, item_bytes, shape, strides = layout
        flat = self._torch.as_tensor(_bytes_at(address, layout), device=self._device)
        steps = [stride // item_bytes for stride in strides]
        return flat.view(getattr(self._torch, dtype)).as_strided(shape, steps)

    def on_stream(self, stream: int) -> Any:
        return self._torch.cuda.stream(self._torch.cuda.ExternalStream(stream, self._device))

    def own_memory(self) -> Any:
        """What a captured call frees must go to no other tensor, since its graph still writes."""
        self._pool = self._pool or self._torch.cuda.MemPool()
        return self._torch.cuda.use_mem_pool(self._pool, self._device)


class CuPy:
    def __init__(self, ordinal: int) -> None:
        self._cupy = importlib.import_module("cupy")
        self._device = self._cupy.cuda.Device(ordinal)
        self._pool = self._cupy.cuda.MemoryPool()

    def view(self, address: int, layout: Layout) -> Any:
        dtype, _, shape, strides = layout
        memory = self._cupy.asarray(_bytes_at(address, layout)).data
        return self._cupy.ndarray(shape, dtype, memory, strides)

    @contextlib.contextmanager
    def on_stream(self, stream: int) -> Iterator[None]:
        # CuPy 14 has deprecated the class.
        wrap = getattr(self._cupy.cuda.Stream, "from_external", None)
        given = types.SimpleNamespace(__cuda_stream__=lambda: (0, stream))
        with self._device, wrap(given) if wrap else self._cupy.cuda.ExternalStream(stream):
            yield

    def own_memory(self) -> Any:
        return self._cupy.cuda.using_allocator(self._pool.malloc)


Arrays = type[Torch] | type[CuPy]


@dataclasses.dataclass
class _Binding:
    """The contender on one set of operands."""

    run: Callable[[], Any]
    out: Any
    rest: Generator[Any, None, None] | None = None
    result: Any = None


class Contender:
    """Called for each step. It gives None, or an error's code and message."""

    def __init__(
        self, function: Callable[..., Any], problems: list[Problem], arrays: Torch | CuPy
    ) -> None:
        self._function, self._problems, self._arrays = function, problems, arrays
        self._bindings: dict[int, _Binding] = {}

    def __call__(
        self, step: int, index: int, addresses: dict[str, int], beta: float, stream: int
    ) -> tuple[int, bytes] | None:
        if step == _PREPARE:
            self._bindings.clear()
            return None
        try:
            with self._arrays.on_stream(stream):
                if step == _BEFORE:
                    self._bind(self._problems[index], addresses, beta)
                else:
                    (self._run if step == _RUN else self._finish)(self._bindings[addresses["out"]])
        except Exception as error:
            unsupported = isinstance(error, NotImplementedError)
            place = traceback.extract_tb(error.__traceback__)[-1]
            message = f"{type(error).__name__}: {error} ({place.filename}, line {place.lineno})"
            return (
                ErrorCode.UNSUPPORTED if unsupported else ErrorCode.INVALID_ARGUMENT,
                (str(error) if unsupported else message).encode(errors="replace"),
            )
        return None

    def close(self) -> None:
        """PyTorch aborts if the garbage collector frees one pool while another is in use."""
        self._bindings.clear()
        del self._arrays

    def _bind(self, problem: Problem, addresses: dict[str, int], beta: float) -> None:
        masked = problem.fields["group_layout"]
        operands: dict[str, Any] = {"beta": beta} if "c" in addresses else {}
        for name, address in addresses.items():
            array = self._arrays.view(address, problem.layouts.get(name, problem.layouts["d"]))
            if masked and name in ("a", "out", "c", "residual"):
                array = array.reshape(problem.fields["groups"], -1, array.shape[-1])
            operands[name] = array
        if "group_rows" in operands:
            operands["counts" if masked else "offsets"] = operands.pop("group_rows")
        a, b, out = (operands.pop(name) for name in ("a", "b", "out"))
        if inspect.isgeneratorfunction(self._function):
            steps = self._function(a, b, out, **operands)
            binding = _Binding(next(steps), out, steps)
        else:
            binding = _Binding(lambda: self._function(a, b, out, **operands), out)
        self._bindings[addresses["out"]] = binding

    def _run(self, binding: _Binding) -> None:
        with self._arrays.own_memory():
            binding.result = None
            binding.result = binding.run()

    def _finish(self, binding: _Binding) -> None:
        if binding.rest is not None:
            next(binding.rest, None)
        elif binding.result is not binding.out and type(binding.result) is type(binding.out):
            binding.out[...] = binding.result
