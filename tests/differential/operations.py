"""What the operations that work lane by lane compute, and when their flags hold."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

from . import floats
from .ir_types import FLOAT, Data, Float, Int, Scalar, signed
from .memory import UndefinedBehaviour

# It takes the scalar type of the first operand, that of the result, and the operands.
Operation = Callable[..., Data]

DIVISIONS = ("udiv", "sdiv", "urem", "srem")

# Not LLVM's word: the last operand of `abs`, `ctlz` and `cttz`, which makes one input poison.
EDGE_IS_POISON = "edge_is_poison"


def _clamp(value: float, type: Int, is_signed: bool) -> int:
    low = -(1 << (type.bits - 1)) if is_signed else 0
    return math.trunc(max(low, min(value, low + (1 << type.bits) - 1)))


def _signed_quotient(type: Int, a: int, b: int) -> int:
    a, b = signed(a, type.bits), signed(b, type.bits)
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def _on_signed(function: Callable[[int, int], int]) -> Operation:
    return lambda t, r, a, b: function(signed(a, t.bits), signed(b, t.bits))


def _plain(function: Callable[..., Data]) -> Operation:
    return lambda t, r, *operands: function(*operands)


def _saturating(operation: Operation, is_signed: bool) -> Operation:
    def saturating(t: Int, r: Int, a: int, b: int) -> int | None:
        exact = operation(t, r, a, b)
        return None if exact is None else _clamp(exact, r, is_signed)

    return saturating


def _shift(function: Callable[[int, int], int], is_signed: bool) -> Operation:
    return lambda t, r, a, b: (
        function(signed(a, t.bits) if is_signed else a, b) if b < t.bits else None
    )


def _rounded(function: Callable[..., float]) -> Operation:
    return lambda t, r, *operands: floats.narrow(r, function(*operands))


def _to_whole(function: Callable[[float], int]) -> Operation:
    return lambda t, r, a: math.copysign(function(a), a) if math.isfinite(a) else a


def _to_integer(function: Callable[[float], int], is_signed: bool) -> Operation:
    def convert(t: Float, r: Int, a: float) -> int | None:
        if not math.isfinite(a):
            return None
        whole = function(a)
        return whole if whole == _clamp(whole, r, is_signed) else None

    return convert


def _extreme(choose: Callable[..., float], keeps_nan: bool, orders_zeros: bool) -> Operation:
    def extreme(t: Float, r: Float, a: float, b: float) -> float | None:
        if math.isnan(a) or math.isnan(b):
            return math.nan if keeps_nan else b if math.isnan(a) else a
        if a == b and floats.is_negative(a) != floats.is_negative(b) and not orders_zeros:
            return None
        return choose(a, b, key=lambda value: (value, math.copysign(1, value)))

    return extreme


def _three_way(a: int, b: int) -> int:
    return (a > b) - (a < b)


# The results before they wrap, with the operands read as unsigned and as signed.
_EXACT: dict[str, tuple[Operation, Operation]] = {
    "add": (_plain(operator.add), _on_signed(operator.add)),
    "sub": (_plain(operator.sub), _on_signed(operator.sub)),
    "mul": (_plain(operator.mul), _on_signed(operator.mul)),
    "shl": (_shift(operator.lshift, False), _shift(operator.lshift, True)),
    "trunc": (lambda t, r, a: a, lambda t, r, a: signed(a, t.bits)),
}

LANEWISE: dict[str, Operation] = {
    **{name: forms[0] for name, forms in _EXACT.items()},
    **{
        f"llvm.{'us'[is_signed]}{name}.sat": _saturating(_EXACT[name][is_signed], is_signed)
        for name in ("add", "sub", "shl")
        for is_signed in (False, True)
    },
    "and": _plain(operator.and_),
    "or": _plain(operator.or_),
    "xor": _plain(operator.xor),
    "udiv": _plain(operator.floordiv),
    "urem": _plain(operator.mod),
    "sdiv": lambda t, r, a, b: _signed_quotient(t, a, b),
    "srem": lambda t, r, a, b: a - b * _signed_quotient(t, a, b),
    "lshr": _shift(operator.rshift, False),
    "ashr": _shift(operator.rshift, True),
    "llvm.umin": _plain(min),
    "llvm.umax": _plain(max),
    "llvm.smin": _on_signed(min),
    "llvm.smax": _on_signed(max),
    "llvm.ucmp": _plain(_three_way),
    "llvm.scmp": _on_signed(_three_way),
    "llvm.abs": lambda t, r, a: abs(signed(a, t.bits)),
    "llvm.ctpop": _plain(int.bit_count),
    "llvm.ctlz": lambda t, r, a: t.bits - a.bit_length(),
    "llvm.cttz": lambda t, r, a: (a & -a).bit_length() - 1 if a else t.bits,
    "llvm.bswap": lambda t, r, a: int.from_bytes(a.to_bytes(t.bits // 8, "little"), "big"),
    "llvm.bitreverse": lambda t, r, a: int(f"{a:0{t.bits}b}"[::-1], 2),
    "llvm.fshl": lambda t, r, a, b, c: (a << t.bits | b) << c % t.bits >> t.bits,
    "llvm.fshr": lambda t, r, a, b, c: (a << t.bits | b) >> c % t.bits,
    "zext": lambda t, r, a: a,
    "sext": lambda t, r, a: signed(a, t.bits),
    "uitofp": lambda t, r, a: floats.round_exact(r, a),
    "sitofp": lambda t, r, a: floats.round_exact(r, signed(a, t.bits)),
    "fptoui": _to_integer(math.trunc, False),
    "fptosi": _to_integer(math.trunc, True),
    "llvm.lrint": _to_integer(round, True),
    "llvm.lround": _to_integer(floats.round_half_away, True),
    "llvm.fptoui.sat": lambda t, r, a: 0 if math.isnan(a) else _clamp(a, r, False),
    "llvm.fptosi.sat": lambda t, r, a: 0 if math.isnan(a) else _clamp(a, r, True),
    "fpext": lambda t, r, a: a,
    "fptrunc": lambda t, r, a: floats.narrow(r, a),
    "fadd": _rounded(operator.add),
    "fsub": _rounded(operator.sub),
    "fmul": _rounded(operator.mul),
    "fdiv": _rounded(floats.divide),
    "frem": _plain(floats.remainder),
    "fneg": _plain(lambda x: -float(x)),
    "llvm.fabs": _plain(abs),
    "llvm.canonicalize": lambda t, r, a: a,
    "llvm.copysign": lambda t, r, a, b: None if math.isnan(b) else math.copysign(a, b),
    "llvm.sqrt": _rounded(lambda a: math.nan if a < 0 else math.sqrt(a)),
    "llvm.fma": lambda t, r, a, b, c: floats.fma(t, a, b, c),
    "llvm.ldexp": lambda t, r, a, b: floats.ldexp(t, a, signed(b, 32)),
    "llvm.floor": _to_whole(math.floor),
    "llvm.ceil": _to_whole(math.ceil),
    "llvm.trunc": _to_whole(math.trunc),
    "llvm.rint": _to_whole(round),
    "llvm.nearbyint": _to_whole(round),
    "llvm.roundeven": _to_whole(round),
    "llvm.round": _to_whole(floats.round_half_away),
    "llvm.minnum": _extreme(min, keeps_nan=False, orders_zeros=False),
    "llvm.maxnum": _extreme(max, keeps_nan=False, orders_zeros=False),
    "llvm.minimum": _extreme(min, keeps_nan=True, orders_zeros=True),
    "llvm.maximum": _extreme(max, keeps_nan=True, orders_zeros=True),
    "llvm.minimumnum": _extreme(min, keeps_nan=False, orders_zeros=True),
    "llvm.maximumnum": _extreme(max, keeps_nan=False, orders_zeros=True),
    "llvm.is.fpclass": lambda t, r, a, mask: bool(floats.class_bit(t, a) & mask),
}

_RELATIONS: dict[str, Callable[[Any, Any], bool]] = {
    name: getattr(operator, name) for name in ("eq", "ne", "gt", "ge", "lt", "le")
}


def _float_comparison(relation: Callable[[float, float], bool], if_unordered: bool) -> Operation:
    return lambda t, r, a, b: if_unordered if math.isnan(a) or math.isnan(b) else relation(a, b)


for _name, _relation in _RELATIONS.items():
    if _name in ("eq", "ne"):
        LANEWISE[f"icmp {_name}"] = _plain(_relation)
    else:
        LANEWISE[f"icmp u{_name}"] = _plain(_relation)
        LANEWISE[f"icmp s{_name}"] = _on_signed(_relation)
    LANEWISE[f"fcmp o{_name}"] = _float_comparison(_relation, False)
    LANEWISE[f"fcmp u{_name}"] = _float_comparison(_relation, True)
LANEWISE["fcmp ord"] = _float_comparison(lambda a, b: True, False)
LANEWISE["fcmp uno"] = _float_comparison(lambda a, b: False, True)


def compute(name: str, source: Scalar, result: Scalar, operands: Sequence[Data]) -> Data:
    """One lane of an operation in LANEWISE."""
    if name in DIVISIONS:
        a, b = operands
        overflows = b == (1 << source.bits) - 1 and a in (None, 1 << (source.bits - 1))
        if not b or (name[0] == "s" and overflows):
            raise UndefinedBehaviour("a division by zero, or one that overflows")
    if None in operands:
        return None
    data = LANEWISE[name](source, result, *operands)
    if data is not None and isinstance(result, Int):
        return data & ((1 << result.bits) - 1)
    return data


def holds(
    flag: str, name: str, source: Scalar, result: Scalar, operands: Sequence[Data], data: Data
) -> bool:
    """Whether one lane, which computed `data`, keeps the promise of `flag`."""
    sign = 1 << (source.bits - 1)
    a, b = operands[0], operands[-1]
    match flag:
        case "nuw":
            return bool(_EXACT[name][0](source, result, *operands) == data)
        case "nsw":
            return bool(_EXACT[name][1](source, result, *operands) == signed(data, result.bits))
        case "exact" if name in DIVISIONS:
            return not compute(name[0] + "rem", source, result, operands)
        case "exact":
            return not a & ((1 << b) - 1)
        case "disjoint":
            return not a & b
        case "nneg":
            return not a & sign
        case "samesign":
            return not (a ^ b) & sign
        case "nnan" | "ninf":
            test = math.isnan if flag == "nnan" else math.isinf
            return not any(isinstance(item, float) and test(item) for item in (*operands, data))
    assert flag == EDGE_IS_POISON, flag
    return bool(a != (sign if name == "llvm.abs" else 0))


_ATOMIC_AS_LANEWISE = {
    **{name: name for name in ("add", "sub", "and", "or", "xor", "fadd", "fsub")},
    "min": "llvm.smin",
    "max": "llvm.smax",
    "umin": "llvm.umin",
    "umax": "llvm.umax",
    "usub_sat": "llvm.usub.sat",
    "fmin": "llvm.minnum",
    "fmax": "llvm.maxnum",
    "fminimum": "llvm.minimum",
    "fmaximum": "llvm.maximum",
}
_ATOMIC_ONLY: dict[str, Callable[[int, int], int]] = {
    "nand": lambda old, new: ~(old & new),
    "uinc_wrap": lambda old, new: 0 if old >= new else old + 1,
    "udec_wrap": lambda old, new: new if old == 0 or old > new else old - 1,
    "usub_cond": lambda old, new: old - new if old >= new else old,
}
ATOMIC_OPERATIONS = (*_ATOMIC_AS_LANEWISE, *_ATOMIC_ONLY)


def atomic_update(mode: str, type: Scalar, old: Data, operand: Data) -> Data:
    """One lane of what an `atomicrmw` stores."""
    if mode == "xchg":
        return operand
    if old is None or operand is None:
        return None
    if mode in _ATOMIC_ONLY:
        return _ATOMIC_ONLY[mode](old, operand) & ((1 << type.bits) - 1)
    new = compute(_ATOMIC_AS_LANEWISE[mode], type, type, (old, operand))
    # ptxkit keeps the GPU's atomic float addition, which flushes denormals.
    if type == FLOAT and mode in ("fadd", "fsub"):
        flushes = any(floats.is_denormal(FLOAT, item) for item in (old, operand, new))
        return None if flushes else new
    return new


REDUCTIONS = {
    **{name: name for name in ("add", "mul", "and", "or", "xor", "fadd", "fmul")},
    **{name: f"llvm.{name}" for name in ("smin", "smax", "umin", "umax")},
    "fmin": "llvm.minnum",
    "fmax": "llvm.maxnum",
    "fminimum": "llvm.minimum",
    "fmaximum": "llvm.maximum",
}
