"""Compiles a graph's kernels in threads while Inductor's worker processes are still starting.

Inductor would compile them one after another. ptxkit releases the GIL, so threads can overlap them.
"""

from __future__ import annotations

import functools
import os
import warnings
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from . import is_enabled

#: Other releases keep their own way, which is only slower.
_RELEASE = "2.11."


def install(inductor: Any) -> None:
    """`inductor` is the module torch._inductor.async_compile."""
    import torch

    # Triton may be imported, and so this called, in the middle of that module.
    if not hasattr(inductor, "AsyncCompile") or not torch.__version__.startswith(_RELEASE):
        return
    stock = inductor.AsyncCompile.triton

    class InThisProcess(inductor.AsyncCompile):  # type: ignore[misc]
        @classmethod
        def use_process_pool(cls) -> bool:
            return False

    @functools.wraps(stock)
    def triton(self: Any, kernel_name: str, source_code: str, device_str: str = "cuda") -> object:
        if device_str != "cuda" or not _would_take_turns(inductor, source_code):
            return stock(self, kernel_name, source_code, device_str)
        pending = vars(self).setdefault("_ptxkit_pending", [])
        pending.append(inductor._load_triton_kernel_from_source(kernel_name, source_code))

        def result() -> object:
            inductor._set_triton_ptxas_path()
            _precompile_all(pending, inductor.get_compile_threads())
            # This finds the kernel compiled, and loads it. Or else it raises the compile's error.
            return stock(InThisProcess(), kernel_name, source_code, device_str)

        return inductor.LambdaFuture(result)

    inductor.AsyncCompile.triton = triton


def _would_take_turns(inductor: Any, source_code: str) -> bool:
    return bool(
        is_enabled()
        and os.environ.get("TRITON_INTERPRET", "0") != "1"
        and inductor.get_compile_threads() > 1
        and not inductor.config.triton.proton_profiling
        and not inductor.AsyncCompile.use_process_pool()
        and inductor.CompiledTritonKernels.get(source_code) is None
    )


def _precompile_all(pending: list[Any], threads: int) -> None:
    # Triton swaps the filters of warnings, and threads that do so can leave each other's behind.
    with warnings.catch_warnings(), ThreadPoolExecutor(threads) as pool:
        while pending:
            pool.submit(_precompile, pending.pop())


def _precompile(kernel: Any) -> None:
    with kernel.lock:
        kernel.precompile(warm_cache_only=True)
