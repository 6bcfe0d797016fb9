"""A linear layer for each expert, as the custom op `torch.ops.ptxkit.grouped_linear`."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from ..._errors import invalid
from ..._gemm import Gemm
from ..._problem import Activation, Scaling
from ._common import (
    ACTIVATIONS,
    KERNEL_TYPES,
    before_activation,
    needs_dispatcher,
    open_gpu,
    output_columns,
    packed,
)
from ._quantize import FP8_TYPES, check_input, dequantized, fp8_operands, is_on_hopper, scaling_of
from ._scaled import result_type

#: Aligned rows need no workspace, so one set of kernels serves up to this many in each group.
_ROWS_OF_ONE_SET = 1 << 14


def grouped_linear(
    input: Tensor,
    weight: Tensor,
    offsets: Tensor | None = None,
    *,
    counts: Tensor | None = None,
    weight_scale: Tensor | None = None,
    input_scale: Tensor | None = None,
    bias: Tensor | None = None,
    activation: Activation = "none",
    out_dtype: torch.dtype | None = None,
    expected_rows: int = 0,
) -> Tensor:
    """Multiplies each group's rows of `input` by its own matrix of `weight`, [groups, n, k].

    With `offsets`, the int32 row at which each group ends, `input` is [m, k]. With `counts`, it is
    [groups, room, k]. Both are read on the GPU, so a CUDA graph serves any routing. Rows of the
    result that are in no group are not written. If many are, give a group's mean `expected_rows`.

    An FP8 weight has scales as in `scaled_linear`, and no gradient.
    """
    rows = offsets if counts is None else counts
    if rows is None or (offsets is not None and counts is not None):
        raise invalid("the groups' rows are not given once", "pass either `offsets` or `counts`")
    operands = input, weight, rows, weight_scale, input_scale, bias
    run = torch.ops.ptxkit.grouped_linear.default if needs_dispatcher(*operands) else _run
    return run(*operands, counts is not None, activation, out_dtype, expected_rows)


def _fake(
    input: Tensor,
    weight: Tensor,
    rows: Tensor,
    weight_scale: Tensor | None,
    input_scale: Tensor | None,
    bias: Tensor | None,
    masked: bool,
    activation: str,
    out_dtype: torch.dtype | None,
    expected_rows: int,
) -> Tensor:
    leading = weight.shape[:1] if masked else ()
    fits = weight.ndim == 3 and input.ndim == 2 + masked and input.shape[:-2] == leading
    if not fits or input.shape[-1] != weight.shape[-1]:
        raise invalid(
            f"the input has the shape {tuple(input.shape)} and the weight {tuple(weight.shape)}",
            f"pass [{'groups, room' if masked else 'm'}, k] and [groups, n, k]",
        )
    groups, n, _ = weight.shape
    if rows.dtype != torch.int32 or rows.shape != (groups,):
        raise invalid(
            f"{'counts' if masked else 'offsets'} is {rows.dtype} of shape {tuple(rows.shape)}",
            f"pass int32 of shape ({groups},), as in counts.cumsum(0, dtype=torch.int32)",
        )
    if bias is not None and bias.shape != (groups, n):
        raise invalid(f"the bias has the shape {tuple(bias.shape)}", f"pass one of {(groups, n)}")
    if weight.dtype in FP8_TYPES or weight_scale is not None or input_scale is not None:
        check_input(input, input_scale, weight, scaling_of(weight, weight_scale), masked)
    elif input.dtype != weight.dtype:
        raise invalid(f"the operands are {input.dtype}, {weight.dtype}", "give them one type")
    shape = (*input.shape[:-1], output_columns(n, activation))
    return input.new_empty(shape, dtype=result_type(input, bias, out_dtype))


@functools.cache
def _gemm(shape: torch.Size, dtype: torch.dtype, ordinal: int, **problem: Any) -> Gemm:
    device, compiler = open_gpu(ordinal)
    groups, n, k = shape
    return Gemm(
        None,
        n,
        k,
        dtype,
        groups=groups,
        dependent_launch=True,
        device=device,
        compiler=compiler,
        **problem,
    )


def _power_of_two(least: int) -> int:
    return 1 << (least - 1).bit_length() if least > 0 else 0


def _groups_of(input: Tensor, rows: Tensor, masked: bool) -> Iterator[tuple[int, Any]]:
    """Each group with the index of its rows. It waits for the GPU, and clamps as the kernels do."""
    given = rows.clamp(0, input.shape[-2]).tolist()
    if masked:
        return ((group, (group, slice(count))) for group, count in enumerate(given))
    return enumerate(
        itertools.starmap(slice, itertools.pairwise(itertools.accumulate([0, *given], max)))
    )


def _run(
    input: Tensor,
    weight: Tensor,
    rows: Tensor,
    weight_scale: Tensor | None,
    input_scale: Tensor | None,
    bias: Tensor | None,
    masked: bool,
    activation: str,
    out_dtype: torch.dtype | None,
    expected_rows: int,
) -> Tensor:
    out = _fake(
        input, weight, rows, weight_scale, input_scale, bias, masked, activation, out_dtype, 0
    )
    scaling: Scaling | None = None
    if weight_scale is not None:
        operands = fp8_operands(input, input_scale, weight, weight_scale, masked)
        scaling, input, input_scale, weight_scale = operands
    if not (
        is_on_hopper(weight) and weight.numel() and weight.dtype in (*KERNEL_TYPES, *FP8_TYPES)
    ):
        if scaling and input_scale is not None and weight_scale is not None:
            input = dequantized(input, input_scale, scaling, False)
            weight = dequantized(weight, weight_scale, scaling, True)
        for group, own in _groups_of(input, rows, masked):
            offset = None if bias is None else bias[group].to(input.dtype)
            out[own] = ACTIVATIONS[activation](functional.linear(input[own], weight[group], offset))
        return out

    groups, _, k = weight.shape
    room = _power_of_two(-(-math.prod(input.shape[:-1]) // groups))
    aligned = k * weight.element_size() % 16 == 0
    gemm = _gemm(
        weight.shape,
        weight.dtype,
        weight.get_device(),
        max_m=groups * max(room, _ROWS_OF_ONE_SET if aligned else 1),
        masked=masked,
        expected_group_rows=_power_of_two(expected_rows),
        out_dtype=out.dtype,
        scaling=scaling,
        bias=bias is not None,
        activation=activation,
    )
    others = {"counts" if masked else "offsets": rows.contiguous()}
    if bias is not None:
        others["bias"] = packed(bias)
    return gemm(
        packed(input), packed(weight), out, scale_a=input_scale, scale_b=weight_scale, **others
    )


def _gradients_like(
    gradient: Tensor,
    input: Tensor,
    weight: Tensor,
    rows: Tensor,
    bias: Tensor | None,
    masked: bool,
    activation: str,
) -> tuple[Tensor, Tensor, Tensor]:
    shapes = input.shape, weight.shape, weight.shape[:2]
    return input.new_zeros(shapes[0]), input.new_zeros(shapes[1]), gradient.new_zeros(shapes[2])


def _gradients(
    gradient: Tensor,
    input: Tensor,
    weight: Tensor,
    rows: Tensor,
    bias: Tensor | None,
    masked: bool,
    activation: str,
) -> tuple[Tensor, Tensor, Tensor]:
    found = _gradients_like(gradient, input, weight, rows, bias, masked, activation)
    for group, own in _groups_of(input, rows, masked):
        before = gradient[own].to(input.dtype)
        if activation != "none":
            offset = None if bias is None else bias[group].to(input.dtype)
            product = functional.linear(input[own], weight[group], offset)
            before = before_activation(before, product, activation)
        found[0][own] = before @ weight[group]
        found[1][group] = before.T @ input[own]
        found[2][group] = before.sum(0)
    return found


def _save(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    input, weight, rows, _, _, bias, ctx.masked, ctx.activation, _, _ = inputs
    ctx.save_for_backward(input, weight, rows, bias)


def _backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
    _, weight, _, bias = saved = ctx.saved_tensors
    if weight.dtype in FP8_TYPES:
        raise invalid("an FP8 product has no gradient", "call it under torch.no_grad()")
    of_input, of_weight, of_bias = _gradients_op(gradient, *saved, ctx.masked, ctx.activation)
    return of_input, of_weight, None, None, None, None if bias is None else of_bias, *[None] * 4


_op = torch.library.custom_op("ptxkit::grouped_linear", _run, mutates_args=())
_op.register_fake(_fake)
_op.register_autograd(_backward, setup_context=_save)
_gradients_op = torch.library.custom_op("ptxkit::grouped_gradients", _gradients, mutates_args=())
_gradients_op.register_fake(_gradients_like)
