"""A matrix product's description: its fields for the C API, and its operands' layouts."""

from __future__ import annotations

import dataclasses
import math
from typing import Literal

from ._arrays import Layout
from ._errors import invalid
from ._native import c_text, choose, integer

Activation = Literal["none", "relu", "gelu", "silu", "swiglu"]
Scaling = Literal["tensor", "row", "block"]

BLOCK = 128


@dataclasses.dataclass(frozen=True)
class Type:
    code: int
    #: What arrays call it.
    dtype: str
    item_bytes: int


TYPES = {
    "f16": Type(1, "float16", 2),
    "bf16": Type(2, "bfloat16", 2),
    "f32": Type(3, "float32", 4),
    "tf32": Type(4, "float32", 4),
    "e4m3": Type(5, "float8_e4m3fn", 1),
    "e5m2": Type(6, "float8_e5m2", 1),
}
SCALINGS = {"tensor": 0, "row": 1, "block": 2}
_ACTIVATIONS = {"none": 0, "relu": 1, "gelu": 2, "silu": 3, "swiglu": 4}
_INT32 = Type(0, "int32", 4)


def type_named(name: str, dtype: object) -> Type:
    """Takes one of our names, or a dtype of PyTorch, NumPy, CuPy or JAX."""
    spelling = getattr(dtype, "__name__", None) or str(dtype).removeprefix("torch.")
    found = next((known for known in TYPES.values() if known.dtype == spelling), None)
    return found or choose(name, spelling, TYPES)


def layout(element: Type, shape: tuple[int, ...], strides: tuple[int, ...] | None = None) -> Layout:
    """`strides` count elements, and are packed by default."""
    if strides is None:
        strides = tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
    size = element.item_bytes
    return element.dtype, size, shape, tuple(stride * size for stride in strides)


def scales_of_a(scaling: str, rows: tuple[int, ...], k: int) -> Layout:
    """As they lie by default. `rows` is (m,), or for masked groups (groups, room)."""
    if scaling != "block":
        return layout(TYPES["f32"], rows if scaling == "row" else ())
    blocks, pitch = -(-k // BLOCK), -(-rows[-1] // 4) * 4
    return layout(TYPES["f32"], (*rows, blocks), (blocks * pitch, 1, pitch)[2 - len(rows) :])


def _scales_of_b(scaling: str, groups: tuple[int, ...], n: int, k: int) -> Layout:
    shapes = {"tensor": (), "row": (*groups, n), "block": (*groups, -(-n // BLOCK), -(-k // BLOCK))}
    return layout(TYPES["f32"], shapes[scaling])


def _matrix(
    element: Type, rows: int, columns: int, leading: int, batch: int | None, stride: int | None
) -> tuple[Layout, int]:
    """The layout of one operand, and its batch stride. One that the batch shares has two axes."""
    leading = integer("a leading dimension", leading) or columns
    stride = rows * leading if stride is None else integer("a batch stride", stride)
    if batch is None or stride == 0:
        return layout(element, (rows, columns), (leading, 1)), 0
    return layout(element, (batch, rows, columns), (stride, leading, 1)), stride


class Problem:
    """The arguments are those of `Gemm`."""

    def __init__(
        self,
        m: int,
        n: int,
        k: int,
        dtype: object,
        *,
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
    ) -> None:
        m, n, k = integer("m", m), integer("n", n), integer("k", k)
        if groups is not None:
            groups = integer("groups", groups, 31, least=1)
        elif masked:
            raise invalid("`masked` is set, but there are no groups", "give `groups` too")
        source = type_named("dtype", dtype)
        usual = "bf16" if source.item_bytes == 1 else source.dtype
        result = type_named("out_dtype", usual if out_dtype is None else out_dtype)
        columns = n // 2 if activation == "swiglu" else n
        a, stride_a = _matrix(source, *((k, m) if transposed_a else (m, k)), lda, batch, stride_a)
        stored_b = (k, n) if transposed_b else (n, k)
        b, stride_b = _matrix(source, *stored_b, ldb, groups or batch, None if groups else stride_b)
        d, stride_d = _matrix(result, m, columns, ldd, batch, stride_d)
        self.fields: dict[str, object] = dict(
            m=m,
            n=n,
            k=k,
            input=source.code,
            output=result.code,
            transposed_a=transposed_a,
            transposed_b=transposed_b,
            lda=lda,
            ldb=ldb,
            ldd=ldd,
            batch=0 if batch is None else integer("batch", batch, least=1),
            stride_a=stride_a,
            stride_b=stride_b,
            stride_d=stride_d,
            groups=groups or 0,
            group_layout=int(bool(masked)),
            expected_group_rows=integer("expected_group_rows", expected_group_rows, 31),
            alignment=integer("alignment", alignment, 31, least=1),
            addend=addend,
            bias=bias,
            scaled=scaled or scaling is not None,
            scaling=choose("scaling", scaling or "tensor", SCALINGS),
            residual=residual,
            activation=choose("activation", activation, _ACTIVATIONS),
            custom_epilogue=None if custom_epilogue is None else c_text(custom_epilogue),
            backend=0,
            tune=False,
            dynamic_m=False,
            dependent_launch=False,
            constant_b=False,
        )
        each_group = (groups,) if groups else ()
        rows = (groups, m // groups) if groups and masked else (m,)
        #: With masked groups, A and D may also be given as [groups, room, columns].
        self.layouts = {
            "a": a,
            "b": b,
            "d": d,
            "bias": layout(result, (*each_group, n)),
            "scale_a": scales_of_a(scaling or "tensor", rows, k),
            "scale_b": _scales_of_b(scaling or "tensor", each_group, n, k),
            "group_rows": layout(_INT32, (groups or 0,)),
        }
