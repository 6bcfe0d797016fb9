"""Triton's compiles for a named target, which need no GPU."""

import pickle
import re
import subprocess
import sys
import warnings

import pytest

import ptxkit
from ptxkit.integrations import _patching

triton = pytest.importorskip("triton")
import triton.language as tl  # noqa: E402
import triton_cases as cases  # noqa: E402
from triton.backends.compiler import GPUTarget  # noqa: E402
from triton.runtime.errors import PTXASError  # noqa: E402

integration = ptxkit.integrations.triton
SCALE = {"x": "*fp32", "y": "*fp32", "factor": "fp32", "BLOCK": 256}


@pytest.fixture(autouse=True)
def enabled(tmp_path, monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "cache"))
    _patching.warn_once.cache_clear()
    assert integration.enable()
    yield
    integration.disable()


def build(kernel=cases.scale, types=SCALE, sm=90, **options):
    constants = {name: value for name, value in types.items() if not isinstance(value, str)}
    signature = types | dict.fromkeys(constants, "constexpr")
    source = triton.compiler.ASTSource(kernel, signature, constants)
    return triton.compile(source, GPUTarget("cuda", sm, 32), options)


def by_ptxkit(kernel):
    return hasattr(kernel.metadata, "ptxkit_version")


@pytest.mark.parametrize("sm", [75, 80, 90, 100, 120])
def test_a_matrix_product_for_each_generation(sm):
    types = dict.fromkeys("abc", "tensordesc<fp16[64, 64]>") | {"k": "i32", "TILE": 64}
    kernel = build(cases.multiply_tiles, types, sm)
    assert by_ptxkit(kernel)
    assert f".target sm_{sm}" in kernel.asm["ptx"]
    assert list(ptxkit.Artifact.from_code(kernel.asm["cubin"]).kernels) == ["multiply_tiles"]


def test_the_cache_keeps_the_back_ends_apart():
    ours = build()
    integration.disable()
    stock = build()
    assert (by_ptxkit(ours), by_ptxkit(stock)) == (True, False)
    integration.enable()
    assert build().hash == ours.hash != stock.hash


@pytest.mark.parametrize("options", [{}, {"enable_fp_fusion": False, "enable_reflect_ftz": False}])
def test_approximations_are_those_of_stock_triton(options):
    def instructions():
        kernel = build(cases.apply_math, dict.fromkeys(("x", "y", "out"), "*fp32"), **options)
        return set(re.findall(r"\b(?:div|sqrt|rsqrt|rcp|ex2|lg2)\.[\w.]*f32", kernel.asm["ptx"]))

    ours = instructions()
    integration.disable()
    assert ours == instructions()
    assert any(name.startswith("sqrt.approx") for name in ours)


def test_addresses_are_worked_out_as_in_stock_triton():
    ours = build(cases.number_programs, {"out": "*i32"})
    integration.disable()
    stock = build(cases.number_programs, {"out": "*i32"})
    assert ours.asm["ptx"].count("mad.wide") == stock.asm["ptx"].count("mad.wide") == 1


def test_options():
    assert "fma.rn.f32" in build(enable_fp_fusion=True).asm["ptx"]
    assert "fma" not in build(enable_fp_fusion=False).asm["ptx"]
    assert ".maxnreg 40" in build(maxnreg=40).asm["ptx"]
    assert ".version 8.2" in build(ptx_version=82).asm["ptx"]
    assert build(ptx_options="--opt-level 0").asm["cubin"] != build().asm["cubin"]


@triton.jit
def calls_library(x):
    value = tl.load(x + tl.arange(0, 32))
    tl.store(x + tl.arange(0, 32), triple(value))


@tl.core.extern
def triple(value, _semantic=None):
    types = {(tl.float32,): ("triple", tl.float32)}
    return tl.core.extern_elementwise("", "", [value], types, is_pure=True, _semantic=_semantic)


def test_a_library_of_the_users(tmp_path):
    library = tmp_path / "triple.ll"
    library.write_text("define float @triple(float %x) {\n%y = fmul float %x, 3.0\nret float %y\n}")
    kernel = build(calls_library, {"x": "*fp32"}, extern_libs={"mine": str(library)})
    assert by_ptxkit(kernel)
    assert "0f40400000" in kernel.asm["ptx"]


def test_debugging_variables(monkeypatch, capfd):
    monkeypatch.setenv("TRITON_ALWAYS_COMPILE", "1")
    plain = build()
    assert ".loc" in plain.asm["ptx"]

    def build_with(name):
        with monkeypatch.context() as context:
            context.setenv(name, "1")
            return build(), "".join(capfd.readouterr())

    assert ".loc" not in build_with("TRITON_DISABLE_LINE_INFO")[0].asm["ptx"]
    assert plain.asm["ptx"] in build_with("NVPTX_ENABLE_DUMP")[1]
    assert "registers" in build_with("TRITON_DUMP_PTXAS_LOG")[1]
    unoptimised, _ = build_with("DISABLE_PTXAS_OPT")
    assert by_ptxkit(unoptimised)
    assert unoptimised.asm["cubin"] != plain.asm["cubin"]
    assert not by_ptxkit(build_with("DISABLE_LLVM_OPT")[0])


@pytest.mark.parametrize(
    ("stage", "old", "new"), [("ptx", "0f3F8", "0f404"), ("llir", "1.000000e+00", "3.0")]
)
def test_an_overridden_stage_reaches_the_cubin(tmp_path, stage, old, new):
    plain = build()
    path = tmp_path / f"changed.{stage}"
    path.write_text(plain.asm[stage].replace(old, new))
    changed = build(ir_override=str(path))
    assert "0f40400000" in changed.asm["ptx"]
    assert changed.asm["cubin"] != plain.asm["cubin"]


@triton.jit
def bad_assembly(x):
    tl.store(x, tl.inline_asm_elementwise("nonsense $0;", "=r", [], tl.int32, False, 1))


def test_a_refusal_by_ptxas_is_tritons_error():
    with pytest.warns(RuntimeWarning, match="own back end"), pytest.raises(PTXASError):
        build(bad_assembly, {"x": "*i32"})


def test_a_kernel_that_ptxkit_refuses_goes_to_triton(monkeypatch):
    def refuse(*_, **__):
        raise ptxkit.Error(ptxkit.ErrorCode.UNSUPPORTED, "an unknown intrinsic", "none")

    types = dict.fromkeys(("x", "y", "out"), "*fp32")
    monkeypatch.setattr(ptxkit.Compiler, "compile", refuse)
    with pytest.warns(RuntimeWarning, match="an unknown intrinsic"):
        kernel = build(cases.apply_math, types)
    integration.disable()
    assert kernel.asm["ptx"] == build(cases.apply_math, types).asm["ptx"]


def test_an_unknown_release_is_left_alone(monkeypatch):
    integration.disable()
    monkeypatch.setattr(triton, "__version__", "3.60.0")
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        assert [integration.enable(), integration.enable()] == [False, False]
    assert len(said) == 1
    assert "leaves Triton 3.60.0 alone" in str(said[0].message)
    assert not by_ptxkit(build())


@pytest.mark.parametrize(
    ("value", "expected"), [("1", "True True"), ("0", "False False"), ("", "False True")]
)
def test_the_environment_variable(root, monkeypatch, value, expected):
    monkeypatch.setenv("PTXKIT_TRITON", value)
    program = f"""
import site, sys
site.addsitedir({str(root / "python")!r})
assert "triton" not in sys.modules
import triton
from ptxkit.integrations.triton import enable, is_enabled
print(is_enabled(), enable())"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == expected


def test_inductors_jobs_carry_the_choice_to_a_worker(tmp_path):
    """The modules have the names and the order of imports of PyTorch 2.11's."""
    modules = {
        "runtime/compile_tasks.py": "def _worker_compile_triton(task): return task()",
        "runtime/triton_compat.py": "from triton.runtime.cache import triton_key",
        "async_compile.py": "from .runtime import triton_compat\n"
        "from .runtime.compile_tasks import _worker_compile_triton",
    }
    (tmp_path / "torch/_inductor/runtime").mkdir(parents=True)
    (tmp_path / "torch/__init__.py").touch()
    for name, text in modules.items():
        (tmp_path / "torch/_inductor" / name).write_text(text)

    def python(program, data=None):
        return subprocess.check_output([sys.executable, "-c", program], input=data, cwd=tmp_path)

    jobs = python("""
import pickle, sys
from ptxkit.integrations import triton
triton.enable()
from torch._inductor import async_compile as inductor
on = pickle.dumps(inductor._worker_compile_triton), inductor.triton_compat.triton_key()
triton.disable()
off = pickle.dumps(inductor._worker_compile_triton), inductor.triton_compat.triton_key()
assert "ptxkit" in on[1] and "ptxkit" not in off[1]
pickle.dump([on[0], off[0]], sys.stdout.buffer)""")
    assert len(pickle.loads(jobs)) == 2
    worker = """
import pickle, sys
for job in pickle.load(sys.stdin.buffer):
    print(pickle.loads(job)(lambda: sys.modules["ptxkit.integrations.triton"].is_enabled()))"""
    assert python(worker, jobs).split() == [b"True", b"False"]
