"""Makes IR say what Triton's own LLVM takes it to mean, so that ptxkit gives the same code."""

import re

#: Triton's LLVM answers 0 when libdevice asks for these, which makes tl.sqrt approximate. It also
#: works out addresses with mad.wide, without which a matmul took 9% longer.
_MODULE_FLAGS = """
!llvm.module.flags = !{!2000000000, !2000000001, !2000000002}
!2000000000 = !{i32 4, !"nvvm-reflect-prec-div", i32 0}
!2000000001 = !{i32 4, !"nvvm-reflect-prec-sqrt", i32 0}
!2000000002 = !{i32 4, !"nvptx-mad-wide-opt", i32 1}
"""

#: Triton widens 16-bit operands first.
_REMAINDER = re.compile(r"^(  %\S+ =) frem (float|double) (\S+), ([^\s,]+)", re.MULTILINE)
#: LLVM's x - trunc(x / y) * y. ptxkit's own frem is exact, and slower.
_INEXACT_REMAINDER = """
define internal TYPE @frem.TYPE(TYPE %x, TYPE %y) alwaysinline {
  %quotient = fdiv TYPE %x, %y
  %whole = call TYPE @llvm.trunc(TYPE %quotient)
  %negated = fneg TYPE %whole
  %rest = call TYPE @llvm.fma(TYPE %negated, TYPE %y, TYPE %x)
  %infinite = call i1 @llvm.is.fpclass(TYPE %y, i32 516)
  %result = select i1 %infinite, TYPE %x, TYPE %rest
  ret TYPE %result
}
"""


def with_stock_numerics(ir: str) -> str:
    if " frem " in ir:
        types = sorted({match[2] for match in _REMAINDER.finditer(ir)})
        ir = _REMAINDER.sub(r"\1 call \2 @frem.\2(\2 \3, \2 \4)", ir)
        ir += "".join(_INEXACT_REMAINDER.replace("TYPE", name) for name in types)
    return ir + _MODULE_FLAGS
