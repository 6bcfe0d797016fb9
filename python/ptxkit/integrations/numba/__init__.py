"""Compiles and links numba-cuda's kernels with ptxkit, in the place of libNVVM and its linker."""

from __future__ import annotations

import os
import threading

from .._patching import Patches, is_supported

__all__ = ["disable", "enable", "is_enabled"]

_RELEASES = ("0.30",)
_patches = Patches()
_lock = threading.RLock()


def enable() -> bool:
    """Takes over the kernels that Numba compiles from now on, and says whether it did.

    It does not with PTXKIT_NUMBA=0, nor with a release of numba-cuda that it does not know.
    """
    if os.environ.get("PTXKIT_NUMBA") == "0":
        return False
    import numba_cuda

    if not is_supported("numba-cuda", numba_cuda.__version__, _RELEASES):
        return False
    # First, since with PTXKIT_NUMBA=1 this import calls enable() too.
    import numba.cuda  # noqa: F401

    from . import _linker, _nvvm

    with _lock:
        if not _patches:
            _nvvm.install(_patches)
            _linker.install(_patches)
    return True


def disable() -> None:
    """Gives later kernels back to libNVVM. Those that are compiled keep working."""
    with _lock:
        _patches.undo()


def is_enabled() -> bool:
    return bool(_patches)
