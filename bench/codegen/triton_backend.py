#!/usr/bin/env python3
"""Times Triton's own LLVM back end, for comparison with bench-codegen.

usage: triton_backend.py FOLDER

Triton takes no IR from outside. So this compiles kernels of its own for sm_90, with no GPU, times
the steps from LLVM IR to PTX, and writes that IR into FOLDER for `bench-codegen FOLDER`.
"""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

try:
    import triton
    import triton.language as tl
    from triton.backends.compiler import GPUTarget
    from triton.backends.nvidia import compiler as nvidia
    from triton.language.extra import libdevice
except ImportError as error:
    sys.exit(f"triton_backend.py: {error}; install Triton with `pip install triton`")

RUNS = 5
BACK_END_STEPS = ("link_extern_libs", "optimize_module", "translate_to_asm")


@triton.jit
def scale(source: tl.tensor, target: tl.tensor, count: tl.tensor, BLOCK: tl.constexpr) -> None:
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(target + at, 3 * tl.load(source + at, at < count), at < count)


@triton.jit
def mish(source: tl.tensor, target: tl.tensor, count: tl.tensor, BLOCK: tl.constexpr) -> None:
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    x = tl.load(source + at, at < count)
    tl.store(target + at, x * libdevice.tanh(libdevice.log1p(libdevice.exp(x))), at < count)


@triton.jit
def rotate(source: tl.tensor, target: tl.tensor, count: tl.tensor, BLOCK: tl.constexpr) -> None:
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    x = tl.load(source + at, at < count)
    tl.store(target + at, libdevice.sin(x) - libdevice.cos(2 * x), at < count)


@triton.jit
def normalize(source: tl.tensor, target: tl.tensor, count: tl.tensor, BLOCK: tl.constexpr) -> None:
    column = tl.arange(0, BLOCK)
    at = tl.program_id(0) * count + column
    x = tl.load(source + at, column < count, other=0.0)
    tl.store(target + at, x * libdevice.rsqrt(tl.sum(x * x, 0) / count), column < count)


class TimedBindings:
    """Stands in for Triton's LLVM bindings, and adds up the time of the back end's steps."""

    def __init__(self, bindings: Any) -> None:
        self.bindings = bindings
        self.seconds = 0.0
        self.ir = ""

    def __getattr__(self, name: str) -> Any:
        member = getattr(self.bindings, name)
        return self.timed(member) if name in BACK_END_STEPS else member

    def timed(self, step: Callable[..., Any]) -> Callable[..., Any]:
        def run(module: Any, *arguments: Any, **keywords: Any) -> Any:
            self.ir = self.ir or str(module)
            start = time.perf_counter()
            result = step(module, *arguments, **keywords)
            self.seconds += time.perf_counter() - start
            return result

        return run


def compile_once(kernel: Any) -> TimedBindings:
    signature = {"source": "*fp32", "target": "*fp32", "count": "i32", "BLOCK": "constexpr"}
    source = triton.compiler.ASTSource(kernel, signature, {"BLOCK": 512})
    original = nvidia.llvm
    nvidia.llvm = bindings = TimedBindings(original)
    with tempfile.TemporaryDirectory() as cache:
        os.environ.update(TRITON_CACHE_DIR=cache, TRITON_DISABLE_LINE_INFO="1")
        triton.compile(source, target=GPUTarget("cuda", 90, 32))
    nvidia.llvm = original
    return bindings


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    print(f"Triton {triton.__version__}, IR to PTX, median ms")
    medians = []
    for kernel in (mish, normalize, rotate, scale):
        runs = [compile_once(kernel) for _ in range(RUNS)]
        (folder / f"{kernel.__name__}.ll").write_text(runs[0].ir)
        medians.append(1e3 * statistics.median(run.seconds for run in runs))
        print(f"{kernel.__name__:32}{medians[-1]:10.2f}")
    print(f"{'geometric mean':32}{statistics.geometric_mean(medians):10.2f}")


if __name__ == "__main__":
    main()
