"""The native module, which python/native defines. Text goes in as bytes with no zero in them."""

from collections.abc import Callable, Mapping, Sequence
from typing import NoReturn

from ._arrays import Layout
from ._native import Options

version: str

class Handle:
    def __deepcopy__(self, memo: object, /) -> Handle: ...
    def __reduce__(self) -> NoReturn: ...

class Toolkit(Handle):
    root: str
    version: str
    warnings: list[str]
    @staticmethod
    def discover(options: Options, /) -> Toolkit: ...
    def require(self, name: bytes, at_least: bytes, /) -> tuple[str, str, str]:
        """The path, the version and the origin."""

class Library(Handle):
    path: str
    version: str
    @staticmethod
    def load(toolkit: Toolkit, component: bytes, /) -> Library: ...
    def symbol(self, name: bytes, /) -> int: ...

class Source(Handle):
    @staticmethod
    def create(language: int, code: bytes, name: bytes, /) -> Source: ...
    @staticmethod
    def from_file(path: bytes, /) -> Source: ...

class Artifact(Handle):
    target: str
    warnings: list[str]
    notes: list[str]
    #: The name, the symbol, each parameter's offset, size and kind, and the resources.
    kernels: list[tuple[str, str, list[tuple[int, int, int]], list[int]]]
    from_cache: bool
    @staticmethod
    def from_bytes(stored: bytes, /) -> Artifact: ...
    @staticmethod
    def from_code(code: bytes, name: bytes, /) -> Artifact: ...
    def part(self, part: int, /) -> bytes: ...
    def report(self, as_json: bool, /) -> bytes: ...
    def to_bytes(self) -> bytes: ...

class Pending(Handle):
    def wait(self, milliseconds: int, /) -> bool: ...
    def get(self) -> Artifact: ...
    def close(self) -> None: ...

class Compiler(Handle):
    @staticmethod
    def create(toolkit: Toolkit, options: Options, /) -> Compiler: ...
    def compile(
        self, sources: tuple[Source, ...], target: bytes, options: Options, /
    ) -> Artifact: ...
    def compile_async(
        self, sources: tuple[Source, ...], target: bytes, options: Options, /
    ) -> Pending: ...
    def clear_cache(self) -> None: ...

class Device(Handle):
    name: str
    target: str
    @staticmethod
    def count(toolkit: Toolkit, /) -> int: ...
    @staticmethod
    def open(toolkit: Toolkit, ordinal: int, /) -> Device: ...
    @staticmethod
    def borrow_current(toolkit: Toolkit, /) -> Device: ...
    def figure(self, which: int, /) -> int: ...
    def synchronize(self) -> None: ...

class Stream(Handle):
    handle: int
    @staticmethod
    def create(device: Device, /) -> Stream: ...
    def synchronize(self) -> None: ...

class Buffer(Handle):
    address: int
    size: int
    @staticmethod
    def allocate(device: Device, size: int, /) -> Buffer: ...
    def upload(self, host: bytes, offset: int, stream: int, /) -> None: ...
    def download(self, size: int, offset: int, stream: int, /) -> bytes: ...
    def fill(self, byte: int, stream: int, /) -> None: ...

class Program(Handle):
    handle: int
    @staticmethod
    def load(artifact: Artifact, device: Device, /) -> Program: ...
    def kernel(self, name: bytes, artifact: Artifact, device: Device, /) -> Kernel: ...
    def global_variable(self, name: bytes, /) -> Buffer: ...

_Dim3 = int | Sequence[int]

class Kernel(Handle):
    symbol: str
    handle: int
    def launch(
        self,
        arguments: tuple[object, ...],
        grid: _Dim3,
        block: _Dim3,
        shared_bytes: int,
        stream: object,
        cluster: _Dim3 | None,
        cooperative: bool,
        programmatic_dependency: bool,
        /,
    ) -> bool:
        """Says whether the caller must wait for the GPU."""
    def max_active_clusters(
        self, block: _Dim3, cluster: _Dim3 | None, shared_bytes: int, /
    ) -> int: ...
    def max_blocks_per_multiprocessor(self, block_threads: int, shared_bytes: int, /) -> int: ...
    def suggested_block_threads(self, shared_bytes: int, /) -> int: ...

def read_dlpack(capsule: object, /) -> tuple[int, bool, Layout]:
    """The address, whether it is read-only, and the layout."""

def tensor_map(
    device: Device,
    array: object,
    box: Sequence[int],
    swizzle_bytes: int,
    l2_promotion_bytes: int,
    fill_with_nan: bool,
    /,
) -> bytes: ...

class Gemm(Handle):
    backend: int
    description: str
    workspace_bytes: int
    def workspace_bytes_for(self, m: int, /) -> int: ...
    @staticmethod
    def create(
        device: Device,
        compiler: Compiler,
        layouts: dict[str, Layout],
        problem: dict[str, object],
        /,
    ) -> Gemm:
        """`problem` has every field of ptxkit_gemm_problem."""
    def run(
        self,
        a: object,
        b: object,
        out: object,
        alpha: float,
        c: object,
        beta: float,
        bias: object,
        scale_a: object,
        scale_b: object,
        residual: object,
        epilogue_data: object,
        workspace: object,
        m: int | None,
        stream: object,
        group_rows: object,
        /,
    ) -> bool:
        """Says whether the caller must wait for the GPU."""

class Quantizer(Handle):
    @staticmethod
    def create(
        device: Device, compiler: Compiler, k: int, input: int, scaling: int, /
    ) -> Quantizer: ...
    def run(
        self,
        ordinal: int,
        input: object,
        out: object,
        scales: object,
        layouts: tuple[Layout, Layout, Layout],
        m: int,
        masked_groups: int,
        stream: object,
        /,
    ) -> bool:
        """As Gemm.run()."""

def compare(
    device: Device,
    compiler: Compiler,
    options: tuple[tuple[bytes, bytes], ...],
    problems: list[tuple[dict[str, object], list[int], bytes, bytes]],
    contenders: Mapping[
        bytes, Callable[[int, int, dict[str, int], float, int], tuple[int, bytes] | None]
    ],
    progress: Callable[[str], None],
    /,
) -> bytes:
    """A problem is its fields, each group's rows, its name and its class. Gives JSON."""

def convert_report(json: bytes, format: str, /) -> bytes: ...
def library_path() -> bytes: ...

class TritonRuntime:
    def __init__(
        self,
        kernels: dict[int, Kernel],
        raise_status: Callable[[str, int], None],
        set_device: Callable[[int], None],
        hook_chain: type,
        get_context: int,
        pointer_get_attribute: int,
        tensor_map_encode_tiled: int,
        corrects_small_tensors: bool,
        /,
    ) -> None: ...
    def launch(self, *arguments: object) -> None:
        """As utils.launch() in Triton 3.9."""
    def launch_plain(
        self, layout: bytes, cooperative: bool, dependent: bool, /, *call: object
    ) -> None:
        """As a call of Triton 3.6's launcher, for a kernel with no scratch memory."""
    def tensor_map(self, *arguments: object) -> bytes:
        """As utils.fill_tma_descriptor_tiled() in Triton 3.9."""
