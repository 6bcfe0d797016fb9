"""Stands in for libNVVM: Numba's IR to PTX whose undefined symbols wait for the link."""

from __future__ import annotations

import functools
import warnings
from collections.abc import Sequence
from typing import Any

from numba.cuda import codegen
from numba.cuda.cudadrv import error, nvrtc, nvvm

import ptxkit

from .._identity import own_identity
from .._patching import Patches

#: Of the IR and of its debug info, as libNVVM of CUDA 12 and 13 gives them.
_IR_VERSIONS = (2, 0, 3, 2)
_FAST_MATH = {"ftz": True, "fma": True, "prec_div": False, "prec_sqrt": False}
_OPTIONS = {"arch", "g", "opt", *_FAST_MATH}

_stock_compile_ir = nvvm.compile_ir
_stock_is_available = nvvm.is_available
_stock_magic_tuple = codegen.JITCUDACodegen.magic_tuple


def install(patches: Patches) -> None:
    patches.set(nvvm, "compile_ir", compile_ir)
    patches.set(nvvm, "is_available", lambda: True)
    if not _has_libnvvm():
        patches.set(nvvm.NVVM, "get_ir_version", lambda _: _IR_VERSIONS)
    # It is part of the key of cache=True.
    patches.set(
        codegen.JITCUDACodegen,
        "magic_tuple",
        lambda self: (*_stock_magic_tuple(self), own_identity()),
    )


@functools.cache
def compiler() -> ptxkit.Compiler:
    return ptxkit.Compiler()


@functools.cache
def _has_libnvvm() -> bool:
    from cuda.pathfinder import DynamicLibNotFoundError

    try:
        return bool(_stock_is_available())
    except DynamicLibNotFoundError:
        return False


def compile_ir(llvmir: str | Sequence[str], **given: Any) -> bytes:
    """Takes libNVVM's options, and has its defaults."""
    options = {name.replace("-", "_"): value for name, value in given.items()}
    if options.pop("fastmath", False):
        options |= _FAST_MATH
    # Only libNVVM writes LTO-IR, or knows what its other options mean.
    if others := sorted(options.keys() - _OPTIONS):
        if not _has_libnvvm():
            raise error.NvvmSupportError(
                f"-{others[0].replace('_', '-')} needs libNVVM, which was not found. Install the "
                "package nvidia-nvvm, or ask for PTX."
            )
        return bytes(_stock_compile_ir(llvmir, **given))

    modules = [llvmir] if isinstance(llvmir, str) else llvmir
    sources = [
        # That defines the atomic operations that Numba only declares.
        ptxkit.Source.llvm_ir(nvvm.llvm_replace(module), f"numba-{index}.ll")
        for index, module in enumerate(dict.fromkeys(modules))
    ]
    arch = options.get("arch") or "compute_{}{}".format(*nvrtc.get_lowest_supported_cc())
    try:
        artifact = compiler().compile(
            sources,
            arch.replace("compute_", "sm_"),
            emit="ptx",
            relocatable=True,
            optimization_level=options.get("opt", 3),
            debug_info="g" in options,
            ftz=bool(options.get("ftz", False)),
            # libNVVM fuses as part of optimising.
            fmad=bool(options.get("fma", True)) and options.get("opt") != 0,
            # Where these are unset, an instruction's own fast-math flags count.
            prec_div=None if options.get("prec_div", True) else False,
            prec_sqrt=None if options.get("prec_sqrt", True) else False,
        )
    except ptxkit.Error as failure:
        raise error.NvvmError(str(failure)) from failure
    for text in artifact.warnings:
        warnings.warn(text, error.NvvmWarning, stacklevel=2)
    return artifact.ptx.encode()
