"""PyTorch's linear layers on ptxkit's GEMM, as the custom op `torch.ops.ptxkit.linear`."""

from __future__ import annotations

import functools
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import torch
from torch import Tensor, nn
from torch.autograd import forward_ad
from torch.nn import functional

from ..._errors import invalid
from ..._gemm import Gemm
from ..._native import choose
from ..._problem import Activation
from ._common import (
    ACTIVATIONS,
    KERNEL_TYPES,
    LARGEST_M,
    PLAIN_TYPES,
    before_activation,
    is_intercepted,
    open_gpu,
    output_columns,
    packed,
)

Model = TypeVar("Model", bound=nn.Module)


def linear(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    activation: Activation = "none",
    constant_weight: bool = False,
) -> Tensor:
    """`F.linear` and an activation in one kernel, for any number of rows.

    "gelu" is the tanh form. For "swiglu", `weight` holds the gate's rows and then the up's.
    `constant_weight` promises that no queued work writes `weight`, so that the kernel can fetch it
    while the previous one ends.

    The first call for a shape of weight compiles its kernels. What is not float16 or bfloat16 on a
    GPU goes to PyTorch's own operators.
    """
    # The dispatcher takes longer than the launch, so it is left out where it would do nothing.
    if (
        not torch.compiler.is_compiling()
        and _is_plain(input, weight, bias)
        and not is_intercepted(input)
    ):
        return _run(input, weight, bias, activation, constant_weight)
    # A custom op has no forward-mode derivative, and would drop the tangents.
    if forward_ad._current_level >= 0:
        return _by_pytorch(input, weight, bias, activation)
    return torch.ops.ptxkit.linear.default(input, weight, bias, activation, constant_weight)


def _is_plain(input: Tensor, weight: Tensor, bias: Tensor | None) -> bool:
    if bias is None:
        bias = weight
    if not (type(input) is Tensor and type(weight) in PLAIN_TYPES and type(bias) in PLAIN_TYPES):
        return False
    return not (
        torch.is_grad_enabled()
        and (input.requires_grad or weight.requires_grad or bias.requires_grad)
    )


def _by_pytorch(input: Tensor, weight: Tensor, bias: Tensor | None, activation: str) -> Tensor:
    activate = choose("activation", activation, ACTIVATIONS)
    return activate(functional.linear(input, weight, bias))


def _output_shape(
    input: Tensor, weight: Tensor, bias: Tensor | None, activation: str
) -> tuple[int, ...]:
    """Refuses operands that do not go together."""
    given, stored = input.shape, weight.shape
    if not given or len(stored) != 2 or given[-1] != stored[1]:
        raise invalid(
            f"the input has the shape {tuple(given)} and the weight {tuple(stored)}",
            "pass an input of shape [..., k] and a weight of shape [n, k]",
        )
    n = stored[0]
    if bias is not None and bias.shape != (n,):
        raise invalid(f"the bias has the shape {tuple(bias.shape)}", f"pass one of shape ({n},)")
    if input.dtype != weight.dtype or (bias is not None and bias.dtype != weight.dtype):
        types = ", ".join(str(each.dtype) for each in (input, weight, bias) if each is not None)
        raise invalid(f"the operands are {types}", "give them one type, or use torch.autocast")
    return (*given[:-1], output_columns(n, activation))


def _has_kernel(weight: Tensor) -> bool:
    return weight.is_cuda and weight.dtype in KERNEL_TYPES and weight.numel() > 0


@functools.cache
def _gemm(
    shape: torch.Size,
    dtype: torch.dtype,
    ordinal: int,
    bias: bool,
    activation: Activation,
    constant_weight: bool,
) -> Gemm:
    device, compiler = open_gpu(ordinal)
    n, k = shape
    return Gemm(
        None,
        n,
        k,
        dtype,
        max_m=LARGEST_M,
        bias=bias,
        activation=activation,
        dependent_launch=True,
        constant_b=constant_weight,
        device=device,
        compiler=compiler,
    )


def _run(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    activation: Activation = "none",
    constant_weight: bool = False,
) -> Tensor:
    shape = _output_shape(input, weight, bias, activation)
    if not _has_kernel(weight):
        return _by_pytorch(input, weight, bias, activation).contiguous()
    a, b = packed(input), packed(weight)
    if bias is not None:
        bias = packed(bias)
    stored = b.shape
    # A copy of the weight has only just been queued.
    constant = constant_weight and b is weight
    gemm = _gemm(stored, b.dtype, b.get_device(), bias is not None, activation, constant)
    out = a.new_empty(shape)
    m = a.numel() // stored[1]
    # An allocation is a good part of a call's time, and few rows seldom need one.
    needed = gemm._handle.workspace_bytes_for(m) if m <= LARGEST_M else gemm.workspace_bytes
    scratch = a.new_empty(needed, dtype=torch.uint8) if needed else False
    parts: Any = ((a, out),)
    if m > LARGEST_M:
        split = (each.view(-1, each.shape[-1]).split(LARGEST_M) for each in (a, out))
        parts = zip(*split, strict=True)
    for rows, results in parts:
        gemm._handle.run(
            rows,
            b,
            results,
            1.0,
            None,
            0.0,
            bias,
            None,
            None,
            None,
            None,
            scratch,
            None,
            None,
            None,
        )
    return out


def _fake(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    activation: str = "none",
    constant_weight: bool = False,
) -> Tensor:
    return input.new_empty(_output_shape(input, weight, bias, activation))


def _save(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    input, weight, bias, ctx.activation, _ = inputs
    ctx.save_for_backward(input, weight, bias)


def _backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
    input, weight, bias = ctx.saved_tensors
    if ctx.activation != "none":
        # The kernel never stored the product, so it is computed again.
        product = functional.linear(input, weight, bias)
        gradient = before_activation(gradient, product, ctx.activation)
    rows, inputs = (torch.atleast_2d(each).flatten(0, -2) for each in (gradient, input))
    needed = ctx.needs_input_grad
    return (
        gradient @ weight if needed[0] else None,
        rows.T @ inputs if needed[1] else None,
        rows.sum(0) if bias is not None and needed[2] else None,
        None,
        None,
    )


def _autocast(
    place: str,
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    activation: str = "none",
    constant_weight: bool = False,
) -> Tensor:
    def cast(tensor: Tensor) -> Tensor:
        eligible = tensor.is_floating_point() and tensor.dtype != torch.float64
        return tensor.to(torch.get_autocast_dtype(place)) if eligible else tensor

    narrow = cast(weight)
    operands = cast(input), narrow, None if bias is None else cast(bias)
    with torch.autocast(place, enabled=False):
        constant = constant_weight and narrow is weight
        return torch.ops.ptxkit.linear.default(*operands, activation, constant)


_library = torch.library.Library("ptxkit", "FRAGMENT")
_library.define(
    "linear(Tensor input, Tensor weight, Tensor? bias=None, str activation='none', "
    "bool constant_weight=False) -> Tensor",
    tags=torch.Tag.pt2_compliant_tag,
)
_library.impl("linear", _run, "CompositeExplicitAutograd")
# torch.library.register_autocast would fix the type, where this follows the caller's.
_library.impl("linear", functools.partial(_autocast, "cuda"), "AutocastCUDA")
_library.impl("linear", functools.partial(_autocast, "cpu"), "AutocastCPU")
torch.library.register_fake("ptxkit::linear", _fake, lib=_library)
torch.library.register_autograd("ptxkit::linear", _backward, setup_context=_save, lib=_library)


class Linear(nn.Linear):
    """An `nn.Linear` that calls `linear`. For "swiglu", it gives half of `out_features`."""

    activation: Activation = "none"
    constant_weight = False

    def __init__(
        self,
        in_features: int,
        out_features: int,
        bias: bool = True,
        device: Any = None,
        dtype: Any = None,
        *,
        activation: Activation = "none",
        constant_weight: bool = False,
    ) -> None:
        super().__init__(in_features, out_features, bias, device, dtype)
        choose("activation", activation, ACTIVATIONS)
        self.activation, self.constant_weight = activation, constant_weight

    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias, self.activation, self.constant_weight)

    def extra_repr(self) -> str:
        return f"{super().extra_repr()}, activation={self.activation}"


def replace_linears(model: Model, *, constant_weights: bool = False) -> Model:
    """Turns each `nn.Linear` of `model` into a `Linear` in place, and compiles their kernels.

    Parameters, hooks and the state dict stay as they are. Other subclasses of `nn.Linear`, and
    layers whose weight is a tensor subclass, are left alone.
    """
    problems = set()
    for layer in model.modules():
        if type(layer) is nn.Linear and type(layer.weight) in PLAIN_TYPES:
            layer.__class__ = Linear
        if not isinstance(layer, Linear):
            continue
        layer.constant_weight |= constant_weights
        weight = layer.weight
        if _has_kernel(weight):
            epilogue = layer.bias is not None, layer.activation
            operand = weight.shape, weight.dtype, weight.get_device()
            problems.add((*operand, *epilogue, layer.constant_weight))
            # Here, or each thread would make a compiler of its own.
            open_gpu(weight.get_device())
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda problem: _gemm(*problem), problems))
    return model
