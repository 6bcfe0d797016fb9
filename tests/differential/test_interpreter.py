import unittest

from .evaluator import Case
from .ptx.machine import Fault, Machine


def run(body):
    ptx = f""".visible .entry k(.param .u64 in, .param .u64 out)
{{
    .local .align 8 .b8 slot[8];
    ld.param.b64 %rd1, [in];
    ld.param.b64 %rd2, [out];
    {body}
    st.global.b32 [%rd2], %r1;
    ret;
}}"""
    output = Machine(ptx).launch("k", Case(bytes(range(1, 9)), (), (None,) * 4))
    return int.from_bytes(output, "little")


class Interpreter(unittest.TestCase):
    def test_instructions_are_as_the_ptx_manual_has_them(self):
        for body, expected in {
            "ld.global.b32 %r1, [%rd1+4];": 0x08070605,
            "shl.b32 %r1, 1, 32;": 0,
            "min.f32 %r1, 0f00000000, 0f80000000;": 0x80000000,
            "max.f32 %r1, 0f7FC00000, 0f3F800000;": 0x3F800000,
            "cvt.rzi.s32.f32 %r1, 0f5F000000;": 0x7FFFFFFF,
            "prmt.b32 %r1, 0x80, 0x11, 0x1840U;": 0x00FF1180,
            "add.s16x2 %r1, 0x0001FFFF, 1;": 0x00010000,
            "fma.rz.f32 %r1, 0f3F800000, 0f3F800000, 0f80000001;": 0x3F7FFFFF,
            "add.rn.f32.f16 %r1, 0x3C00, 0f3F800000;": 0x40000000,
            "cvt.rz.f32.u32 %r1, 0x1FFFFFF;": 0x4BFFFFFF,
            "fma.rp.f32 %r1, 0f3F800000, 0f3F800000, 0f00000001;": 0x3F800001,
            "fma.rm.f32 %r1, 0fBF800000, 0f3F800000, 0f80000001;": 0xBF800001,
            "add.rz.f32 %r1, 0f4B000001, 0f3F000000;": 0x4B000001,
        }.items():
            self.assertEqual(run(body), expected, body)

    def test_what_nothing_wrote_is_not_zero(self):
        self.assertNotEqual(run(""), 0)
        self.assertNotEqual(run("ld.local.b32 %r1, [slot];"), 0)

    def test_what_would_harm_a_gpu_is_reported(self):
        for body, cause in {
            "ld.global.b32 %r1, [%rd1+2];": "misaligned",
            "ld.local.b32 %r1, [%rd1];": "in global memory",
            "ld.local.b32 %r1, [slot+8];": "in no memory",
            "$L: bra $L;": "did not end",
        }.items():
            self.assertRaisesRegex(Fault, cause, run, body)
