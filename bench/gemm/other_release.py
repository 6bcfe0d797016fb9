"""Times this release's bf16 kernels against another's, in turns in one process. It needs a GPU."""

import argparse
import csv
import ctypes
import os
from concurrent.futures import ThreadPoolExecutor
from ctypes import byref, c_char_p, c_float, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

import torch

import ptxkit

BF16, JIT, ALIGNMENT = 2, 1, 256


class Problem(ctypes.Structure):
    """ptxkit_gemm_problem as it was first released."""

    _fields_ = (
        ("struct_size", c_size_t),
        ("sizes", c_int64 * 3),
        ("input", c_int),
        ("output_and_transposes", c_int * 3),
        ("layout", c_int64 * 7),
        ("alignment", c_int),
        ("epilogue", c_int * 5),
        ("custom_epilogue", c_char_p),
        ("backend", c_int),
        ("tune", c_int),
    )


class Arguments(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("matrices", c_void_p * 3),
        ("alpha", c_float),
        ("beta", c_float),
        ("others", c_void_p * 6),
    )


class Release:
    def __init__(self, path: Path) -> None:
        # Its own functions must call each other, not this release's.
        self._library = ctypes.CDLL(str(path.resolve()), os.RTLD_LOCAL | os.RTLD_DEEPBIND)
        self._library.ptxkit_error_message.restype = c_char_p
        self._device = self._make("ptxkit_device_open", None, 0)
        self._compiler = self._make("ptxkit_compiler_create", None, None, c_size_t(0))

    def _call(self, name: str, *arguments: object) -> None:
        function = getattr(self._library, name)
        function.restype = c_void_p
        if error := function(*arguments):
            raise RuntimeError(self._library.ptxkit_error_message(c_void_p(error)).decode())

    def _make(self, name: str, *arguments: object) -> c_void_p:
        made = c_void_p()
        self._call(name, *arguments, byref(made))
        return made

    def gemm(self, sizes: tuple[int, int, int]) -> c_void_p:
        problem = Problem(ctypes.sizeof(Problem), sizes, BF16, alignment=ALIGNMENT, backend=JIT)
        return self._make("ptxkit_gemm_create", self._device, self._compiler, byref(problem))

    def run(self, gemm: c_void_p, *matrices: Any) -> None:
        arguments = Arguments(ctypes.sizeof(Arguments), tuple(x.data_ptr() for x in matrices), 1)
        stream = c_void_p(torch.cuda.current_stream().cuda_stream)
        self._call("ptxkit_gemm_run", gemm, byref(arguments), stream)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="the other release's libptxkit.so.1")
    parser.add_argument("shapes", type=Path, help="a file with the columns name, m, n and k")
    options = parser.parse_args()
    with options.shapes.open(encoding="utf-8-sig", newline="") as file:
        rows = csv.DictReader(file)
        names = {(int(row["m"]), int(row["n"]), int(row["k"])): row["name"] for row in rows}
    release = Release(options.library)
    with ThreadPoolExecutor() as threads:
        gemms = dict(zip(names, threads.map(release.gemm, names), strict=True))

    def other(a: Any, b: Any, out: Any) -> None:
        release.run(gemms[len(a), len(b), b.shape[1]], a, b, out)

    shapes = [(*sizes, name) for sizes, name in names.items()]
    report = ptxkit.compare({"other": other}, shapes, cublaslt=False, samples=31)
    for name, ratio in report.speedups("jit", "other"):
        print(f"{name:28} {ratio:.3f} times as fast")
    print(*report.failures, f"Geometric mean: {report.mean_speedup('jit', 'other'):.3f}", sep="\n")


if __name__ == "__main__":
    main()
