"""Stands in for Numba's linker. Numba still gathers the inputs, and compiles CUDA C++ to PTX."""

from __future__ import annotations

import functools
import re
from typing import Any

from cuda.core import ObjectCode
from numba.cuda.cudadrv import driver

import ptxkit

from .._patching import Patches
from ._nvvm import compiler

_DEBUG_TARGET = re.compile(rb"^\s*\.target\b.*\bdebug\b", re.MULTILINE)
_VOID_DEFINITION = re.compile(rb"^\.(?:visible|weak) \.func\s+([\w$]+)", re.MULTILINE)
_NUMBAS_OWN = "<cudapy-ptx>"

_stock_init = driver._Linker.__init__
_stock_get_linked_ptx = driver._Linker.get_linked_ptx


def install(patches: Patches) -> None:
    # Other modules have imported the class by name.
    patches.set(driver._Linker, "__init__", _init)
    patches.set(driver._Linker, "complete", _complete)
    patches.set(driver._Linker, "get_linked_ptx", _get_linked_ptx)


def _init(linker: Any, *arguments: object, **keywords: object) -> None:
    _stock_init(linker, *arguments, **keywords)
    # Numba then hands over PTX, which ptxkit inlines, and not LTO-IR.
    linker.lto = False


def _complete(linker: Any) -> Any:
    return ObjectCode.from_cubin(_link(linker, emit="cubin").cubin)


def _get_linked_ptx(linker: Any) -> bytes:
    """It is only for reading: Numba has left out the inputs that are machine code."""
    if linker._has_ltoir:
        return bytes(_stock_get_linked_ptx(linker))
    return _link(linker, emit="ptx", relocatable=True).ptx.encode()


def _without_result(ptx: bytes, name: bytes) -> bytes:
    """Numba declares a C function that returns nothing as one that returns a pointer."""
    name = re.escape(name)
    ptx = re.sub(rb"(\.extern \.func\s+)\(\.param \.b64 \w+\) (%b\s*\()" % name, rb"\1\2", ptx)
    # The call's block may go on to load the result.
    load = rb"(, %b,[^}]*?)ld\.param\.b64\s+(\S+), \[retval0\]" % name
    ptx = re.sub(load, rb"\1mov.b64 \2, 0", ptx)
    return re.sub(rb"(call\S*) \(retval0\), (%b,)" % name, rb"\1 \2", ptx)


def _link(linker: Any, **options: Any) -> ptxkit.Artifact:
    items = linker._object_codes
    codes = [
        each.code.encode() if isinstance(each.code, str) else bytes(each.code) for each in items
    ]
    void_functions = {name for code in codes for name in _VOID_DEFINITION.findall(code)}
    sources, debug = [], False
    for item, code in zip(items, codes, strict=True):
        if item.code_type == "ptx":
            if item.name == _NUMBAS_OWN:
                code = functools.reduce(_without_result, void_functions, code)
            sources.append(ptxkit.Source.ptx(code.rstrip(b"\0"), item.name))
            debug |= _DEBUG_TARGET.search(code) is not None
        else:
            sources.append(ptxkit.Source.precompiled(code, item.name))
    try:
        artifact = compiler().compile(
            sources,
            linker.arch,
            debug_info=debug,
            line_info=linker.lineinfo or None,
            max_registers=linker.max_registers,
            **options,
        )
    except ptxkit.Error as failure:
        raise driver.LinkerError(str(failure)) from failure
    # Numba gives the logs only once `linker` and `_complete` are set.
    linker.linker, linker._complete = artifact, True
    linker._info_log, linker._error_log = artifact.log, ""
    return artifact
