"""Makes Inductor's caches and worker processes follow enable() and disable()."""

from __future__ import annotations

import functools
import sys
from typing import Any

from .._patching import when_imported
from . import _inductor_threads, disable, enable, is_enabled


def follow() -> None:
    """Imports no part of PyTorch."""
    _watch_imports()
    if codecache := sys.modules.get("torch._inductor.codecache"):
        # Triton may be imported, and so this called, in the middle of that module.
        system = getattr(getattr(codecache, "CacheBase", None), "get_system", None)
        _forget(system)
    for name in ("triton_backend", "triton_hash_with_backend"):
        _forget(getattr(sys.modules.get("torch.utils._triton"), name, None))


def _forget(function: Any) -> None:
    if function is not None:
        function.cache_clear()


@functools.cache
def _watch_imports() -> None:
    when_imported("torch._inductor.runtime.triton_compat", _replace_key)
    # The second takes the job from the first, perhaps later: its import may include Triton's.
    when_imported("torch._inductor.runtime.compile_tasks", _replace_job)
    when_imported("torch._inductor.async_compile", _replace_job)
    when_imported("torch._inductor.async_compile", _inductor_threads.install)


def _replace_key(module: Any) -> None:
    from ._cache_key import compiler_key

    module.triton_key = compiler_key


def _replace_job(module: Any) -> None:
    job = getattr(module, "_worker_compile_triton", None)
    if job is not None and not isinstance(job, _Job):
        module._worker_compile_triton = _Job(job)


class _Job(functools.partial[object]):
    """Inductor pickles it with each kernel, so it reaches workers that have already started."""

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial, (_compile_in_worker, is_enabled())


def _compile_in_worker(enabled: bool, *arguments: object, **keywords: object) -> object:
    from torch._inductor.runtime.compile_tasks import _worker_compile_triton

    if enabled:
        enable()
    else:
        disable()
    return _worker_compile_triton(*arguments, **keywords)
