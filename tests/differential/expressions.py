"""Short scalar expressions, each tried on many inputs.

ptxas joins neighbouring instructions, and gets a few such joins wrong for a few inputs. A whole
program seldom has both the instructions and the input.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from random import Random

from . import memory, operations, samples
from .ir_types import BFLOAT, DOUBLE, FLOAT, HALF, I1, I8, I16, I32, I64, Data, Float, Int
from .printer import Printer

Number = Int | Float
TYPES: tuple[Number, ...] = (I8, I16, I32, I64, HALF, BFLOAT, FLOAT, DOUBLE)
_WEIGHTS = (2, 4, 12, 6, 1, 1, 3, 1)
VARIABLES = ("x", "y", "z")
ROWS = 64


@dataclass(frozen=True)
class Expression:
    """`op` is an operation, one of VARIABLES, "constant", or "branch" for a select by jumps."""

    op: str
    type: Number
    operands: tuple[Expression, ...] = ()
    #: As LLVM writes it, since Python takes 0.0 and -0.0 for equal.
    literal: str = ""
    data: Data = field(default=None, compare=False)

    def parts(self) -> Iterator[Expression]:
        yield self
        for operand in self.operands:
            yield from operand.parts()

    def __str__(self) -> str:
        if self.op == "constant":
            return self.literal
        name = f"{self.op.removeprefix('llvm.').replace(' ', '.')}.{self.type}"
        return f"{name}({', '.join(map(str, self.operands))})" if self.operands else name


@cache
def inputs(type: Number) -> dict[str, list[Data]]:
    """The rows of each variable. The first pair the edges of the type with each other."""
    rng = Random(str(type))
    edges: list[Data] = [0.0, -0.0, 1.0, float("inf"), float("nan")]
    if isinstance(type, Int):
        sign = 1 << (type.bits - 1)
        edges = [0, 1, sign - 1, sign, 2 * sign - 1]
    rows = [(x, y, rng.choice(edges)) for x in edges for y in edges]
    while len(rows) < ROWS:
        rows.append((samples.data(rng, type), samples.data(rng, type), samples.data(rng, type)))
    return {name: [row[i] for row in rows] for i, name in enumerate(VARIABLES)}


def evaluate(expression: Expression, known: dict[Expression, list[Data]]) -> list[Data]:
    """Its value in each row. `known` keeps the parts that it has more than once."""
    op, type, operands = expression.op, expression.type, expression.operands
    if not operands:
        return [expression.data] * ROWS if op == "constant" else inputs(type)[op]
    if expression not in known:
        rows = zip(*(evaluate(operand, known) for operand in operands), strict=True)
        source = operands[0].type
        if op in ("select", "branch"):
            values = [None if test is None else a if test else b for test, a, b in rows]
        elif op == "bitcast":
            values = [memory.from_bits(type, memory.to_bits(source, a)) for (a,) in rows]
        else:
            values = [operations.compute(op, source, type, row) for row in rows]
        known[expression] = values
    return known[expression]


def _constant(type: Number, data: Data) -> Expression:
    return Expression("constant", type, (), Printer().constant(type, data), data)


def _apply(op: str, *operands: Expression) -> Expression:
    return Expression(op, operands[-1].type, operands)


def _convert(value: Expression, type: Number, is_signed: bool) -> Expression:
    source, sign = value.type, "s" if is_signed else "u"
    if source == type:
        return value
    if isinstance(source, Int) != isinstance(type, Int):
        op = f"{sign}itofp" if isinstance(source, Int) else f"llvm.fpto{sign}i.sat"
    elif source.bits == type.bits:
        return _convert(_convert(value, FLOAT, is_signed), type, is_signed)
    elif isinstance(type, Float):
        op = "fpext" if type.bits > source.bits else "fptrunc"
    else:
        op = "trunc" if type.bits < source.bits else "sext" if is_signed else "zext"
    return Expression(op, type, (value,))


class _Generator:
    """Each method takes the expression so far, and wraps it in one more step."""

    def __init__(self, seed: int) -> None:
        self.rng = Random(seed)
        self.earlier: list[Expression] = []

    def generate(self) -> Expression:
        value = Expression("x", self.rng.choices(TYPES, _WEIGHTS)[0])
        for _ in range(self.rng.choice((2, 3, 3, 4, 5))):
            self.earlier.append(value)
            value = self.branch(value) if self.rng.random() < 0.07 else self.step(value)
        return value

    def step(self, value: Expression) -> Expression:
        steps: list[Callable[[Expression], Expression]] = [self.compare, self.cast]
        if isinstance(value.type, Int):
            steps += [self.binary, self.binary, self.binary, self.negate, self.unary]
            steps += [self.shift, self.funnel_shift, self.widened]
        else:
            steps += [self.float_arithmetic] * 4
        return self.rng.choice(steps)(value)

    def pick(self, names: str) -> str:
        return self.rng.choice(names.split())

    def flip(self) -> bool:
        return self.rng.random() < 0.5

    def other(self, type: Number) -> Expression:
        roll = self.rng.random()
        earlier = [each for each in self.earlier if each.type == type]
        if roll < 0.15 and earlier:
            return self.rng.choice(earlier)
        if roll < 0.6:
            return Expression(self.rng.choice("yz"), type)
        return _constant(type, self.rng.choice(inputs(type)["x"]))

    def among_others(self, value: Expression, count: int) -> list[Expression]:
        operands = [self.other(value.type) for _ in range(count - 1)]
        operands.insert(self.rng.randrange(count), value)
        return operands

    def binary(self, value: Expression) -> Expression:
        rare = "llvm.smin llvm.smax llvm.umin llvm.umax " * 2
        rare += "llvm.sadd.sat llvm.uadd.sat llvm.ssub.sat llvm.usub.sat"
        op = self.pick("add add sub sub mul and or xor" if self.rng.random() < 0.7 else rare)
        return _apply(op, *self.among_others(value, 2))

    def negate(self, value: Expression) -> Expression:
        if self.flip():
            return _apply("sub", _constant(value.type, 0), value)
        return _apply("xor", value, _constant(value.type, (1 << value.type.bits) - 1))

    def unary(self, value: Expression) -> Expression:
        if self.rng.random() < 0.2:
            divisor = _constant(value.type, self.rng.choice((2, 3, 7, 8, 10, 100)))
            return _apply(self.rng.choice(operations.DIVISIONS), value, divisor)
        names = "abs abs ctpop ctlz cttz bitreverse" + " bswap" * (value.type.bits > 8)
        return _apply(f"llvm.{self.pick(names)}", value)

    def amount(self, type: Number) -> Expression:
        if self.rng.random() < 0.25:
            return _apply("and", Expression("z", type), _constant(type, type.bits - 1))
        usual = (1, 8 % type.bits, type.bits // 2, type.bits - 1)
        return _constant(type, self.rng.choice((*usual, *self.rng.sample(range(type.bits), 3))))

    def shift(self, value: Expression) -> Expression:
        op = self.pick("shl lshr ashr")
        if self.rng.random() < 0.15:
            amount = _apply("and", value, _constant(value.type, value.type.bits - 1))
            return _apply(op, self.other(value.type), amount)
        return _apply(op, value, self.amount(value.type))

    def funnel_shift(self, value: Expression) -> Expression:
        halves = [value, value] if self.rng.random() < 0.3 else self.among_others(value, 2)
        return _apply(self.pick("llvm.fshl llvm.fshr"), *halves, self.amount(value.type))

    def widened(self, value: Expression) -> Expression:
        """A product, a carry or a borrow in twice the width, or its top half."""
        wide, is_signed = Int(2 * value.type.bits), self.flip()
        operands = (_convert(each, wide, is_signed) for each in self.among_others(value, 2))
        result = _apply(self.pick("mul mul add sub"), *operands)
        if wide in TYPES and self.flip():
            return result
        top = _apply("lshr", result, _constant(wide, value.type.bits))
        return _convert(top, value.type, is_signed)

    def float_arithmetic(self, value: Expression) -> Expression:
        if self.rng.random() < 0.1:
            return _apply("llvm.fma", *self.among_others(value, 3))
        if self.flip():
            rounding = f"llvm.{self.pick('floor ceil trunc rint')}"
            return _apply(self.pick(f"fneg fneg llvm.fabs {rounding}"), value)
        names = "fadd fsub fmul llvm.minnum llvm.maxnum llvm.minimum llvm.maximum llvm.copysign"
        return _apply(self.pick(names), *self.among_others(value, 2))

    def test(self, value: Expression) -> Expression:
        op = f"fcmp {self.pick('o u')}{self.pick('eq ne lt le gt ge')}"
        if isinstance(value.type, Int):
            op = f"icmp {self.pick('eq ne ult ule ugt uge slt sle sgt sge')}"
        return Expression(op, I1, tuple(self.among_others(value, 2)))

    def branch(self, value: Expression) -> Expression:
        """Each arm works on the value that was tested, so a compiler can learn from the test."""
        test = self.test(value)
        self.earlier += test.operands
        arms = (self.step(self.step(value)), self.step(value))
        return _apply("branch", test, *(_convert(arm, value.type, self.flip()) for arm in arms))

    def compare(self, value: Expression) -> Expression:
        test = self.test(value)
        if self.rng.random() < 0.35:
            return _convert(test, value.type, self.flip())
        arm = value if self.flip() else self.other(value.type)
        return _apply("select", test, *self.among_others(arm, 2))

    def cast(self, value: Expression) -> Expression:
        type = self.rng.choices(TYPES, _WEIGHTS)[0]
        if type != value.type and type.bits == value.type.bits and self.flip():
            return Expression("bitcast", type, (value,))
        there = _convert(value, type, self.flip())
        return _convert(there, value.type, self.flip()) if self.rng.random() < 0.3 else there


def generate(seed: int) -> Expression:
    return _Generator(seed).generate()
