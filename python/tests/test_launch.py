"""Launches against the fake driver, which records them."""

import ctypes
import struct
import sys
import types
import weakref

import numpy as np
import pytest

import ptxkit

IR = """
define ptx_kernel void @k(ptr %p, float %a, i32 %n, i8 %c, double %d, half %h, [3 x i32] %s) {
  ret void
}"""
GOOD = (None, 1.0, 1, 1, 1.0, np.float16(1), bytes(12))


class Array:
    def __init__(self, shape=(4,), typestr="<f4", address=0x1000, read_only=False, **more):
        self.__cuda_array_interface__ = dict(
            shape=shape, typestr=typestr, data=(address, read_only), **more
        )


@pytest.fixture
def toolkit(fake_driver):
    return ptxkit.Toolkit(components={"driver": fake_driver})


@pytest.fixture
def device(toolkit):
    return ptxkit.Device(0, toolkit)


@pytest.fixture
def program(compiler, device):
    return ptxkit.Program(compiler.compile(ptxkit.Source.llvm_ir(IR), "sm_80", emit="ptx"), device)


@pytest.fixture
def kernel(program):
    return program.kernel("k")


@pytest.fixture
def launch(kernel, toolkit):
    """Launches the kernel, and gives what the driver saw."""
    fake = ctypes.CDLL(toolkit.require("driver").path)
    sizes = [parameter.size for parameter in kernel.info.parameters]
    fake.fakeRecordArguments((ctypes.c_size_t * len(sizes))(*sizes), ctypes.c_size_t(len(sizes)))

    def run(*arguments, **config):
        kernel.launch(*arguments, **{"grid": 1, "block": 1} | config)
        numbers = (ctypes.c_uint64 * 256)()
        seen = numbers[: fake.fakeLastLaunch(numbers)]
        return types.SimpleNamespace(
            shape=seen[:7], stream=seen[7], attributes=seen[8], arguments=bytes(seen[9:])
        )

    yield run
    fake.fakeRecordArguments(None, ctypes.c_size_t(0))


def test_numbers_take_their_parameters_types(launch):
    expected = struct.pack("<Qfi?de3i", 0x1000, 2, -3, True, 4, 5, 6, 7, 8)
    record = (ctypes.c_int32 * 3)(6, 7, 8)
    for arguments in (
        (Array(), 2, -3, True, 4, np.float16(5), bytes(record)),
        (0x1000, np.float32(2), np.int64(-3), np.int8(1), np.float32(4), np.float16(5), record),
        (ctypes.c_void_p(0x1000), 2.0, ctypes.c_int(-3), 1, 4.0, np.uint16(0x4500), record),
        (Array(), np.float16(2), np.int8(-3), np.int64(1), np.int32(4), np.float16(5), record),
    ):
        assert launch(*arguments).arguments == expected


@pytest.mark.parametrize(
    ("index", "value", "phrase"),
    [
        (0, 1.5, "argument 1 of 'k' is the float 1.5, but the kernel takes pointer"),
        (0, np.zeros(2, np.float32), "an array that is on the GPU"),
        (0, "text", "is a str"),
        (1, Array(), "is a pointer, but the kernel takes float32"),
        (1, 1e300, "a number that fits"),
        (2, 1.0, "pass an int"),
        (2, np.float32(1), "pass an int"),
        (2, 2**32, "a number that fits"),
        (3, -129, "a number that fits"),
        (3, np.int64(256), "a number that fits"),
        (5, 1.0, "exactly that type"),
        (6, bytes(11), "is 11 bytes, but the kernel takes 12 bytes"),
    ],
)
def test_a_wrong_argument_is_refused(launch, index, value, phrase):
    with pytest.raises(ptxkit.Error, match=phrase):
        launch(*GOOD[:index], value, *GOOD[index + 1 :])


def test_the_configuration_arrives(launch, kernel):
    seen = launch(*GOOD, grid=(4, 2), block=[8, 4, 2], shared_bytes=100_000)
    assert (seen.shape, seen.attributes) == ([4, 2, 1, 8, 4, 2, 100_000], 0)
    assert launch(*GOOD, grid=2, cluster=2, cooperative=True).attributes == 1 << 4 | 1 << 2
    assert launch(*GOOD, programmatic_dependency=True).attributes == 1 << 6
    assert kernel.max_blocks_per_multiprocessor(256) == 8
    assert kernel.max_active_clusters(128, 4) == 33
    assert kernel.suggested_block_threads() == 512
    for wrong in ({"grid": 1.5}, {"grid": 2**32 + 1}, {"block": (1,) * 4}, {"shared_bytes": -1}):
        with pytest.raises(ptxkit.Error, match="cannot launch"):
            launch(*GOOD, **wrong)
    with pytest.raises(ptxkit.Error, match="takes 7 arguments, but got 0"):
        launch()


def test_the_stream_is_the_one_given_or_else_the_arrays(launch, device):
    first, second = ptxkit.Stream(device), ptxkit.Stream(device)
    on_first = (Array(stream=first.handle), *GOOD[1:])
    assert launch(*GOOD).stream == 0
    assert launch(*on_first).stream == first.handle
    for given in (second, second.handle, types.SimpleNamespace(cuda_stream=second.handle)):
        assert launch(*on_first, stream=given).stream == second.handle
    with pytest.raises(ptxkit.Error, match="not a stream"):
        launch(*GOOD, stream="default")


def test_arrays_on_different_streams_need_one_given(compiler, device):
    source = ptxkit.Source.llvm_ir("define ptx_kernel void @k(ptr %a, ptr %b) { ret void }")
    kernel = ptxkit.Program(compiler.compile(source, "sm_80", emit="ptx"), device).kernel("k")
    side = ptxkit.Stream(device)
    on_side, on_default = Array(stream=side.handle), Array(stream=1)
    kernel.launch(on_side, ptxkit.Buffer(device, 8), grid=1, block=1)
    kernel.launch(on_side, on_default, grid=1, block=1, stream=side)
    with pytest.raises(ptxkit.Error, match="different streams"):
        kernel.launch(on_side, on_default, grid=1, block=1)


def test_an_array_on_another_gpu_is_refused(launch, toolkit):
    other = ptxkit.Device(1, toolkit)
    assert (ptxkit.Device.count(toolkit), other.ordinal, other.target) == (2, 1, "sm_80")
    with pytest.raises(ptxkit.Error, match="is on GPU 1, but the kernel is on GPU 0"):
        launch(ptxkit.Buffer(other, 8), *GOOD[1:])


def test_buffers_and_globals_copy_within_their_bounds(program):
    table = program.global_variable("the_table")
    table.fill(ord("."))
    table.upload(b"ab", 14)
    assert (table.download(offset=12), table.download(1, 14)) == (b"..ab", b"a")
    for call in (
        lambda: table.download(2**60),
        lambda: table.download(-1),
        lambda: table.upload(b"ab", 15),
        lambda: table.fill(256),
        lambda: ptxkit.Buffer(program.device, 2**64 + 8),
    ):
        with pytest.raises(ptxkit.Error):
            call()


def test_a_tensor_map_follows_the_arrays_layout(device):
    encoded = ptxkit.tensor_map(device, Array((10, 14), strides=(64, 4)), (4, 8))
    assert (len(encoded), encoded[:8]) == (128, (0x1000).to_bytes(8, "little"))
    with pytest.raises(ptxkit.Error, match="dimension 1 has a stride of 56 bytes"):
        ptxkit.tensor_map(device, Array((10, 14)), (4, 8))
    with pytest.raises(ptxkit.Error, match="a box of 1 dimensions"):
        ptxkit.tensor_map(device, Array((10, 16)), (8,))


def test_a_gemm_holds_its_arrays_to_its_problem(device):
    gemm = ptxkit.Gemm(64, 32, 128, np.float16, lda=136, backend="jit", device=device)
    a, b = Array((64, 128), "<f2", strides=(272, 2)), Array((32, 128), "<f2", 0x100000)
    out = ptxkit.Buffer(device, 64 * 32 * 2)
    assert gemm(a, b, out) is out
    assert gemm.backend == "jit" and gemm.description
    for arguments, extra, phrase in (
        (
            (Array((64, 128), "<f2"), b, out),
            {},
            r"takes float16 of shape \(64, 128\) and strides \(136",
        ),
        ((a, Array((32, 128)), out), {}, "b is float32"),
        ((a, Array((32, 128), "<f2", strides=(2, 64)), out), {}, "transposed view"),
        ((a, b, ptxkit.Buffer(device, 64)), {}, "a Buffer of 64 bytes"),
        ((a, np.zeros((32, 128)), out), {}, "not a GPU array"),
        ((a, b, out), {"bias": Array((32,), "<f2")}, "the problem has none"),
        ((a, b), {}, "pass `out`"),
    ):
        with pytest.raises(ptxkit.Error, match=phrase):
            gemm(*arguments, **extra)
    with pytest.raises(ptxkit.Error, match="dtype cannot be 'int8'"):
        ptxkit.Gemm(1, 1, 1, "int8", device=device)


def test_a_gemm_has_either_an_m_or_a_largest_one(device):
    for m, max_m in ((None, None), (8, 8)):
        with pytest.raises(ptxkit.Error, match="None and the largest m as `max_m`"):
            ptxkit.Gemm(m, 32, 64, "f16", max_m=max_m, device=device)


def test_scales_and_offsets_are_told_what_they_must_be(device):
    gemm = ptxkit.Gemm(None, 264, 400, "f16", max_m=8, groups=2, scaling="row", device=device)
    a, b = Array((6, 400), "<f2", 0x100000), Array((2, 264, 400), "<f2", 0x200000)
    out = Array((6, 264), "<f2", 0x400000)
    right = {
        "scale_a": Array((6, 1), "<f4"),
        "scale_b": Array((2, 264), "<f4"),
        "offsets": Array((2,), "<i4"),
    }
    gemm(a, b, out, **right)
    for wrong, phrase in (
        ({"scale_a": Array((8,), "<f4")}, r"scale_a is .* takes float32 of shape \(6,\)"),
        ({"scale_b": Array((264,), "<f4")}, r"scale_b is .* takes float32 of shape \(2, 264\)"),
        ({"scale_b": Array((2, 264), "<f2")}, "scale_b is float16"),
        ({"offsets": Array((2,), "<i8")}, r"offsets is int64 .* takes int32 of shape \(2,\)"),
        ({"offsets": None}, "needs a list of the groups' rows"),
        ({"counts": right["offsets"]}, "only masked groups take `counts`"),
    ):
        with pytest.raises(ptxkit.Error, match=phrase):
            gemm(a, b, out, **right | wrong)


def test_a_dynamic_gemm_takes_m_from_its_arrays(device):
    gemm = ptxkit.Gemm(None, 32, 64, "f16", max_m=8, backend="jit", device=device)
    b, buffer = Array((32, 64), "<f2", 0x100000), ptxkit.Buffer(device, 5 * 64 * 2)

    def rows(*shape, **more):
        return Array(shape, "<f2", 0x200000, **more)

    for leading in ((), (0,), (1,), (5,), (8,), (2, 1, 3)):
        gemm(rows(*leading, 64), b, rows(*leading, 32))
    gemm(buffer, b, rows(5, 32), m=5)
    for a, out, extra, phrase in (
        (rows(9, 64), rows(9, 32), {}, "m is 9, but this Gemm was made for at most 8"),
        (rows(5, 64), rows(4, 32), {}, r"out is .* takes float16 of shape \(5, 32\)"),
        (rows(5, 64), rows(0, 32), {}, "out is"),
        (rows(1, 32), rows(0, 32), {}, "a is"),
        (rows(2, 3, 64, strides=(512, 128, 2)), rows(6, 32), {}, "a is"),
        (rows(5, 64), rows(4, 32), {"m": 4}, "a is"),
        (buffer, rows(5, 32), {}, "pass `m`"),
        (buffer, rows(6, 32), {"m": 6}, "a Buffer of 640 bytes"),
    ):
        with pytest.raises(ptxkit.Error, match=phrase):
            gemm(a, b, out, **extra)


def test_a_lent_workspace_is_checked(device):
    gemm = ptxkit.Gemm(4, 16, 67, "f16", backend="jit", device=device)
    operands = [Array(shape, "<f2") for shape in ((4, 67), (16, 67), (4, 16))]
    size = gemm.workspace_bytes
    gemm(*operands, workspace=ptxkit.Buffer(device, size))
    gemm(*operands, workspace=Array((size // 4,)))
    for workspace, phrase in (
        (Array((size - 1,), "|u1"), f"needs {size}"),
        (Array((size,), strides=(8,)), "no gaps"),
        (Array((size,), read_only=True), "workspace is read-only"),
    ):
        with pytest.raises(ptxkit.Error, match=phrase):
            gemm(*operands, workspace=workspace)


def test_only_a_gemms_inputs_may_be_read_only(device):
    gemm = ptxkit.Gemm(16, 16, 16, "f16", backend="jit", device=device)
    frozen = Array((16, 16), "<f2", read_only=True)
    gemm(frozen, frozen, Array((16, 16), "<f2", 0x100000))
    with pytest.raises(ptxkit.Error, match="out is read-only"):
        gemm(frozen, frozen, Array((16, 16), "<f2", 0x100000, read_only=True))


@pytest.mark.parametrize(
    ("outer", "inner"), [("format", "layout"), ("layout", "device_local_layout")]
)
def test_a_jax_arrays_strides_follow_its_layout(device, monkeypatch, outer, inner):
    space = types.SimpleNamespace
    monkeypatch.setitem(sys.modules, "jax", space(core=space(Tracer=())))

    def jax_array(major_to_minor):
        order = major_to_minor and space(major_to_minor=major_to_minor)
        members = {
            "__module__": "jax",
            "__cuda_array_interface__": {"data": (0x1000, True)},
            "shape": (32, 64),
            "dtype": np.dtype("float16"),
            outer: space(**{inner: order}),
            "devices": lambda self: [space(platform="gpu", local_hardware_id=0)],
            "block_until_ready": lambda self: space(unsafe_buffer_pointer=lambda: 0x1000),
        }
        return type("Array", (), members)()

    gemm = ptxkit.Gemm(32, 64, 64, "f16", backend="jit", device=device)
    b = Array((64, 64), "<f2", 0x100000)
    gemm(Array((32, 64), "<f2", 0x200000), b, out=jax_array(None))
    gemm(jax_array((0, 1)), b, Array((32, 64), "<f2", 0x200000))
    with pytest.raises(ptxkit.Error, match=r"a is float16 .* strides \(1, 32\)"):
        gemm(jax_array((1, 0)), b, Array((32, 64), "<f2", 0x200000))


def test_a_buffer_names_the_stream_that_works_on_it(launch, device, monkeypatch):
    waits = []
    monkeypatch.setattr(device, "synchronize", lambda: waits.append(1))

    def seen_after(*uses):
        buffer = ptxkit.Buffer(device, 8)
        waits.clear()
        for use in uses:
            use(buffer)
        return buffer.__cuda_array_interface__["stream"], len(waits)

    def fill(stream):
        return lambda buffer: buffer.fill(0, stream)

    side = ptxkit.Stream(device)
    assert seen_after() == (None, 0)
    assert seen_after(fill(None)) == (1, 0)
    assert seen_after(fill(side), fill(side)) == (side.handle, 0)
    assert seen_after(lambda buffer: launch(buffer, *GOOD[1:], stream=side)) == (side.handle, 0)
    assert seen_after(fill(side), fill(None)) == (1, 1)
    assert seen_after(fill(side.handle)) == (None, 1)

    buffer, alive = ptxkit.Buffer(device, 8), weakref.ref(side)
    buffer.fill(0, side)
    side = None
    assert alive().handle == buffer.__cuda_array_interface__["stream"]
