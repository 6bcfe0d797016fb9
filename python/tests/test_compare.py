"""ptxkit.compare and its report."""

import html

import pytest

import ptxkit

SHAPES = [(64, 256, 512), ptxkit.Shape(200, 136, 264, "ragged", "odd")]
QUICK = {"samples": 6, "sample_ms": 0.5}


def test_a_report_of_version_1_opens_and_shows_its_charts(root):
    report = ptxkit.Report.from_file(root / "tests/gemm/fixtures/report-v1.json")
    ours = [each for each in report.measurements if each.contender == "jit" and each.speedup]
    assert len(ours) > 1
    ratios = [ratio for _, ratio in report.speedups("jit")]
    assert ratios == pytest.approx([each.speedup for each in ours], rel=0.02)
    assert min(ratios) < report.mean_speedup("jit") < max(ratios)
    assert ours[0].problem in str(report)
    assert "<svg" in html.unescape(report._repr_html_()) and "<style" not in report._repr_html_()
    assert ptxkit.Report(report.to_json()).measurements == report.measurements
    with pytest.raises(ptxkit.Error, match=r"choose from .*cublaslt"):
        report.speedups("jit", "nobody")
    with pytest.raises(ptxkit.Error, match="not a readable GEMM report"):
        ptxkit.Report("{}")


def test_what_cannot_be_compared_is_refused_before_a_gpu_is_needed():
    for call, phrase in (
        (lambda: ptxkit.compare([print], SHAPES), "callables by name"),
        (lambda: ptxkit.compare({}, [([0, 0], 8, 8)]), "give one of them a row"),
        (lambda: ptxkit.compare({}, SHAPES, masked=True), "no groups"),
        (lambda: ptxkit.compare({}, SHAPES, arrays="numpy"), "torch, cupy"),
    ):
        with pytest.raises(ptxkit.Error, match=phrase):
            call()


def outcomes(report):
    return {
        (each.problem, each.contender): each.failure or bool(each.microseconds)
        for each in report.measurements
    }


def test_callables_are_verified_and_then_timed(torch):
    def transposed(a, b, out):
        stored, result = b.T.contiguous(), torch.empty_like(out)
        yield lambda: torch.mm(a, stored, out=result)
        out.copy_(result)

    def even_only(a, b, out):
        if len(a) != 64:
            raise NotImplementedError("it takes 64 rows")
        torch.mm(a, b.T, out=out)

    contenders = {
        "writes": lambda a, b, out: torch.mm(a, b.T, out=out),
        "returns": lambda a, b, out: (2 * a) @ b.T / 2,
        "own layout": transposed,
        "even only": even_only,
        "short": lambda a, b, out: a[:, 8:] @ b[:, 8:].T,
        "idle": lambda a, b, out: None,
        "raises": lambda a, b, out: 1 / 0,
    }
    report = ptxkit.compare(contenders, SHAPES, **QUICK)
    found = outcomes(report)
    for name in ("writes", "returns", "own layout", "jit", "cublaslt"):
        assert found["ragged", name] is True and found["64x256x512", name] is True
    assert found["64x256x512", "even only"] is True and ("ragged", "even only") not in found
    assert "even only is left out: it takes 64 rows" in str(report)
    assert "elements are wrong" in found["ragged", "short"]
    assert "never written" in found["ragged", "idle"]
    assert "ZeroDivisionError" in found["ragged", "raises"]
    assert len(report.failures) == 6


def test_a_tolerance_admits_partial_sums_in_bf16(torch):
    def halves(a, b, out):
        return a[:, :1024] @ b[:, :1024].T + a[:, 1024:] @ b[:, 1024:].T

    settings = {"jit": False, "cublaslt": False, "timed": False}
    assert ptxkit.compare({"x": halves}, [(64, 64, 2048)], **settings).failures
    report = ptxkit.compare({"x": halves}, [(64, 64, 2048)], tolerance=1 / 64, **settings)
    assert not report.failures and "tolerance of 0.0156" in str(report)


@pytest.mark.parametrize("masked", [False, True])
def test_a_gemm_takes_scaled_groups_as_a_contender_gets_them(torch, masked):
    rows, n, k = [70, 0, 3], 264, 400
    m = 3 * 128 if masked else sum(rows)
    gemm = ptxkit.Gemm(m, n, k, "e4m3", groups=3, masked=masked, scaling="block", bias=True)

    def swapped(a, b, out, scale_b, **others):
        gemm(a, b, out, scale_b=scale_b.flip(0), **others)

    contenders = {"gemm": gemm, "swapped": swapped}
    settings = {"scaling": "block", "masked": masked, "bias": True, "jit": False}
    report = ptxkit.compare(contenders, [(rows, n, k, "x")], "e4m3", **settings, **QUICK)
    assert outcomes(report)["x", "gemm"] is True
    assert "elements are wrong" in outcomes(report)["x", "swapped"]


def test_contenders_may_take_cupy_arrays(cupy):
    multiply = cupy.RawKernel(
        """extern "C" __global__ void k(const float* a, const float* b, float* d, int n, int k) {
          float sum = 0;
          for (int i = 0; i < k; ++i) sum += a[blockIdx.x * k + i] * b[threadIdx.x * k + i];
          d[blockIdx.x * n + threadIdx.x] = sum;
        }""",
        "k",
    )

    def naive(a, b, out):
        multiply(a.shape[:1], b.shape[:1], (a, b, out, *map(cupy.int32, b.shape)))

    report = ptxkit.compare({"naive": naive}, SHAPES[:1], "f32", arrays="cupy", **QUICK)
    assert outcomes(report)["64x256x512", "naive"] is True


def test_an_interrupt_ends_the_comparison(torch):
    def interrupted(a, b, out):
        raise KeyboardInterrupt

    steps = []
    with pytest.raises(KeyboardInterrupt):
        ptxkit.compare({"x": interrupted}, SHAPES, progress=steps.append, **QUICK)
    assert steps and not any("ragged" in step for step in steps)
