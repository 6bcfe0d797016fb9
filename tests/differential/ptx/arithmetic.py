"""PTX's instructions that compute, on the bits of their operands."""

import math
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

from .. import floats
from ..ir_types import BFLOAT, DOUBLE, FLOAT, HALF, Float

FLOATS = {"f16": HALF, "bf16": BFLOAT, "f32": FLOAT, "f64": DOUBLE}
_TO_WHOLE: dict[str, Callable[[float], int]] = {
    "rni": round,
    "rzi": math.trunc,
    "rmi": math.floor,
    "rpi": math.ceil,
}
_PLAIN: dict[str, Callable[[Any, Any], Any]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "min": min,
    "max": max,
}


def width(type: str) -> int:
    if type == "pred":
        return 1
    return 2 * width(type[:-2]) if type.endswith("x2") else int(type.lstrip("bfsu"))


def low(value: int, bits: int) -> int:
    return value & ((1 << bits) - 1)


def signed(value: int, bits: int) -> int:
    return low(value, bits) - ((value >> (bits - 1) & 1) << bits)


def integer(type: str, value: int) -> int:
    return (signed if type[0] == "s" else low)(value, width(type))


def _real(type: Float, bits: int) -> float:
    value = floats.from_bits(type, low(bits, type.bits))
    return math.nan if value is None else value


def _bits(type: Float, value: float) -> int:
    return floats.to_bits(type, floats.narrow(type, value))


def compute(name: str, modifiers: Sequence[str], x: Sequence[int]) -> int:
    type = modifiers[-1]
    if type.endswith("x2"):
        lane, half = [*modifiers[:-1], type[:-2]], width(type) // 2
        halves = (low(compute(name, lane, [v >> at for v in x]), half) << at for at in (0, half))
        return sum(halves)
    if list(modifiers[-2:-1]) == ["f32"]:
        # All operands but the last are of the narrower type.
        return compute(
            name, modifiers[:-1], [*(convert(["f32", type], [v]) for v in x[:-1]), x[-1]]
        )
    if type in FLOATS:
        return _float_operation(name, modifiers, [low(v, width(type)) for v in x])
    bits = width(type) * (2 if "wide" in modifiers else 1)
    return low(_integer_operation(name, modifiers, x), bits)


def _float_operation(name: str, modifiers: Sequence[str], x: Sequence[int]) -> int:
    type = FLOATS[modifiers[-1]]
    sign = 1 << (type.bits - 1)
    if name in ("neg", "abs", "copysign"):
        return {"neg": x[0] ^ sign, "abs": x[0] & ~sign}.get(name, x[0] & sign | x[-1] & ~sign)

    def flushed(value: float) -> float:
        flushes = "ftz" in modifiers and floats.is_denormal(type, value)
        return math.copysign(0, value) if flushes else value

    values = [flushed(_real(type, bits)) for bits in x]
    a = values[0]
    if name in ("min", "max"):
        numbers = [value for value in values if not math.isnan(value)]
        if not numbers or ("NaN" in modifiers and len(numbers) < len(values)):
            return _bits(type, math.nan)
        ordered = sorted(numbers, key=lambda value: (value, math.copysign(1, value)))
        result = ordered[0 if name == "min" else -1]
    elif name == "sqrt":
        result = math.nan if a < 0 else math.sqrt(a)
    elif name in ("div", "rcp"):
        result = floats.divide(a if name == "div" else 1.0, values[-1])
    elif name == "fma" or (name == "add" and "rz" in modifiers):
        if name == "add":
            values.insert(1, 1.0)
        result = floats.fma(type, *values)
        if modifiers[0] in ("rz", "rm", "rp") and all(map(math.isfinite, values)):
            exact = Fraction(a) * Fraction(values[1]) + Fraction(values[2])
            if modifiers[0] == ("rp" if exact > 0 else "rm"):
                return _bits(type, result) + (abs(result) < abs(exact))
            return _bits(type, result) - (abs(result) > abs(exact))
    else:
        result = _PLAIN[name](*values)
    return _bits(type, flushed(floats.narrow(type, result)))


def _integer_operation(name: str, modifiers: Sequence[str], x: Sequence[int]) -> int:
    type = modifiers[-1]
    bits = width(type)
    a, b = integer(type, x[0]), integer(type, x[1 % len(x)])
    match name:
        case "not":
            return ~a
        case "neg":
            return -a
        case "abs":
            return abs(a)
        case "sad":
            return abs(a - b) + x[2]
        case "popc":
            return a.bit_count()
        case "clz":
            return bits - a.bit_length()
        case "brev":
            return int(f"{a:0{bits}b}"[::-1], 2)
        case "shl":
            return a << min(low(x[1], 32), bits)
        case "shr":
            return a >> min(low(x[1], 32), bits)
        case "shf":
            amount = low(x[2], 5) if "wrap" in modifiers else min(low(x[2], 32), 32)
            return (b << 32 | a) >> (32 - amount if "l" in modifiers else amount)
        case "bfe":
            length = low(x[2], 8)
            return length and (signed if type[0] == "s" else low)(a >> low(x[1], 8), length)
        case "bfi":
            field = low(-1, low(x[3], 8)) << low(x[2], 8)
            return b & ~field | a << low(x[2], 8) & field
        case "prmt":
            source = (b << 32 | a).to_bytes(8, "little")
            picks = (low(x[2] >> 4 * i, 4) for i in range(4))
            chosen = (source[p] if p < 8 else 255 * (source[p - 8] >> 7) for p in picks)
            return int.from_bytes(bytes(chosen), "little")
        case "mul" | "mad":
            return (a * b >> bits if "hi" in modifiers else a * b) + sum(x[2:])
        case "div" | "rem":
            quotient = math.trunc(Fraction(a, b)) if b else -1
            return quotient if name == "div" else a - quotient * b
    result: int = _PLAIN[name](a, b)
    return max(result, 0) if "relu" in modifiers else result


def compare(test: str, type: str, a: int, b: int) -> bool:
    if type not in FLOATS:
        return bool(getattr(operator, test)(integer(type, a), integer(type, b)))
    x, y = _real(FLOATS[type], a), _real(FLOATS[type], b)
    if math.isnan(x) or math.isnan(y):
        return test == "nan" or test.endswith("u")
    return test == "num" or (test != "nan" and getattr(operator, test[:2])(x, y))


def convert(modifiers: Sequence[str], x: Sequence[int]) -> int:
    *rounding, to, source = modifiers
    if to.endswith("x2"):
        high, rest = (convert([*rounding, to[:-2], source], [value]) for value in x)
        return high << 16 | rest
    if source not in FLOATS:
        whole = integer(source, x[0])
        if to in FLOATS:
            nearest = floats.round_exact(FLOATS[to], whole)
            return _bits(FLOATS[to], nearest) - ("rz" in rounding and abs(nearest) > abs(whole))
        return integer(to, whole)
    value = _real(FLOATS[source], x[0])
    if rounding and rounding[0] in _TO_WHOLE and math.isfinite(value):
        value = math.copysign(_TO_WHOLE[rounding[0]](value), value)
    if to in FLOATS:
        return _bits(FLOATS[to], value)
    least = -(1 << width(to) - 1) if to[0] == "s" else 0
    return 0 if math.isnan(value) else int(max(least, min(value, least + low(-1, width(to)))))


def update(name: str, type: str, old: int, x: Sequence[int]) -> int:
    """What `atom` leaves in memory."""
    given = low(x[0], width(type))
    match name:
        case "cas":
            return x[1] if old == given else old
        case "exch":
            return given
        case "inc":
            return 0 if old >= given else old + 1
        case "dec":
            return given if old == 0 or old > given else old - 1
    return compute(name, [type], [old, given])
