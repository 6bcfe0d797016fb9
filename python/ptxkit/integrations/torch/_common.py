"""What the ops have in common."""

from __future__ import annotations

import functools
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.autograd import forward_ad
from torch.nn import functional

from ..._compiler import Compiler
from ..._device import Device
from ..._errors import invalid
from ..._native import choose

#: More rows run in parts. That costs little, and bounds the workspace.
LARGEST_M = 8192
KERNEL_TYPES = (torch.bfloat16, torch.float16)
PLAIN_TYPES = (Tensor, nn.Parameter)
_ALIGNMENT = 16


def _swiglu(product: Tensor) -> Tensor:
    gate, up = product.chunk(2, dim=-1)
    return functional.silu(gate) * up


ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "none": lambda product: product,
    "relu": functional.relu,
    "gelu": lambda product: functional.gelu(product, approximate="tanh"),
    "silu": functional.silu,
    "swiglu": _swiglu,
}


def output_columns(n: int, activation: str) -> int:
    if activation != "swiglu":
        choose("activation", activation, ACTIVATIONS)
        return n
    if n % 2:
        raise invalid(f"the weight has {n} rows", "for SwiGLU, give as many gate rows as up rows")
    return n // 2


def before_activation(gradient: Tensor, product: Tensor, activation: str) -> Tensor:
    if activation == "relu":
        return torch.ops.aten.threshold_backward(gradient, product, 0)
    if activation == "gelu":
        return torch.ops.aten.gelu_backward(gradient, product, approximate="tanh")
    if activation == "silu":
        return _before_silu(gradient, product)
    gate, up = product.chunk(2, dim=-1)
    return torch.cat([_before_silu(gradient * up, gate), gradient * functional.silu(gate)], dim=-1)


def _before_silu(gradient: Tensor, x: Tensor) -> Tensor:
    if not torch.is_grad_enabled():
        return torch.ops.aten.silu_backward(gradient, x)
    # That operator has no derivative of its own, which a second backward pass needs.
    sigmoid = x.sigmoid()
    return gradient * sigmoid * (1 + x * (1 - sigmoid))


def is_intercepted(input: Tensor) -> bool:
    return bool(
        torch._C._is_any_autocast_enabled()
        or torch.overrides.has_torch_function_unary(input)
        or torch._C._len_torch_dispatch_stack()
        or torch._C._are_functorch_transforms_active()
        or torch._C._is_tracing()
        or forward_ad._current_level >= 0
    )


def needs_dispatcher(input: Tensor, *others: Tensor | None) -> bool:
    """It takes longer than a launch, so it is left out where it would do nothing."""
    if torch.compiler.is_compiling() or is_intercepted(input):
        return True
    given = [each for each in (input, *others) if each is not None]
    return any(type(each) not in PLAIN_TYPES for each in given) or (
        torch.is_grad_enabled() and any(each.requires_grad for each in given)
    )


@functools.cache
def open_gpu(ordinal: int) -> tuple[Device, Compiler]:
    device = Device(ordinal)
    return device, Compiler(device.toolkit)


def packed(tensor: Tensor) -> Tensor:
    if tensor.is_contiguous() and tensor.data_ptr() % _ALIGNMENT == 0:
        return tensor
    return tensor.clone(memory_format=torch.contiguous_format)
