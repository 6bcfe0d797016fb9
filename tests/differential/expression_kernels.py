"""Puts many expressions in one kernel, and names those that it computes wrongly."""

from collections.abc import Sequence
from functools import cache

from . import floats, memory
from .campaign import Failure, Tally
from .evaluator import Case
from .expressions import ROWS, TYPES, VARIABLES, Expression, evaluate, generate, inputs
from .gpu import BUFFER_BYTES, Launch, Refused
from .ir_types import Float
from .printer import Printer
from .targets import Ptxkit

#: At -O0, ptxas joins no instructions.
LEVEL = "-O3"
SLOT_BYTES = 8
COLUMN_BYTES = ROWS * SLOT_BYTES
MOST_IN_A_KERNEL = BUFFER_BYTES // COLUMN_BYTES
_COLUMNS = [(type, name) for type in TYPES for name in VARIABLES]
_FLAGGED = ("llvm.abs", "llvm.ctlz", "llvm.cttz")


@cache
def _input() -> bytes:
    slots = (
        floats.to_bits(type, data) if isinstance(type, Float) else data
        for type, name in _COLUMNS
        for data in inputs(type)[name]
    )
    return b"".join(slot.to_bytes(SLOT_BYTES, "little") for slot in slots)


def _instruction(expression: Expression, names: Sequence[str]) -> str:
    op, type, operands = expression.op, expression.type, expression.operands
    typed = [f"{operand.type} {name}" for operand, name in zip(operands, names, strict=True)]
    if op.startswith("llvm."):
        return f"call {type} @{op}({', '.join(typed + ['i1 false'] * (op in _FLAGGED))})"
    if len(typed) == 2:
        return f"{op} {typed[0]}, {names[1]}"
    return f"{op} {', '.join(typed)}" + f" to {type}" * (op not in ("select", "fneg"))


def kernel_text(expressions: Sequence[Expression]) -> str:
    """`k` goes through the rows. Its loads are volatile, so that expressions share nothing."""
    lines: list[str] = []

    def define(instruction: str) -> str:
        lines.append(f"%v{len(lines)} = {instruction}")
        return f"%v{len(lines) - 1}"

    def name_of(part: Expression, names: dict[Expression, str]) -> str:
        if part.op == "constant":
            return Printer().constant(part.type, part.data)
        if part not in names and part.operands:
            names[part] = define(_instruction(part, [name_of(x, names) for x in part.operands]))
        elif part not in names:
            offset = _COLUMNS.index((part.type, part.op)) * COLUMN_BYTES
            address = define(f"getelementptr i8, ptr %from, i64 {offset}")
            names[part] = define(f"load volatile {part.type}, ptr {address}")
        return names[part]

    for column, expression in enumerate(expressions):
        value = name_of(expression, {})
        address = define(f"getelementptr i8, ptr %to, i64 {column * COLUMN_BYTES}")
        lines.append(f"store volatile {expression.type} {value}, ptr {address}")
    body = "\n  ".join(lines)
    return f"""define ptx_kernel void @k(ptr %in, ptr %out) {{
entry:
  br label %loop
loop:
  %row = phi i64 [0, %entry], [%next, %loop]
  %from = getelementptr i8, ptr %in, i64 %row
  %to = getelementptr i8, ptr %out, i64 %row
  {body}
  %next = add i64 %row, {SLOT_BYTES}
  %more = icmp ult i64 %next, {COLUMN_BYTES}
  br i1 %more, label %loop, label %done, !llvm.loop !0
done:
  ret void
}}
!0 = distinct !{{!0, !{{!"llvm.loop.unroll.disable"}}}}
"""


def _difference(expression: Expression, wanted: Sequence[int | None], column: bytes) -> str | None:
    for row, bits in enumerate(wanted):
        got = int.from_bytes(column[row * SLOT_BYTES :][:SLOT_BYTES], "little")
        if bits is not None and got != bits:
            return f"{expression} is {got:#x} in row {row}, not {bits:#x}"
    return None


def test_expressions(target: Ptxkit, seeds: range) -> Tally:
    """If the kernel is refused, it is halved until the cause is alone."""
    expressions = [generate(seed) for seed in seeds]
    case = Case(_input(), (), (None,) * (len(seeds) * COLUMN_BYTES))
    launch = Launch("k", case, f"the expressions of seeds {seeds[0]} to {seeds[-1]}")
    tally = Tally(len(seeds))
    try:
        outputs = target.run_module(kernel_text(expressions), [launch], LEVEL)
    except Refused as refusal:
        middle = len(seeds) // 2
        for half in (seeds[:middle], seeds[middle:]) if middle else ():
            tally.failures += test_expressions(target, half).failures
        if not tally.failures:
            which = f"with the next {len(seeds) - 1}" if middle else expressions[0]
            tally.failures.append(Failure(seeds[0], LEVEL, True, f"{which}: {refusal}"))
        return tally
    for column, (seed, expression) in enumerate(zip(seeds, expressions, strict=True)):
        wanted = [memory.to_bits(expression.type, data) for data in evaluate(expression, {})]
        tally.compared_bytes += (ROWS - wanted.count(None)) * expression.type.bits // 8
        if outputs and (
            why := _difference(expression, wanted, outputs[0][column * COLUMN_BYTES :])
        ):
            tally.failures.append(Failure(seed, LEVEL, False, why))
    return tally
