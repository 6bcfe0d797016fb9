"""Runs one expert layer of Qwen3-30B-A3B's shapes in a CUDA graph, in bf16 and block-scaled FP8.

Each replay has new tokens, and so a new routing. Every result is held against PyTorch's.
"""

import sys
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from ptxkit.integrations.torch import grouped_linear

EXPERTS, ACTIVE, HIDDEN, INTERMEDIATE = 128, 8, 2048, 768
TOKENS, REPLAYS = 256, 5

#: A weight, and its scales if it is FP8.
Weight = tuple[Tensor, Tensor | None]


def route(tokens: Tensor, router: Tensor) -> tuple[Tensor, Tensor]:
    """Each token's experts, and their shares."""
    logits, experts = functional.linear(tokens, router).float().topk(ACTIVE)
    return experts, logits.softmax(-1)


def expert_layer(tokens: Tensor, router: Tensor, gate_up: Weight, down: Weight) -> Tensor:
    """No count comes back to the host, so it can be captured."""
    experts, shares = route(tokens, router)
    in_order, order = experts.flatten().sort()
    numbers = torch.arange(EXPERTS, device=tokens.device)
    offsets = torch.searchsorted(in_order, numbers, right=True, out_int32=True)
    rows = tokens[order // ACTIVE]
    rows = grouped_linear(rows, gate_up[0], offsets, weight_scale=gate_up[1], activation="swiglu")
    rows = grouped_linear(rows, down[0], offsets, weight_scale=down[1])
    by_token = torch.empty_like(rows).index_copy_(0, order, rows).view(-1, ACTIVE, HIDDEN)
    return (by_token * shares[..., None]).sum(1)


def by_pytorch(tokens: Tensor, router: Tensor, gate_up: Tensor, down: Tensor) -> Tensor:
    experts, shares = route(tokens, router)
    result = torch.zeros_like(tokens, dtype=torch.float32)
    for expert in experts.unique().tolist():
        own, choice = (experts == expert).nonzero(as_tuple=True)
        gate, up = functional.linear(tokens[own].float(), gate_up[expert]).chunk(2, -1)
        rows = functional.linear(functional.silu(gate) * up, down[expert])
        result[own] += rows * shares[own, choice, None]
    return result


def in_bf16(weight: Tensor) -> tuple[Weight, Tensor]:
    """The weight as it is stored, and in float32."""
    return (weight.bfloat16(), None), weight.bfloat16().float()


def in_fp8(weight: Tensor) -> tuple[Weight, Tensor]:
    blocks = weight.unflatten(2, (-1, 128)).unflatten(1, (-1, 128))
    scales = blocks.abs().amax((2, 4), keepdim=True) / 448
    stored = (blocks / scales).to(torch.float8_e4m3fn)
    wide = (stored.float() * scales).view_as(weight)
    return (stored.view_as(weight), scales.squeeze((2, 4))), wide


def largest_error(store: Callable[[Tensor], tuple[Weight, Tensor]]) -> float:
    router = (torch.randn(EXPERTS, HIDDEN) / HIDDEN**0.5).bfloat16()
    gate_up, wide_gate_up = store(torch.randn(EXPERTS, 2 * INTERMEDIATE, HIDDEN) / HIDDEN**0.5)
    down, wide_down = store(torch.randn(EXPERTS, HIDDEN, INTERMEDIATE) / INTERMEDIATE**0.5)
    tokens = torch.randn(TOKENS, HIDDEN).bfloat16()
    expert_layer(tokens, router, gate_up, down)  # Compiles the kernels.
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = expert_layer(tokens, router, gate_up, down)

    errors = []
    for replay in range(REPLAYS):
        # The more the tokens have in common, the fewer experts they use.
        tokens.copy_((torch.randn(TOKENS, HIDDEN) + replay * torch.randn(HIDDEN)) / (1 + replay))
        graph.replay()
        expected = by_pytorch(tokens, router, wide_gate_up, wide_down)
        errors.append(((result - expected).norm(dim=1) / expected.norm(dim=1)).max())
        counts = route(tokens, router)[0].flatten().bincount()
        print(
            f"{store.__name__}: {counts.count_nonzero()} experts with up to {counts.max()} rows, "
            f"worst token's error {errors[-1]:.4f}"
        )
    return float(torch.stack(errors).max())


def main() -> int:
    if not torch.cuda.is_available() or torch.cuda.get_device_capability() != (9, 0):
        print("This example needs a Hopper GPU.", file=sys.stderr)
        return 1
    torch.manual_seed(0)
    with torch.device("cuda"), torch.no_grad():
        # The reference does not round activations to FP8, which keeps three bits of each.
        matches = largest_error(in_bf16) < 0.01 and largest_error(in_fp8) < 0.08
    print("It matches PyTorch." if matches else "It does NOT match PyTorch.")
    return 0 if matches else 1


if __name__ == "__main__":
    sys.exit(main())
