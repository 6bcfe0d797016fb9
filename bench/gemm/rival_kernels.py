"""DeepGEMM, Humming and PyTorch as contenders for `ptxkit.compare`, with their default choices.

Sorting, padding and repacking come before the `yield`, and are not timed.
"""

from collections.abc import Callable, Iterator
from typing import Any

import deep_gemm
import torch
from humming.forward import humming_forward
from humming.ops import get_stream_k_locks_numel
from humming.schema import HummingInputSchema, HummingWeightSchema
from humming.transform import prepare_layer_config, transform_humming_tensors
from humming.tune import get_heuristics_config
from torch import Tensor

Steps = Iterator[Callable[[], object]]
DEEPGEMM_ROWS = 128


def rounded(value: Any, step: int) -> Any:
    return (value + step - 1) // step * step


def places(offsets: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Each group's count, each row's group, and each row's place in it."""
    counts = offsets.diff(prepend=offsets.new_zeros(1))
    groups = torch.repeat_interleave(counts)
    return counts, groups, torch.arange(len(groups), device="cuda") - (offsets - counts)[groups]


def padded_places(offsets: Tensor, step: int) -> tuple[Tensor, Tensor, int]:
    """Where each row lies once every group starts at a multiple of `step`; its group; the total."""
    counts, groups, inside = places(offsets)
    sizes = rounded(counts, step)
    return (sizes.cumsum(0) - sizes)[groups] + inside, groups, int(sizes.sum())


def scattered(rows: Tensor, where: Tensor, total: int) -> Tensor:
    spread = torch.zeros(
        total, rows.shape[1] * rows.element_size(), dtype=torch.uint8, device="cuda"
    )
    spread[where] = rows.contiguous().view(torch.uint8)
    return spread.view(rows.dtype)


def along_rows(scales: Tensor) -> Tensor:
    return scales.mT.contiguous().mT


def deepgemm(a: Tensor, b: Tensor, out: Tensor, scale_a: Tensor, scale_b: Tensor) -> None:
    deep_gemm.fp8_gemm_nt((a, scale_a), (b, scale_b), out, compiled_dims="nk")


def deepgemm_contiguous(a: Tensor, b: Tensor, out: Tensor, offsets: Tensor, **scales: Any) -> Steps:
    where, groups, total = padded_places(offsets, DEEPGEMM_ROWS)
    ids = offsets.new_full((total,), -1)
    ids[where] = groups.int()
    wide, result = scattered(a, where, total), out.new_empty(total, out.shape[1])
    if scales:
        left = wide, along_rows(scattered(scales["scale_a"], where, total))
        right = b, scales["scale_b"]
        yield lambda: deep_gemm.m_grouped_fp8_gemm_nt_contiguous(
            left, right, result, ids, compiled_dims="nk"
        )
    else:
        yield lambda: deep_gemm.m_grouped_bf16_gemm_nt_contiguous(wide, b, result, ids, "nk")
    out.copy_(result[where])


def deepgemm_masked(a: Tensor, b: Tensor, out: Tensor, offsets: Tensor, **scales: Any) -> Steps:
    counts, groups, inside = places(offsets)
    room, mean = rounded(int(counts.max()), DEEPGEMM_ROWS), -(-len(a) // len(b))
    where = groups * room + inside

    def by_group(rows: Tensor) -> Tensor:
        return scattered(rows, where, len(b) * room).view(len(b), room, -1)

    wide, result = by_group(a), out.new_empty(len(b), room, out.shape[1])
    if scales:
        left, right = (wide, along_rows(by_group(scales["scale_a"]))), (b, scales["scale_b"])
        yield lambda: deep_gemm.fp8_m_grouped_gemm_nt_masked(
            left, right, result, counts, mean, compiled_dims="nk"
        )
    else:
        yield lambda: deep_gemm.m_grouped_bf16_gemm_nt_masked(wide, b, result, counts, mean, "nk")
    out.copy_(result.flatten(0, 1)[where])


def pytorch_grouped(a: Tensor, b: Tensor, out: Tensor, offsets: Tensor) -> Tensor:
    return torch._grouped_mm(a, b.mT, offsets)


def humming_call(a: Tensor, b: Tensor, out: Tensor, scale_b: Tensor, kind: str) -> Any:
    """A function of the remaining arguments, and the rows in its tile."""
    weights = HummingWeightSchema(
        b_dtype="float8e4m3", weight_scale_group_size=128, weight_scale_group_size_n=128
    )
    inputs = HummingInputSchema(a_dtype="float8e4m3", input_scale_group_size=128)
    experts = len(b) if b.ndim == 3 else None
    layer = prepare_layer_config(
        *b.shape[-2:], weights, inputs, experts, pad_n_to_multiple=128, torch_dtype=out.dtype
    )
    stored = b.new_zeros(*b.shape[:-2], rounded(b.shape[-2], 128), b.shape[-1])
    stored[..., : b.shape[-2], :] = b
    given = {"weight": stored.view(torch.int32), "weight_scale": scale_b.clone()}
    tensors = transform_humming_tensors(layer, given, already_padded=True)
    mode = {"gemm_type": kind, "use_m_major_input_scale": kind != "indexed"}
    tuning = get_heuristics_config(layer, shape_m=len(a), **mode)
    locks = torch.zeros(get_stream_k_locks_numel(), dtype=torch.int32, device="cuda")
    fixed = {"outputs": out, "locks": locks, "compute_config": mode, "tuning_config": tuning}
    return lambda **rest: humming_forward(layer, a, **tensors, **fixed, **rest), tuning[
        "block_shape"
    ][0]


def with_padding(scale_a: Tensor) -> Tensor:
    return scale_a.as_strided((scale_a.shape[1], scale_a.stride(1)), (scale_a.stride(1), 1))


def humming(
    a: Tensor,
    b: Tensor,
    out: Tensor,
    scale_a: Tensor,
    scale_b: Tensor,
    offsets: Tensor | None = None,
) -> Steps:
    call, _ = humming_call(a, b, out, scale_b, "dense" if offsets is None else "grouped_contiguous")
    rest = {"input_scale": with_padding(scale_a)}
    if offsets is not None:
        rest["expert_layout"] = torch.cat([offsets.new_zeros(1), offsets])
    yield lambda: call(**rest)


def humming_indexed(
    a: Tensor, b: Tensor, out: Tensor, scale_a: Tensor, scale_b: Tensor, offsets: Tensor
) -> Steps:
    call, tile = humming_call(a, b, out, scale_b, "indexed")
    where, groups, total = padded_places(offsets, tile)
    rows, experts = offsets.new_full((total,), len(a)), offsets.new_zeros(total)
    rows[where], experts[where] = torch.arange(len(a), device="cuda").int(), groups.int()
    rest = {
        "input_scale": scale_a.contiguous(),
        "sorted_ids": rows,
        "expert_ids": experts[::tile].contiguous(),
        "num_tokens_padded": offsets.new_full((1,), total),
    }
    yield lambda: call(**rest)


DENSE_FP8: dict[str, Any] = {"deepgemm": deepgemm, "humming": humming}
_GROUPED = {"deepgemm-contiguous": deepgemm_contiguous, "deepgemm-masked": deepgemm_masked}
GROUPED_BF16: dict[str, Any] = {**_GROUPED, "pytorch": pytorch_grouped}
GROUPED_FP8: dict[str, Any] = {**_GROUPED, "humming": humming, "humming-indexed": humming_indexed}
