"""Compile LLVM IR and CUDA C++ for NVIDIA GPUs, launch the kernels, and run JIT GEMMs."""

from . import _native, integrations
from ._compare import Shape, compare
from ._compiler import Artifact, Compiler, KernelInfo, Parameter, PendingArtifact, Source
from ._device import Buffer, Device, Stream
from ._errors import Error, ErrorCode
from ._gemm import Gemm
from ._program import Kernel, Program
from ._quantizer import Quantizer
from ._report import Measurement, Report
from ._tensor_map import tensor_map
from ._toolkit import Component, Library, Toolkit

__version__ = _native.core.version

__all__ = [
    "Artifact",
    "Buffer",
    "Compiler",
    "Component",
    "Device",
    "Error",
    "ErrorCode",
    "Gemm",
    "Kernel",
    "KernelInfo",
    "Library",
    "Measurement",
    "Parameter",
    "PendingArtifact",
    "Program",
    "Quantizer",
    "Report",
    "Shape",
    "Source",
    "Stream",
    "Toolkit",
    "compare",
    "integrations",
    "tensor_map",
]
