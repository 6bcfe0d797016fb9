"""Puts many expressions in one kernel, and names those that it computes wrongly."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from random import Random

from . import floats, memory
from .campaign import Failure, Tally
from .evaluator import Case
from .expressions import ROWS, TYPES, VARIABLES, Expression, evaluate, generate, inputs
from .gpu import BUFFER_BYTES, Launch, Refused
from .ir_types import Float, Type, Vector, filled
from .printer import Printer
from .targets import Ptxkit

#: At -O0, ptxas joins no instructions.
LEVEL = "-O3"
#: A slot holds its own row, and then as many of the next as fit, which are a vector's other lanes.
SLOT_BYTES = 8
COLUMN_BYTES = ROWS * SLOT_BYTES
MOST_IN_A_KERNEL = BUFFER_BYTES // COLUMN_BYTES
_COLUMNS = [(type, name) for type in TYPES for name in VARIABLES]
_FLAGGED = ("llvm.abs", "llvm.ctlz", "llvm.cttz")


@dataclass(frozen=True)
class Trial:
    expression: Expression
    lanes: int
    #: Its variables come from constant memory, so ptxas can use its uniform instructions.
    is_uniform: bool

    def __str__(self) -> str:
        lanes = f" on {self.lanes} lanes" * (self.lanes > 1)
        return f"{'uniform ' * self.is_uniform}{self.expression}{lanes}"


def trial_of(seed: int) -> Trial:
    rng, expression = Random(f"trial {seed}"), generate(seed)
    parts = list(expression.parts())
    in_slots = [expression, *(part for part in parts if part.op in VARIABLES)]
    lanes = min(rng.choice((1, 1, 2, 4)), *(8 * SLOT_BYTES // part.type.bits for part in in_slots))
    branches = any(part.op == "branch" for part in parts)
    return Trial(expression, 1 if branches else lanes, rng.random() < 0.25)


def _from_row(row: int, column: Sequence[int | None], count: int) -> list[int | None]:
    return [column[(row + lane) % ROWS] for lane in range(count)]


@cache
def _input() -> bytes:
    table = b""
    for type, name in _COLUMNS:
        column = [
            floats.to_bits(type, x) if isinstance(type, Float) else x for x in inputs(type)[name]
        ]
        size = type.bits // 8
        for row in range(ROWS):
            lanes = _from_row(row, column, SLOT_BYTES // size)
            table += b"".join((lane or 0).to_bytes(size, "little") for lane in lanes)
    return table


class _Writer:
    """Writes one trial into the body of the loop over the rows."""

    def __init__(self, lines: list[str], trial: Trial, column: int) -> None:
        self.lines, self.trial = lines, trial
        self.slot = self.define(f"getelementptr i8, ptr %to, i64 {column * COLUMN_BYTES}")
        value = self.name_of(trial.expression, {})
        lines.append(f"store volatile {self.type_of(trial.expression)} {value}, ptr {self.slot}")

    def type_of(self, part: Expression) -> Type:
        return Vector(part.type, self.trial.lanes) if self.trial.lanes > 1 else part.type

    def define(self, instruction: str) -> str:
        self.lines.append(f"%v{len(self.lines)} = {instruction}")
        return f"%v{len(self.lines) - 1}"

    def name_of(self, part: Expression, names: dict[Expression, str]) -> str:
        if part.op == "constant":
            return Printer().constant(self.type_of(part), filled(self.type_of(part), part.data))
        if part not in names:
            write = self.branch if part.op == "branch" else self.operation
            names[part] = self.define(write(part, names) if part.operands else self.load(part))
        return names[part]

    def load(self, variable: Expression) -> str:
        offset = _COLUMNS.index((variable.type, variable.op)) * COLUMN_BYTES
        if self.trial.is_uniform:
            address = self.define(f"getelementptr i8, ptr addrspace(4) %uniform, i64 {offset}")
            return f"load {self.type_of(variable)}, ptr addrspace(4) {address}"
        # Volatile, so that trials share no instruction.
        address = self.define(f"getelementptr i8, ptr %from, i64 {offset}")
        return f"load volatile {self.type_of(variable)}, ptr {address}"

    def operation(self, part: Expression, names: dict[Expression, str]) -> str:
        op, type = part.op, self.type_of(part)
        values = [self.name_of(operand, names) for operand in part.operands]
        typed = [f"{self.type_of(x)} {name}" for x, name in zip(part.operands, values, strict=True)]
        if op.startswith("llvm."):
            return f"call {type} @{op}({', '.join(typed + ['i1 false'] * (op in _FLAGGED))})"
        if len(typed) == 2:
            return f"{op} {typed[0]}, {values[1]}"
        return f"{op} {', '.join(typed)}" + f" to {type}" * (op not in ("select", "fneg"))

    def branch(self, part: Expression, names: dict[Expression, str]) -> str:
        test, label = self.name_of(part.operands[0], names), f"b{len(self.lines)}"
        self.lines.append(f"br i1 {test}, label %{label}.1, label %{label}.2")
        incoming = []
        for arm in (1, 2):
            self.lines.append(f"{label}.{arm}:")
            if arm == 1:
                # Otherwise LLVM makes a select of it.
                self.lines.append(f"store volatile i8 0, ptr {self.slot}")
            value, end = self.name_of(part.operands[arm], dict(names)), f"{label}.{arm}.end"
            self.lines += [f"br label %{end}", f"{end}:", f"br label %{label}"]
            incoming.append(f"[{value}, %{end}]")
        self.lines.append(f"{label}:")
        return f"phi {part.type} {', '.join(incoming)}"


def kernel_text(trials: Sequence[Trial]) -> str:
    lines: list[str] = []
    for column, trial in enumerate(trials):
        _Writer(lines, trial, column)
    body = "\n  ".join(lines)
    table = "".join(f"\\{byte:02x}" for byte in _input())
    return f"""@table = addrspace(4) global [{len(_input())} x i8] c"{table}", align {SLOT_BYTES}

define ptx_kernel void @k(ptr %in, ptr %out) {{
entry:
  br label %loop
loop:
  %row = phi i64 [0, %entry], [%next, %latch]
  %from = getelementptr i8, ptr %in, i64 %row
  %uniform = getelementptr i8, ptr addrspace(4) @table, i64 %row
  %to = getelementptr i8, ptr %out, i64 %row
  {body}
  br label %latch
latch:
  %next = add i64 %row, {SLOT_BYTES}
  %more = icmp ult i64 %next, {COLUMN_BYTES}
  br i1 %more, label %loop, label %done, !llvm.loop !0
done:
  ret void
}}
!0 = distinct !{{!0, !{{!"llvm.loop.unroll.disable"}}}}
"""


def _difference(trial: Trial, wanted: Sequence[int | None], column: bytes) -> str | None:
    size = trial.expression.type.bits // 8
    for row in range(ROWS):
        for lane, bits in enumerate(_from_row(row, wanted, trial.lanes)):
            start = row * SLOT_BYTES + lane * size
            got = int.from_bytes(column[start : start + size], "little")
            if bits is not None and got != bits:
                return f"{trial} is {got:#x} in row {row}, lane {lane}, not {bits:#x}"
    return None


def test_expressions(target: Ptxkit, seeds: range) -> Tally:
    """If the kernel is refused, it is halved until the cause is alone."""
    trials = [trial_of(seed) for seed in seeds]
    case = Case(_input(), (), (None,) * (len(seeds) * COLUMN_BYTES))
    launch = Launch("k", case, f"the expressions of seeds {seeds[0]} to {seeds[-1]}")
    tally = Tally(len(seeds))
    try:
        outputs = target.run_module(kernel_text(trials), [launch], LEVEL)
    except Refused as refusal:
        middle = len(seeds) // 2
        for half in (seeds[:middle], seeds[middle:]) if middle else ():
            tally.failures += test_expressions(target, half).failures
        if not tally.failures:
            which = f"with the next {len(seeds) - 1}" if middle else trials[0]
            tally.failures.append(Failure(seeds[0], LEVEL, True, f"{which}: {refusal}"))
        return tally
    for column, (seed, trial) in enumerate(zip(seeds, trials, strict=True)):
        type = trial.expression.type
        wanted = [memory.to_bits(type, data) for data in evaluate(trial.expression, {})]
        tally.compared_bytes += (ROWS - wanted.count(None)) * trial.lanes * type.bits // 8
        if outputs and (why := _difference(trial, wanted, outputs[0][column * COLUMN_BYTES :])):
            tally.failures.append(Failure(seed, LEVEL, False, why))
    return tally
