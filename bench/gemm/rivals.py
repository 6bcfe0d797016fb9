"""Times block-scaled and grouped products against DeepGEMM, Humming and PyTorch.

It needs a Hopper GPU, nvcc, PyTorch, sgl-deep-gemm and humming-kernels.
"""

import argparse
import csv
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import rival_kernels

import ptxkit

HERE = Path(__file__).parent
#: Humming adds the parts of a split k in bf16.
TOLERANCE = 1 / 64
SUITES: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "block": (rival_kernels.DENSE_FP8, {"dtype": "e4m3", "scaling": "block", "max_m": 8192}),
    "grouped-bf16": (rival_kernels.GROUPED_BF16, {"dtype": "bf16", "max_m": 1 << 17}),
    "grouped-fp8": (
        rival_kernels.GROUPED_FP8,
        {"dtype": "e4m3", "scaling": "block", "max_m": 1 << 17},
    ),
}


def read_shapes(path: Path) -> list[ptxkit.Shape]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [
            ptxkit.Shape(
                int(row["m"]) if "m" in row else [*map(int, row["rows_of_each_expert"].split())],
                int(row["n"]),
                int(row["k"]),
                row["name"],
                row.get("class", ""),
            )
            for row in csv.DictReader(file)
        ]


def compile_rivals(suite: str, shape: ptxkit.Shape) -> None:
    """They compile one kernel at a time, into caches that processes share."""
    rivals, settings = SUITES[suite]
    ptxkit.compare(rivals, [shape], **settings, jit=False, cublaslt=False, timed=False)


def summarize(report: ptxkit.Report, title: str, *rivals: str) -> None:
    if ratios := report.speedups("jit", *rivals):
        name, worst = min(ratios, key=lambda each: each[1])
        mean = report.mean_speedup("jit", *rivals)
        print(f"Over {title}, on {len(ratios)} shapes: {mean:.3f}, and {worst:.3f} on {name}")


def compare_row_scales(shapes: list[ptxkit.Shape]) -> ptxkit.Report:
    """One scale for each operand is timed beside row scales that all equal it."""
    gemms = {
        (shape.n, shape.k): ptxkit.Gemm(None, shape.n, shape.k, "e4m3", max_m=8192, scaling="row")
        for shape in shapes
    }

    def by_rows(a: Any, b: Any, out: Any, scale_a: Any, scale_b: Any) -> Any:
        scales = {"scale_a": scale_a.repeat(len(a)), "scale_b": scale_b.repeat(len(b))}
        yield lambda: gemms[b.shape](a, b, out, **scales)

    return ptxkit.compare({"row": by_rows}, shapes, "e4m3", scaled=True, max_m=8192, cublaslt=False)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", type=Path, default=HERE / "block-scaled.csv")
    parser.add_argument("--groups", type=Path, default=HERE / "experts.csv")
    parser.add_argument("--suites", nargs="+", choices=[*SUITES, "row"], default=[*SUITES, "row"])
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="0 if rivals are compiled")
    parser.add_argument("--samples", type=int)
    parser.add_argument("--reports", type=Path, help="a folder for each suite's JSON")
    options = parser.parse_args()
    dense, grouped = read_shapes(options.shapes), read_shapes(options.groups)
    shapes = {suite: grouped if "grouped" in suite else dense for suite in options.suites}
    if options.jobs:
        tasks = [(suite, shape) for suite in shapes if suite in SUITES for shape in shapes[suite]]
        with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("spawn")) as pool:
            list(pool.map(compile_rivals, *zip(*tasks, strict=True)))

    failed = False
    for suite in shapes:
        if suite == "row":
            report = compare_row_scales(dense)
            print(report, f"Row scales take {report.mean_speedup('jit', 'row'):.3f} of the time")
        else:
            rivals, settings = SUITES[suite]
            method = {"tolerance": TOLERANCE, "samples": options.samples}
            report = ptxkit.compare(
                rivals, shapes[suite], **settings, **method, cublaslt=suite == "block"
            )
            print(report)
            for rival in [*rivals, "cublaslt"] if suite == "block" else rivals:
                summarize(report, rival, rival)
            summarize(report, "the best rival of each", *rivals)
        failed |= bool(report.failures)
        if options.reports:
            (options.reports / f"{suite}.json").write_text(report.to_json(), encoding="utf-8")
    return int(failed)


if __name__ == "__main__":
    raise SystemExit(main())
