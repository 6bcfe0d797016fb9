"""From 16-bit activations to FP8 and its scales, and what a pair of FP8 operands must be."""

from __future__ import annotations

import functools
import math
from typing import Any, Literal

import torch
from torch import Tensor
from torch.nn import functional

from ..._errors import invalid
from ..._native import choose
from ..._problem import BLOCK, Scaling, scales_of_a
from ..._quantizer import Quantizer
from ._common import KERNEL_TYPES, needs_dispatcher, open_gpu, packed

FP8_TYPES = (torch.float8_e4m3fn, torch.float8_e5m2)
_LARGEST_E4M3 = 448.0


def quantize(
    input: Tensor, scaling: Literal["row", "block"] = "block", masked: bool = False
) -> tuple[Tensor, Tensor]:
    """`input` as e4m3, and a scale for each row or for each 128 values of one.

    All rows of `input` count as one matrix, or if `masked` as one for each of [groups, room, k].
    """
    run = torch.ops.ptxkit.quantize.default if needs_dispatcher(input) else _run
    values, scales = run(input, scaling, masked)
    return values, scales


def has_fp8_kernels(tensor: Tensor) -> bool:
    return tensor.is_cuda and _capability(tensor.get_device()) >= (8, 9)


@functools.cache
def _capability(ordinal: int) -> tuple[int, int]:
    major, minor = torch.cuda.get_device_capability(ordinal)
    return major, minor


def is_on_hopper(tensor: Tensor) -> bool:
    return tensor.is_cuda and _capability(tensor.get_device()) == (9, 0)


@functools.cache
def _quantizer(k: int, dtype: torch.dtype, scaling: Any, ordinal: int) -> Quantizer:
    device, compiler = open_gpu(ordinal)
    return Quantizer(k, dtype, scaling, device=device, compiler=compiler)


def _rows_of(input: Tensor, masked: bool) -> tuple[int, ...]:
    return tuple(input.shape[:2]) if masked else (math.prod(input.shape[:-1]),)


def _empty_scales(input: Tensor, scaling: str, masked: bool) -> Tensor:
    _, item_bytes, shape, strides = scales_of_a(scaling, _rows_of(input, masked), input.shape[-1])
    steps = [stride // item_bytes for stride in strides]
    return input.new_empty_strided(shape, steps, dtype=torch.float32)


def _fake(input: Tensor, scaling: str, masked: bool) -> tuple[Tensor, Tensor]:
    choose("scaling", scaling, {"row": 0, "block": 0})
    if input.dtype not in KERNEL_TYPES or input.ndim == 0 or (masked and input.ndim != 3):
        raise invalid(
            f"the input is {input.dtype} of shape {tuple(input.shape)}",
            f"pass bfloat16 or float16 of shape [{'groups, room' if masked else '...'}, k]",
        )
    out = input.new_empty(input.shape, dtype=torch.float8_e4m3fn)
    return out, _empty_scales(input, scaling, masked)


def _run(input: Tensor, scaling: str, masked: bool) -> tuple[Tensor, Tensor]:
    out, scales = _fake(input, scaling, masked)
    if input.numel() == 0:
        return out, scales.fill_(1)
    k = input.shape[-1]
    if has_fp8_kernels(input):
        quantizer = _quantizer(k, input.dtype, scaling, input.get_device())
        return quantizer(packed(input), out, scales, masked=masked)
    width = BLOCK if scaling == "block" else k
    blocks = functional.pad(input.float(), (0, -k % width)).unflatten(-1, (-1, width))
    found = (blocks.abs().amax(-1) / _LARGEST_E4M3).clamp_min(torch.finfo(torch.float32).tiny)
    out.copy_((blocks / found[..., None]).flatten(-2)[..., :k])
    return out, scales.copy_(found.view(scales.shape))


_op = torch.library.custom_op("ptxkit::quantize", _run, mutates_args=())
_op.register_fake(_fake)


def _refuse(name: str, scale: Tensor, shapes: str) -> Exception:
    found = f"{scale.dtype} of shape {tuple(scale.shape)}"
    return invalid(f"{name} is {found}", f"pass float32 of shape {shapes}")


def scaling_of(weight: Tensor, weight_scale: Tensor | None) -> Scaling:
    """Tells from their shapes. `weight` is [n, k], or [groups, n, k]."""
    *groups, n, k = weight.shape
    row, block = (*groups, n), (*groups, -(-n // BLOCK), -(-k // BLOCK))
    if weight.dtype not in FP8_TYPES or weight_scale is None:
        raise invalid(
            f"the weight is {weight.dtype}, with {'no' if weight_scale is None else 'a'} scale",
            "pass an FP8 weight and its `weight_scale`",
        )
    shape = tuple(weight_scale.shape)
    if weight_scale.dtype == torch.float32:
        if shape in (row, (*row, 1), (*groups, 1, n)):
            return "row"
        # It may be padded for cuBLASLt.
        if shape in (block, (*block[:-1], -(-block[-1] // 4) * 4)):
            return "block"
        if weight_scale.numel() == 1:
            return "tensor"
    raise _refuse("weight_scale", weight_scale, f"{block} for blocks, {row} for rows, or ()")


def check_input(
    input: Tensor, input_scale: Tensor | None, weight: Tensor, scaling: Scaling, masked: bool
) -> None:
    if input_scale is None:
        if input.dtype in KERNEL_TYPES and weight.dtype == torch.float8_e4m3fn:
            return
    elif input.dtype == weight.dtype:
        expected = scales_of_a(scaling, _rows_of(input, masked), input.shape[-1])[2]
        sizes = ([n for n in shape if n != 1] for shape in (expected, input_scale.shape))
        if input_scale.dtype == torch.float32 and next(sizes) == next(sizes):
            return
        raise _refuse("input_scale", input_scale, f"{expected}, to go with the weight's scales")
    raise invalid(
        f"the input is {input.dtype}, with {'no' if input_scale is None else 'a'} scale, and the "
        f"weight is {weight.dtype}",
        "pass the weight's type with an `input_scale`, or for e4m3 a 16-bit type without one",
    )


def fp8_operands(
    input: Tensor, input_scale: Tensor | None, weight: Tensor, weight_scale: Tensor, masked: bool
) -> tuple[Scaling, Tensor, Tensor, Tensor]:
    """The scaling, the input as FP8, and both scales, in the shapes and layouts of a `Gemm`."""
    scaling = scaling_of(weight, weight_scale)
    if input_scale is None:
        if scaling == "tensor":
            scaling, weight_scale = "row", weight_scale.reshape(()).expand(weight.shape[:-1])
        input, input_scale = _run(input, scaling, masked)
    shape = scales_of_a(scaling, _rows_of(input, masked), input.shape[-1])[2]
    input_scale = input_scale.reshape(shape)
    if scaling == "row":
        weight_scale = weight_scale.reshape(weight.shape[:-1])
    if scaling != "block":
        input_scale = input_scale.contiguous()
    elif input_scale.stride(-2) != 1 or (
        masked and input_scale.stride(0) != shape[-1] * input_scale.stride(-1)
    ):
        input_scale = _empty_scales(input, scaling, masked).copy_(input_scale)
    return scaling, packed(input), input_scale, weight_scale.contiguous()


def dequantized(values: Tensor, scale: Tensor, scaling: Scaling, is_weight: bool) -> Tensor:
    """In float32, for where there is no kernel."""
    if scaling != "block":
        return values.float() * (scale[..., None] if scaling == "row" else scale.reshape(()))
    if is_weight:
        scale = scale.repeat_interleave(BLOCK, -2)[..., : values.shape[-2], :]
    return values.float() * scale.repeat_interleave(BLOCK, -1)[..., : values.shape[-1]]
