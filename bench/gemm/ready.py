"""Times how long GEMMs take to get ready. It needs a GPU."""

import argparse
import csv
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ptxkit


def seconds_for_layers(shapes: Path, max_m: int, cache: str) -> float:
    with shapes.open(encoding="utf-8-sig") as file:
        layers = {(int(row["n"]), int(row["k"])) for row in csv.DictReader(file)}
    device = ptxkit.Device(0)
    start = time.perf_counter()
    compiler = ptxkit.Compiler(device.toolkit, cache_folder=cache)

    def make(layer: tuple[int, int]) -> ptxkit.Gemm:
        return ptxkit.Gemm(None, *layer, "bf16", max_m=max_m, device=device, compiler=compiler)

    with ThreadPoolExecutor(len(layers)) as threads:
        gemms = list(threads.map(make, layers))
    seconds = time.perf_counter() - start
    del gemms
    return seconds


def seconds_for_one_kernel() -> float:
    device = ptxkit.Device(0)
    compiler = ptxkit.Compiler(device.toolkit, cache=False)
    times = []
    for _ in range(3):
        start = time.perf_counter()
        ptxkit.Gemm(4096, 4096, 4096, "bf16", device=device, compiler=compiler)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def in_new_process(*arguments: str, **variables: str) -> float:
    command = [sys.executable, __file__, *sys.argv[1:], *arguments]
    return float(subprocess.check_output(command, env=os.environ | variables))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", type=Path, help="a file for ptx-gemm; each n and k is a layer")
    parser.add_argument("--max-m", type=int, default=8192)
    parser.add_argument("--baseline", help="a folder that holds another release's package")
    parser.add_argument("--layers-with-cache", help=argparse.SUPPRESS)
    parser.add_argument("--one-kernel", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.layers_with_cache:
        print(seconds_for_layers(options.shapes, options.max_m, options.layers_with_cache))
    elif options.one_kernel:
        print(seconds_for_one_kernel())
    else:
        with tempfile.TemporaryDirectory() as cache:
            for state in ("an empty", "a warm"):
                seconds = in_new_process("--layers-with-cache", cache)
                print(f"All layers, from {state} cache: {seconds:.3f} s", flush=True)
        ours = in_new_process("--one-kernel")
        print(f"The kernel for 4096x4096x4096 in bf16: {ours:.3f} s")
        if options.baseline:
            # With a prefix, its package would load this release's library.
            theirs = in_new_process("--one-kernel", PYTHONPATH=options.baseline, PTXKIT_PREFIX="")
            print(f"The baseline's: {theirs:.3f} s, so the ratio is {ours / theirs:.2f}")


if __name__ == "__main__":
    main()
