"""A linear layer with FP8 weights, as the custom op `torch.ops.ptxkit.scaled_linear`."""

from __future__ import annotations

import functools
import math

import torch
from torch import Tensor
from torch.nn import functional

from ..._errors import invalid
from ..._gemm import Gemm
from ..._problem import Activation, Scaling
from ._common import (
    ACTIVATIONS,
    KERNEL_TYPES,
    LARGEST_M,
    needs_dispatcher,
    open_gpu,
    output_columns,
    packed,
)
from ._quantize import (
    check_input,
    dequantized,
    fp8_operands,
    has_fp8_kernels,
    is_on_hopper,
    scaling_of,
)


def scaled_linear(
    input: Tensor,
    weight: Tensor,
    weight_scale: Tensor,
    input_scale: Tensor | None = None,
    bias: Tensor | None = None,
    activation: Activation = "none",
    out_dtype: torch.dtype | None = None,
) -> Tensor:
    """`linear` for an FP8 `weight` of [n, k], as checkpoints store it.

    `weight_scale` has a float for each 128 by 128 block, for each row, or for the whole weight. An
    FP8 `input` comes with an `input_scale` of the same kind, and a 16-bit one is quantized first.
    The result is of the type of a 16-bit input, or else bfloat16. It has no gradient.
    """
    operands = input, weight, weight_scale, input_scale, bias
    run = torch.ops.ptxkit.scaled_linear.default if needs_dispatcher(*operands) else _run
    return run(*operands, activation, out_dtype)


def result_type(input: Tensor, bias: Tensor | None, out_dtype: torch.dtype | None) -> torch.dtype:
    dtype = out_dtype or (torch.bfloat16 if input.element_size() == 1 else input.dtype)
    if bias is not None and bias.dtype != dtype:
        raise invalid(f"the bias is {bias.dtype}", f"pass one of the result's type, {dtype}")
    return dtype


def _fake(
    input: Tensor,
    weight: Tensor,
    weight_scale: Tensor,
    input_scale: Tensor | None,
    bias: Tensor | None,
    activation: str,
    out_dtype: torch.dtype | None,
) -> Tensor:
    if weight.ndim != 2 or input.shape[-1:] != weight.shape[1:]:
        raise invalid(
            f"the input has the shape {tuple(input.shape)} and the weight {tuple(weight.shape)}",
            "pass an input of shape [..., k] and a weight of shape [n, k]",
        )
    n = weight.shape[0]
    if bias is not None and bias.shape != (n,):
        raise invalid(f"the bias has the shape {tuple(bias.shape)}", f"pass one of shape ({n},)")
    check_input(input, input_scale, weight, scaling_of(weight, weight_scale), masked=False)
    shape = (*input.shape[:-1], output_columns(n, activation))
    return input.new_empty(shape, dtype=result_type(input, bias, out_dtype))


@functools.cache
def _gemm(
    shape: torch.Size,
    types: tuple[torch.dtype, torch.dtype],
    ordinal: int,
    scaling: Scaling,
    bias: bool,
    activation: Activation,
) -> Gemm:
    device, compiler = open_gpu(ordinal)
    n, k = shape
    return Gemm(
        None,
        n,
        k,
        types[0],
        max_m=LARGEST_M,
        out_dtype=types[1],
        scaling=scaling,
        bias=bias,
        activation=activation,
        dependent_launch=True,
        device=device,
        compiler=compiler,
    )


def _run(
    input: Tensor,
    weight: Tensor,
    weight_scale: Tensor,
    input_scale: Tensor | None,
    bias: Tensor | None,
    activation: str,
    out_dtype: torch.dtype | None,
) -> Tensor:
    out = _fake(input, weight, weight_scale, input_scale, bias, activation, out_dtype)
    m = math.prod(input.shape[:-1])
    scaling, a, scale_a, scale_b = fp8_operands(input, input_scale, weight, weight_scale, False)
    a, results = a.view(m, a.shape[-1]), out.view(m, out.shape[-1])
    runs_here = is_on_hopper(weight) if scaling == "block" else has_fp8_kernels(weight)
    if not (runs_here and weight.numel() and out.dtype in (*KERNEL_TYPES, torch.float32)):
        factors = (
            dequantized(a, scale_a, scaling, False),
            dequantized(weight, scale_b, scaling, True),
        )
        product = functional.linear(*factors, None if bias is None else bias.float())
        results.copy_(ACTIVATIONS[activation](product))
        return out
    types, epilogue = (weight.dtype, out.dtype), (bias is not None, activation)
    gemm = _gemm(weight.shape, types, weight.get_device(), scaling, *epilogue)
    b, bias = packed(weight), None if bias is None else packed(bias)
    for first in range(0, m, LARGEST_M):
        rows = slice(first, first + LARGEST_M)
        scales = scale_a if scaling == "tensor" else scale_a[rows]
        gemm(a[rows], b, results[rows], bias=bias, scale_a=scales, scale_b=scale_b)
    return out


_op = torch.library.custom_op("ptxkit::scaled_linear", _run, mutates_args=())
_op.register_fake(_fake)
