"""Times eight layers of Llama 3 8B's shapes with PyTorch's linear layers, and with ptxkit's.

The layers have their norms and residuals, but no attention: the queries stand in for its result.
"""

import copy
import random
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from ptxkit.integrations.torch import replace_linears

LAYERS, HIDDEN, QKV, INTERMEDIATE = 8, 4096, 6144, 14336
Work = Callable[[], object]


class Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attention_norm, self.mlp_norm = nn.RMSNorm(HIDDEN), nn.RMSNorm(HIDDEN)
        self.qkv = nn.Linear(HIDDEN, QKV, bias=False)
        self.out = nn.Linear(HIDDEN, HIDDEN, bias=False)
        self.gate_up = nn.Linear(HIDDEN, 2 * INTERMEDIATE, bias=False)
        self.down = nn.Linear(INTERMEDIATE, HIDDEN, bias=False)
        self.fused = False

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.out(self.qkv(self.attention_norm(x))[:, :HIDDEN].contiguous())
        hidden = self.gate_up(self.mlp_norm(x))
        if not self.fused:
            gate, up = hidden.chunk(2, dim=-1)
            hidden = functional.silu(gate) * up
        return x + self.down(hidden)


def make_models() -> dict[str, nn.Sequential]:
    original = nn.Sequential(*(Layer() for _ in range(LAYERS)))
    weights = {id(weight): weight for weight in original.parameters()}
    swapped, fused = (copy.deepcopy(original, dict(weights)) for _ in range(2))
    start = time.perf_counter()
    replace_linears(swapped, constant_weights=True)
    print(f"replace_linears took {time.perf_counter() - start:.2f} s")

    replace_linears(fused, constant_weights=True)
    for layer in fused:
        layer.gate_up.activation, layer.fused = "swiglu", True
    # A second call compiles what has changed.
    replace_linears(fused)
    return {"PyTorch": original, "ptxkit": swapped, "+ SwiGLU": fused}


def seconds(work: Work, calls: int, host_only: bool = False) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(calls):
        work()
    if not host_only:
        torch.cuda.synchronize()
    return (time.perf_counter() - start) / calls


def medians(works: list[Work], calls: int, host_only: bool = False) -> list[float]:
    """The contenders take turns, so that they share the GPU's clock."""
    rounds = [[seconds(work, calls, host_only) for work in works] for _ in range(11)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def captured(work: Work) -> Work:
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        work()
    replay: Work = graph.replay
    return replay


def show(label: str, times: list[float]) -> None:
    cells = [f"{each * 1e6:9.1f} ({times[0] / each:.3f})" for each in times]
    print(f"{label:32}", *cells)


def main() -> None:
    if not torch.cuda.is_available():
        sys.exit("this example needs a GPU")
    torch.set_default_dtype(torch.bfloat16)
    with torch.device("cuda"):
        models = make_models()
        prompt = torch.randn(8192, HIDDEN)

    for name, model in models.items():
        for rows in (len(prompt), 8, 1):
            wanted = models["PyTorch"](prompt[:rows]).float()
            error = (model(prompt[:rows]) - wanted).norm() / wanted.norm()
            if not error < 0.03:
                sys.exit(f"{name} differs by {error:.3f} with {rows} rows")

    def passes(rows: int) -> list[Work]:
        return [partial(model, prompt[:rows]) for model in models.values()]

    print(f"{'microseconds (speed-up)':32}", *(f"{name:>17}" for name in models))
    lengths = random.Random(1).sample(range(9, 2048), 30)
    firsts = [[seconds(work, 1) for work in passes(rows)] for rows in lengths]
    show("30 new prompt lengths, mean", [statistics.mean(t) for t in zip(*firsts, strict=True)])
    show("30 new prompt lengths, slowest", [max(t) for t in zip(*firsts, strict=True)])
    for name in ("qkv", "out", "gate_up", "down"):
        layers = [getattr(model[0], name) for model in models.values()]
        row = prompt.new_ones(1, layers[0].in_features)
        works: list[Work] = [partial(layer, row) for layer in layers]
        show(f"host time of {name}", medians(works, 100, host_only=True))
    show("eager decode, batch 1", medians(passes(1), 10))
    for rows in (1, 8, 64):
        show(f"CUDA graph, batch {rows}", medians([captured(work) for work in passes(rows)], 10))
    show("prefill of 2048", medians(passes(2048), 1))


if __name__ == "__main__":
    with torch.inference_mode():
        main()
