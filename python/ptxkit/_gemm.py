from __future__ import annotations

import math
import sys
import warnings
from typing import Any, Literal

from ._arrays import Layout, empty_like, is_torch_tensor
from ._compiler import Compiler
from ._device import Device
from ._errors import invalid
from ._native import choose, core, integer
from ._problem import Activation, Problem, Scaling

_BACKENDS = {"auto": 0, "jit": 1, "cublaslt": 2}


def _is_packed(layout: Layout) -> bool:
    _, item_bytes, shape, strides = layout
    last = sum((size - 1) * stride for size, stride in zip(shape, strides, strict=True))
    return last + item_bytes == math.prod(shape) * item_bytes


def _needs_gradient(*operands: Any) -> bool:
    for operand in operands:
        if operand is not None and getattr(operand, "requires_grad", False):
            return is_torch_tensor(operand) and sys.modules["torch"].is_grad_enabled()
    return False


class Gemm:
    """A matrix product made ready for one problem on one GPU:

        out = activation(alpha * scale_a * scale_b * a @ b.T + beta * c + bias) + residual

    `a` is [m, k], `b` is [n, k] as in a linear layer, and `out` is [m, n], or [m, n / 2] for
    SwiGLU. `transposed_a` makes `a` [k, m], and `transposed_b` makes `b` [k, n]. `batch` adds a
    leading axis. Leading dimensions and strides count elements, and are packed by default.

    With None for m and a `max_m`, each call takes its m from the shape of `a`.

    `scaling` gives `a` and `b` a scale for each "tensor", "row" or "block". With `groups`, `b` is
    [groups, n, k], and each call says on the GPU which rows are whose: by the `offsets` at which
    they end, or if `masked` by the `counts` that are used of an `a` of [groups, m / groups, k].
    """

    def __init__(
        self,
        m: int | None,
        n: int,
        k: int,
        dtype: object,
        *,
        max_m: int | None = None,
        out_dtype: object = None,
        transposed_a: bool = False,
        transposed_b: bool = False,
        lda: int = 0,
        ldb: int = 0,
        ldd: int = 0,
        batch: int | None = None,
        stride_a: int | None = None,
        stride_b: int | None = None,
        stride_d: int | None = None,
        groups: int | None = None,
        masked: bool = False,
        expected_group_rows: int = 0,
        alignment: int = 16,
        addend: bool = False,
        bias: bool = False,
        scaled: bool = False,
        scaling: Scaling | None = None,
        residual: bool = False,
        activation: Activation = "none",
        custom_epilogue: str | None = None,
        backend: Literal["auto", "jit", "cublaslt"] = "auto",
        tune: bool = False,
        dependent_launch: bool = False,
        constant_b: bool = False,
        device: Device | None = None,
        compiler: Compiler | None = None,
    ) -> None:
        if (m is None) == (max_m is None):
            raise invalid(
                f"m is {m} and max_m is {max_m}",
                "give a fixed m, or None and the largest m as `max_m`",
            )
        problem = Problem(
            integer("max_m", max_m or 0) if m is None else m,
            n,
            k,
            dtype,
            out_dtype=out_dtype,
            transposed_a=transposed_a,
            transposed_b=transposed_b,
            lda=lda,
            ldb=ldb,
            ldd=ldd,
            batch=batch,
            stride_a=stride_a,
            stride_b=stride_b,
            stride_d=stride_d,
            groups=groups,
            masked=masked,
            expected_group_rows=expected_group_rows,
            alignment=alignment,
            addend=addend,
            bias=bias,
            scaled=scaled,
            scaling=scaling,
            residual=residual,
            activation=activation,
            custom_epilogue=custom_epilogue,
        )
        d = problem.layouts["d"]
        # With fewer rows, the matrices of a batch keep their places.
        self._output = d if _is_packed(d) and not (m is None and batch) else None
        self._follows_a, self._transposed_a = m is None or masked, transposed_a
        self._masked, self._has_warned = masked, False

        fields = problem.fields | dict(
            backend=choose("backend", backend, _BACKENDS),
            tune=tune,
            dynamic_m=m is None,
            dependent_launch=dependent_launch,
            constant_b=constant_b,
        )
        self.device = device or Device()
        compiler = compiler or Compiler(self.device.toolkit)
        self._handle = core.Gemm.create(
            self.device._handle, compiler._handle, problem.layouts, fields
        )
        #: The scratch memory that is enough for every call, if you lend it. Often 0.
        self.workspace_bytes = self._handle.workspace_bytes

    @property
    def backend(self) -> str:
        """Which kind of kernel runs: "jit" or "cublaslt"."""
        return list(_BACKENDS)[self._handle.backend]

    @property
    def description(self) -> str:
        return self._handle.description

    def __call__(
        self,
        a: object,
        b: object,
        out: Any = None,
        *,
        alpha: float = 1.0,
        c: object = None,
        beta: float = 1.0,
        bias: object = None,
        scale_a: object = None,
        scale_b: object = None,
        offsets: object = None,
        counts: object = None,
        residual: object = None,
        epilogue_data: object = None,
        workspace: object = None,
        m: int | None = None,
        stream: object = None,
    ) -> Any:
        """Queues the product and returns `out`, which by default is a new array like `a`."""
        group_rows, other = (counts, offsets) if self._masked else (offsets, counts)
        if other is not None:
            raise invalid(
                "masked groups take `counts`"
                if self._masked
                else "only masked groups take `counts`",
                "pass `offsets` to a Gemm with `groups`, or `counts` if it is also `masked`",
            )
        if out is None:
            out = self._new_output(a)
        # PyTorch's allocator keeps freed memory safe only on its current stream.
        if self.workspace_bytes and workspace is None and stream is None and is_torch_tensor(a):
            workspace = empty_like("a", a, (self.workspace_bytes,), "uint8")
        extras = scale_a, scale_b, residual, epilogue_data, workspace, m, stream, group_rows
        if self._handle.run(a, b, out, alpha, c, beta, bias, *extras):
            self.device.synchronize()
        if not self._has_warned and _needs_gradient(a, b, c, bias, scale_a, scale_b, residual):
            self._has_warned = True
            warnings.warn(
                "a tensor needs a gradient, but none flows through a ptxkit.Gemm. Use "
                "ptxkit.integrations.torch.linear, or call it under torch.no_grad()",
                stacklevel=2,
            )
        return out

    def _new_output(self, like: Any) -> Any:
        if self._output is None:
            raise invalid("cannot make an output with padded rows or batches", "pass `out`")
        dtype, _, shape, _ = self._output
        if self._follows_a and (given := tuple(getattr(like, "shape", ()))):
            shape = (*(given[-1:] if self._transposed_a else given[:-1]), shape[-1])
        return empty_like("a", like, shape, dtype)
