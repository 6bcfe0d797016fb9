"""Compares Triton with and without ptxkit: first calls, outputs, kernel times and warm launches."""

import argparse
import json
import statistics
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from cold_process import SIDES, run_cold


def first_calls(side: str) -> dict[str, float]:
    """Milliseconds to each kernel's first result. The first includes turning ptxkit on."""
    import torch
    from triton_workloads import workloads

    cases = list(workloads(torch))
    torch.cuda.synchronize()
    start = time.perf_counter()
    if side == "ptxkit":
        import ptxkit.integrations.triton

        assert ptxkit.integrations.triton.enable()
    times = {}
    for case in cases:
        case.launch()
        torch.cuda.synchronize()
        times[case.kernel.__name__] = 1000 * (time.perf_counter() - start)
        start = time.perf_counter()
    return times


def medians(timers: Sequence[Callable[[], float]], rounds: int) -> list[float]:
    """Takes turns, so that a drifting clock is the same for all."""
    samples: list[list[float]] = [[] for _ in timers]
    for turn in range(rounds):
        for index in sorted(range(len(timers)), reverse=turn % 2 == 1):
            samples[index].append(timers[index]())
    return [statistics.median(times) for times in samples]


def kernel_timer(torch: Any, launch: Callable[[], object]) -> Callable[[], float]:
    """Microseconds on the GPU, in a graph, so that the host's cost does not count."""
    graph, repeats = torch.cuda.CUDAGraph(), 10
    with torch.cuda.graph(graph):
        for _ in range(repeats):
            launch()

    def timer() -> float:
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        graph.replay()
        start.record()
        graph.replay()
        end.record()
        end.synchronize()
        return float(1000 * start.elapsed_time(end) / repeats)

    return timer


def host_timer(torch: Any, launch: Callable[[], object]) -> Callable[[], float]:
    def timer() -> float:
        torch.cuda.synchronize()
        start, repeats = time.perf_counter(), 200
        for _ in range(repeats):
            launch()
        return 1e6 * (time.perf_counter() - start) / repeats

    return timer


def print_row(name: str, stock: float, ours: float, note: str = "") -> None:
    print(f"{name:14} {stock:10.2f} {ours:10.2f} {ours / stock:7.3f}  {note}", flush=True)


def print_head(title: str) -> None:
    print(f"\n{title}\n{'':14} {'stock':>10} {'ptxkit':>10} {'ratio':>7}")


def compare_cold(rounds: int) -> None:
    runs: dict[str, list[dict[str, float]]] = {side: [] for side in SIDES}
    for _ in range(rounds):
        runs["stock"].append(run_cold(__file__, "stock"))
        runs["ptxkit"].append(run_cold(__file__, "ptxkit", PATH="", CC="no-c-compiler"))
    print_head("Cold first call, ms; ptxkit's side has no C compiler")
    for name in runs["stock"][0]:
        stock, ours = (statistics.median(run[name] for run in runs[side]) for side in SIDES)
        print_row(name, stock, ours)
    stock, ours = (statistics.median(sum(run.values()) for run in runs[side]) for side in SIDES)
    print_row("all", stock, ours, f"{stock / ours:.2f} times as fast")


def compare_warm() -> None:
    import torch
    import triton
    from triton_workloads import workloads

    import ptxkit.integrations.triton

    sides, host_timers = [], []
    small = torch.zeros(32, device="cuda")

    def launch_small(axpy: Any) -> None:
        axpy[(1,)](small, small, 0.5, 32, 32)

    for side in SIDES:
        assert side == "stock" or ptxkit.integrations.triton.enable()
        cases = list(workloads(torch))
        for case in cases:
            # A JITFunction keeps the kernels that it has compiled.
            case.kernel = triton.jit(case.kernel.fn)
            case.launch()
        sides.append(cases)
        own = triton.jit(cases[0].kernel.fn)
        launch_small(own)
        host_timers.append(host_timer(torch, partial(launch_small, own)))

    print_head(f"Kernel time, µs, on {torch.cuda.get_device_name()}, Triton {triton.__version__}")
    ratios = []
    for pair in zip(*sides, strict=True):
        a, b = (case.output for case in pair)
        differing = int((a.view(torch.uint8) != b.view(torch.uint8)).sum())
        note = f"{differing} bytes differ, by up to {(a - b).nan_to_num().abs().max():.3g}"
        # Where a tensor lies in memory changes a kernel's time too.
        pair[1].arguments = pair[0].arguments
        stock, ours = medians([kernel_timer(torch, case.launch) for case in pair], 12)
        ratios.append(ours / stock)
        print_row(pair[0].kernel.__name__, stock, ours, note if differing else "same bits")
    print(f"geometric mean {statistics.geometric_mean(ratios):.3f}, worst {max(ratios):.3f}")
    print_head("Host time of a warm launch, µs")
    stock, ours = medians(host_timers, 40)
    print_row("axpy", stock, ours)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("cold", "warm"))
    parser.add_argument("--rounds", type=int, default=3, help="cold processes for each side")
    parser.add_argument("--side", choices=SIDES, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.side:
        print(json.dumps(first_calls(options.side)))
        return
    if options.only != "warm":
        compare_cold(options.rounds)
    if options.only != "cold":
        compare_warm()


if __name__ == "__main__":
    main()
