"""Launches that use each of Triton's features, for a GPU or the fake driver.

A case takes `new(dtype, *shape)`, which makes a tensor, and gives the tensors that it wrote.
"""

import triton
import triton.language as tl
from triton.language.extra import libdevice
from triton.tools.tensor_descriptor import TensorDescriptor

CASES = {}


def case(function):
    CASES[function.__name__] = function
    return function


def fresh(kernel, **options):
    """A JITFunction keeps the kernels that it has compiled, whichever back end made them."""
    return triton.jit(kernel.fn, **options)


@triton.jit
def scale(x, y, factor, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + at, tl.load(x + at) * factor + 1)


@triton.jit
def number_programs(out):
    tl.store(out + tl.program_id(0), tl.program_id(0))


@triton.jit
def store_scalars(
    out,
    flag,
    wide,
    unsigned,
    single,
    one,
    nothing,
    byte: tl.int8,
    short: tl.uint16,
    half: tl.float16,
    brain: tl.bfloat16,
    double: tl.float64,
):
    values = (flag, wide, unsigned, single, byte, short, half, brain, double)
    for index in tl.static_range(len(values)):
        tl.store(out + index, values[index].to(tl.float64) * one)


@case
def scalars(new):
    out = new("float64", 9)
    fresh(store_scalars)[(1,)](
        out, True, -(2**40), 2**63 + 8, 0.1, 1, None, 7, 60000, 0.1, 0.3, 0.1
    )
    return [out]


@triton.jit
def add_pairs(out, pair, nested):
    at = tl.arange(0, 32)
    tl.store(out + at, tl.load(pair[0] + at) * pair[1] + nested[0][1] + nested[0][0] + nested[1])


@case
def tuples(new):
    out = new("float32", 32)
    fresh(add_pairs)[(1,)](out, (new("float32", 32), 2.5), ((1, 19), -3))
    return [out]


@triton.jit
def number_blocks(out):
    index = (tl.program_id(2) * tl.num_programs(1) + tl.program_id(1)) * tl.num_programs(0)
    tl.store(out + index + tl.program_id(0), index)


@case
def grids(new):
    out, kernel = new("int32", 24), fresh(number_blocks)
    kernel[(2, 3, 4)](out, num_warps=2)
    kernel[(0,)](out, num_warps=2)
    return [out]


@triton.jit
def multiply_tiles(a, b, c, k, TILE: tl.constexpr):
    row, column = tl.program_id(0) * TILE, tl.program_id(1) * TILE
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, k, TILE):
        total = tl.dot(a.load([row, start]), b.load([column, start]).T, total)
    c.store([row, column], total.to(tl.float16))


@case
def host_descriptors(new):
    # The first is over the 128 KiB at which the driver encodes differently, and the last under.
    tensors = [new("float16", *shape) for shape in ((512, 200), (64, 200), (512, 64))]
    descriptors = [TensorDescriptor.from_tensor(tensor, [64, 64]) for tensor in tensors]
    fresh(multiply_tiles)[(8, 1)](*descriptors, 200, 64)
    return tensors[2:]


@triton.jit
def copy_box(source, out):
    box = source.load([0, 0, 0]).reshape(512)
    tl.store(out + tl.arange(0, 512), tl.where(box == box, box, -7))


@case
def padded_descriptor(new):
    out = new("float32", 512)
    source = TensorDescriptor.from_tensor(new("float32", 3, 5, 12), [4, 8, 16], "nan")
    fresh(copy_box)[(1,)](source, out)
    return [out]


@triton.jit
def double_tile(x, rows):
    tiles = tl.make_tensor_descriptor(x, [rows, 64], [64, 1], [16, 64])
    tiles.store([tl.program_id(0) * 16, 0], 2 * tiles.load([tl.program_id(0) * 16, 0]))


@case
def device_descriptors(new):
    x = new("float32", 48, 64)
    triton.set_allocator(lambda size, alignment, stream: new("int8", size))
    fresh(double_tile)[(3,)](x, 48)
    return [x]


@case
def clusters(new):
    y = new("float32", 4096)
    fresh(scale)[(4,)](new("float32", 4096), y, 3.0, 1024, num_ctas=2)
    return [y]


@triton.jit
def wait_for_all(arrived, out):
    tl.atomic_add(arrived, 1)
    tl.store(out + tl.program_id(0), tl.num_programs(0))


@case
def cooperative(new):
    arrived, out = new("int32", 1), new("int32", 8)
    fresh(wait_for_all)[(8,)](arrived, out, launch_cooperative_grid=True)
    return [arrived, out]


@triton.jit
def dependent_step(x):
    tl.extra.cuda.gdc_wait()
    at = tl.program_id(0) * 128 + tl.arange(0, 128)
    tl.store(x + at, tl.load(x + at) * 0.5 + 1)
    tl.extra.cuda.gdc_launch_dependents()


@case
def dependent(new):
    x, kernel = new("float32", 1024), fresh(dependent_step)
    for _ in range(3):
        kernel[(8,)](x, launch_pdl=True)
    return [x]


@triton.jit
def apply_math(x, y, out):
    at = tl.arange(0, 128) + tl.program_id(0) * 128
    a, b = tl.load(x + at), tl.load(y + at)
    p = tl.abs(a)
    results = (
        a / b,
        a % b,
        a * b + a,
        a * a - b * b,
        tl.sqrt(p),
        tl.rsqrt(p),
        tl.exp(a),
        tl.log(p),
        tl.sin(a),
        tl.erf(a),
        tl.sigmoid(a),
        libdevice.tanh(a),
        libdevice.atan2(a, b),
        libdevice.hypot(a, b),
    )
    for index in tl.static_range(len(results)):
        tl.store(out + index * 4096 + at, results[index])


def math(new, dtype, **options):
    out = new(dtype, 14, 4096)
    fresh(apply_math)[(32,)](new(dtype, 4096), new(dtype, 4096), out, **options)
    return [out]


@case
def single_math(new):
    return math(new, "float32")


@case
def double_math(new):
    return math(new, "float64")


@case
def unfused_math(new):
    return math(new, "float32", enable_fp_fusion=False, enable_reflect_ftz=False)
