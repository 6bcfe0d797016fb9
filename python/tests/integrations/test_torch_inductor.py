"""Inductor's kernels under ptxkit.integrations.triton, before its worker processes are ready."""

import subprocess
import sys
import threading
import warnings
from concurrent.futures import Future

import pytest

import ptxkit.integrations.triton as integration

torch = pytest.importorskip("torch")
triton = pytest.importorskip("triton")
inductor = pytest.importorskip("torch._inductor.async_compile")
heuristics = pytest.importorskip("torch._inductor.runtime.triton_heuristics")

KERNEL = """
import triton
import triton.language as tl
from torch._inductor.runtime.hints import DeviceProperties
from torch._inductor.runtime.triton_heuristics import fixed_config

H100 = DeviceProperties("cuda", 0, 132, 90, 9, 65536, 2048, 1024, 32)

@fixed_config(
    dict(XBLOCK=128),
    filename=__file__,
    triton_meta=dict(
        signature=dict(x="*fp32", XBLOCK="constexpr"), device=H100, constants=dict(), configs=[{{}}]
    ),
    inductor_meta=dict(kernel_name="fill", grid_type="Grid1D"),
)
@triton.jit
def fill(x, XBLOCK: tl.constexpr):
    tl.store(x + tl.arange(0, XBLOCK), {value})
"""


@pytest.fixture
def workers(monkeypatch, tmp_path):
    """The future that says when they are ready, which it does not yet."""
    ready = Future()
    monkeypatch.setattr(inductor.AsyncCompile, "_ready_future", ready)
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path / "inductor"))
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "triton"))
    assert integration.enable()
    with inductor.config.patch(compile_threads=4):
        yield ready
    integration.disable()


@pytest.fixture
def compiles(workers, monkeypatch):
    """The thread of each compile, and what it made."""
    made, stock = [], triton.compile

    def record(*arguments, **keywords):
        kernel = stock(*arguments, **keywords)
        made.append((threading.current_thread(), kernel))
        return kernel

    monkeypatch.setattr(triton, "compile", record)
    return made


@pytest.fixture
def loaded(monkeypatch):
    """The kernels that Inductor would have loaded onto a GPU."""
    kernels = []
    monkeypatch.setattr(heuristics.triton_helpers, "set_driver_to_gpu", lambda: None)
    monkeypatch.setattr(
        heuristics.CachingAutotuner, "_make_launchers", lambda self: kernels.append(self)
    )
    return kernels


def build(*values, before_wait=lambda: None):
    compiler = inductor.AsyncCompile()
    scope = {each: compiler.triton("fill", KERNEL.format(value=each)) for each in values}
    before_wait()
    with torch._dynamo.utils.get_metrics_context():
        compiler.wait(scope)
    return list(scope.values())


@pytest.mark.parametrize("become_ready", [False, True])
def test_each_kernel_is_compiled_once_in_a_thread(workers, compiles, loaded, become_ready):
    threads, filters = threading.active_count(), list(warnings.filters)
    values = [str(number + 10 * become_ready) for number in range(5)]
    kernels = build(*values, before_wait=lambda: become_ready and workers.set_result("ready"))
    assert kernels == loaded
    assert [kernel.fn.src.split()[-1] for kernel in kernels] == [f"{each})" for each in values]
    assert len(compiles) == 5
    for thread, kernel in compiles:
        assert thread is not threading.main_thread()
        assert kernel.metadata.ptxkit_version
    assert threading.active_count() <= threads
    assert warnings.filters == filters


def test_a_kernel_that_is_wrong_raises_tritons_error(compiles, loaded):
    with pytest.raises(triton.CompilationError, match="no_such_name"):
        build("20", "no_such_name")
    assert len(loaded) == 1


@pytest.mark.parametrize("reason", ["disabled", "one thread"])
def test_inductor_keeps_its_own_way(compiles, loaded, reason):
    if reason == "disabled":
        integration.disable()
    else:
        inductor.config.compile_threads = 1
    with torch._dynamo.utils.get_metrics_context():
        kernel = inductor.AsyncCompile().triton("fill", KERNEL.format(value=len(reason) + 30))
    assert loaded == [kernel]
    assert [thread for thread, _ in compiles] == [threading.main_thread()]


def test_the_switch_may_come_in_the_middle_of_inductors_import():
    program = """
import os
os.environ["PTXKIT_TRITON"] = "1"
import ptxkit.integrations._startup, torch._inductor.async_compile
assert ptxkit.integrations.triton.is_enabled()"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_compiled_model_trains_as_it_does_eagerly(gpu, compiles):
    nn = torch.nn
    model = nn.Sequential(nn.Linear(64, 96), nn.GELU(), nn.LayerNorm(96), nn.LogSoftmax(-1)).cuda()
    x = torch.randn(40, 64, device="cuda", requires_grad=True)
    results = []
    for run in (model, torch.compile(model)):
        output = run(x)
        results.append((output, *torch.autograd.grad(output[:, 0].sum(), x)))
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)
    assert any(thread is not threading.main_thread() for thread, _ in compiles)
    assert all(kernel.metadata.ptxkit_version for _, kernel in compiles)
