"""Where programs go: through ptxkit to a GPU or an interpreter of PTX, or through LLVM's `lli`."""

import io
import re
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from .evaluator import BUFFER_ALIGNMENT, Case
from .gpu import Gpu, Launch, Refused
from .ir import Program
from .ir_types import (
    SHARED,
    Aggregate,
    Int,
    Ptr,
    Type,
    Vector,
    alignment,
    alloc_size,
    lane_count,
    leaves,
    store_size,
)
from .printer import (
    SHORT_POINTERS,
    TRIPLE,
    Printer,
    kernel_name,
    module_body,
    without_leaf_functions,
)
from .ptx.machine import Fault, Machine

TIME_LIMIT_SECONDS = 120


class Target(Protocol):
    def takes(self, program: Program) -> bool: ...

    def header(self) -> str:
        """What stands before a program in a file of its own."""

    def run(self, batch: Sequence[tuple[Program, Case]], level: str) -> list[bytes] | None:
        """What each program leaves at `out`, or None if they were only compiled. Raises Refused."""


def run_tool(*command: str | Path) -> bytes:
    try:
        done = subprocess.run(command, capture_output=True, timeout=TIME_LIMIT_SECONDS)
    except subprocess.TimeoutExpired:
        raise Refused(f"{Path(command[0]).name} gave no answer in {TIME_LIMIT_SECONDS} s") from None
    if done.returncode:
        lines = done.stderr.decode(errors="replace").splitlines()
        causes = [line for line in lines if re.search("error|fatal", line, re.IGNORECASE)] or lines
        raise Refused(causes[0] if causes else f"{Path(command[0]).name} gave {done.returncode}")
    return done.stdout


def _needs_workarounds_to_be_safe(program: Program) -> bool:
    """Whether LLVM's own code for it could fault or hang, and not only give wrong bytes."""
    has_byval = any(parameter.copied for parameter in program.kernel.parameters)
    for _, s in program.walk():
        # These get an address in the wrong space.
        if s.op == "alloca" and s.results[0].type != Ptr():
            return True
        if s.op == "insertvalue" and has_byval and isinstance(s.operands[1].type, Ptr):
            return True
        # The load of one member takes the member's own alignment.
        if s.op == "load" and isinstance(type := s.results[0].type, Aggregate):
            is_packed = "<{" in str(type)
            if is_packed or any(alignment(leaf) > s.align for leaf in leaves(type)):
                return True
    # A variable is declared without its padding, which a copy then writes.
    shared = (variable.type for variable in program.globals if variable.symbol.type.space == SHARED)
    if any(store_size(type) < alloc_size(type) for type in shared):
        return True
    # A call writes past the end of a parameter or result that holds a vector of odd integers.
    passed = [p.copied or p.value.type for f in program.functions for p in f.parameters]
    passed += [result.type for f in program.functions for result in f.body.results]
    vectors = (leaf for type in passed for leaf in leaves(type) if isinstance(leaf, Vector))
    return any(vector.element.bits not in (8, 16, 32, 64, 128) for vector in vectors)


@dataclass(frozen=True)
class Ptxkit:
    tools: Path
    ptxas: Path
    architecture: str
    # That of the GPU, for which PTX of an older architecture is assembled.
    machine: str
    # The workarounds to leave out, which takes `emit-ptx`.
    without: str | None = None
    short_pointers: bool = False
    # Whether leaf functions are compiled first, to relocatable PTX.
    link: bool = False
    gpu: Gpu | None = None
    # Whether the PTX is interpreted, and not assembled.
    interprets: bool = False

    def takes(self, program: Program) -> bool:
        return not (self.gpu and self.without and _needs_workarounds_to_be_safe(program))

    def header(self) -> str:
        flags = (
            f"; FLAGS: --arch {self.architecture}\n" if self.architecture != self.machine else ""
        )
        return flags + self._target()

    def _target(self) -> str:
        return SHORT_POINTERS * self.short_pointers + TRIPLE

    def compile(self, text: str, level: str) -> bytes:
        with tempfile.TemporaryDirectory() as scratch:
            source, ptx, cubin = (Path(scratch, f"module.{end}") for end in ("ll", "ptx", "cubin"))
            tool: list[str | Path] = [self.tools / "ptx-compile", "--no-cache"]
            if self.without:
                tool = [self.tools / "emit-ptx", "--without", self.without]
            tool += [level, "--arch", self.architecture]
            if self.link:
                text, functions = without_leaf_functions(text)
                library = Path(scratch, "library.ptx")
                source.write_text(self._target() + functions, encoding="utf-8")
                run_tool(*tool, "--relocatable", source, "-o", library)
                tool.append(library)
            source.write_text(text, encoding="utf-8")
            if self.interprets:
                run_tool(*tool, source, "-o", ptx)
                return ptx.read_bytes()
            in_one_step = not self.without and self.architecture == self.machine
            output = cubin if in_one_step else ptx
            run_tool(*tool, source, "-o", output)
            if not in_one_step:
                run_tool(self.ptxas, level, "-arch", self.machine, ptx, "-o", cubin)
            return cubin.read_bytes()

    def run(self, batch: Sequence[tuple[Program, Case]], level: str) -> list[bytes] | None:
        launches = [
            Launch(kernel_name(i), case, f"seed {program.seed} at {level}")
            for i, (program, case) in enumerate(batch)
        ]
        return self.run_module(module_body([program for program, _ in batch]), launches, level)

    def run_module(self, body: str, launches: Sequence[Launch], level: str) -> list[bytes] | None:
        code = self.compile(self._target() + body, level)
        if not self.interprets:
            return self.gpu.run(code, launches) if self.gpu else None
        machine = Machine(code.decode())
        try:
            return [machine.launch(launch.kernel, launch.case) for launch in launches]
        except Fault as fault:
            raise Refused(str(fault)) from None


def _types(program: Program) -> list[Type]:
    types = [variable.type for variable in program.globals]
    for _, statement in program.walk():
        types += [item.type for item in (*statement.operands, *statement.results)]
        types += [statement.pointee] if statement.pointee else []
    for function in (program.kernel, *program.functions):
        types += [parameter.copied for parameter in function.parameters if parameter.copied]
    return types


@dataclass(frozen=True)
class Host:
    """Checks the tester itself: a back end other than NVPTX must agree with the evaluator."""

    llvm: Path

    def takes(self, program: Program) -> bool:
        for _, s in program.walk():
            # LLVM 22's x86 back end gets these wrong.
            if s.op in ("llvm.frexp", "llvm.canonicalize") and lane_count(s.operands[0].type) > 1:
                return False
        for type in _types(program):
            # The host may lack the run-time code for bfloat, and cannot relocate 32-bit addresses.
            if "bfloat" in str(type) or (isinstance(type, Ptr) and type.bits == 32):
                return False
            # It aligns these differently.
            is_wide = any(isinstance(leaf, Int) and leaf.bits > 128 for leaf in leaves(type))
            if is_wide and isinstance(type, Aggregate):
                return False
        return True

    def header(self) -> str:
        return TRIPLE

    def run(self, batch: Sequence[tuple[Program, Case]], level: str) -> list[bytes]:
        text = module_body([program for program, _ in batch]) + _main(batch)
        text = text.replace("ptx_kernel ", "").replace("llvm.nvvm.", "host.")
        text = re.sub(r'syncscope\("\w+"\) ', "", text)
        with tempfile.TemporaryDirectory() as scratch:
            source = Path(scratch, "module.ll")
            source.write_text(text, encoding="utf-8")
            triple = run_tool(self.llvm / "llvm-config", "--host-target").decode().strip()
            run_tool(self.llvm / "opt", level, f"-mtriple={triple}", source, "-o", source)
            written = io.BytesIO(run_tool(self.llvm / "lli", "-O1", source))
        return [written.read(len(case.expected)) for _, case in batch]


_HOST_SUPPORT = """
declare i64 @write(i32, ptr, i64)
define i32 @host.read.ptx.sreg.tid.x() noinline {
  ret i32 0
}
define void @host.barrier0() noinline {
  ret void
}
"""


def _main(batch: Sequence[tuple[Program, Case]]) -> str:
    """Calls each kernel, and writes its output to stdout."""
    variables, calls = [], []

    def variable(name: str, data: bytes) -> str:
        text = "".join(f"\\{byte:02x}" for byte in data)
        variables.append(f'@{name} = global [{len(data)} x i8] c"{text}", align {BUFFER_ALIGNMENT}')
        return f"@{name}"

    for i, (program, case) in enumerate(batch):
        buffers = [variable(f"in{i}", case.input), variable(f"out{i}", bytes(len(case.expected)))]
        arguments = []
        for n, parameter in enumerate(program.kernel.parameters):
            type = parameter.value.type
            if n < 2:
                value = buffers[n]
                value = value if str(type) == "ptr" else f"addrspacecast (ptr {value} to {type})"
            elif parameter.copied:
                value = variable(f"argument{i}.{n}", case.arguments[n - 2])
            else:
                value = Printer().constant(type, parameter.argument)
            arguments.append(f"{type} {parameter.attributes} {value}")
        calls.append(f"call void @{kernel_name(i)}({', '.join(arguments)}) noinline")
        calls.append(f"call i64 @write(i32 1, ptr {buffers[1]}, i64 {len(case.expected)})")
    return "\n".join([_HOST_SUPPORT, *variables, "define i32 @main() {", *calls, "ret i32 0\n}\n"])
