"""ptxkit.integrations.torch. On the CPU, all but the kernel itself is tested."""

import copy
import warnings

import pytest

import ptxkit

torch = pytest.importorskip("torch")
F, nn = torch.nn.functional, torch.nn
integration = pytest.importorskip("ptxkit.integrations.torch")
linear = integration.linear

N, K = 96, 128
ACTIVATIONS = {
    "none": lambda z: z,
    "relu": F.relu,
    "gelu": lambda z: F.gelu(z, approximate="tanh"),
    "silu": F.silu,
    "swiglu": lambda z: F.silu(z[..., : N // 2]) * z[..., N // 2 :],
}


@pytest.fixture(params=["cpu", "cuda"])
def place(request):
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    return request.param


def operands(place, *rows, dtype=torch.bfloat16, gradient=False, k=K):
    torch.manual_seed(len(rows))
    tensors = torch.randn(*rows, k), torch.randn(N, k) / k**0.5, torch.randn(N)
    return [each.to(place, dtype).requires_grad_(gradient) for each in tensors]


def expected(x, weight, bias=None, activation="none"):
    wide = None if bias is None else bias.double()
    return ACTIVATIONS[activation](F.linear(x.double(), weight.double(), wide))


def assert_near(actual, wanted):
    assert actual.shape == wanted.shape
    assert (actual.double() - wanted.double()).norm() <= 0.01 * wanted.double().norm()


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_any_rows_match_pytorch(place, activation):
    for rows in ((), (0,), (1,), (3, 0), (2, 1, 7), (333,), (2, 8200)):
        given = operands(place, *rows)
        assert_near(linear(*given, activation), expected(*given, activation))


def test_views_and_unaligned_rows_match_pytorch(place):
    x, weight, bias = operands(place, 10)
    shifted = torch.cat([x.new_zeros(1), x.flatten()])[1:].view_as(x)
    for given in (
        (x[::2], weight, bias),
        (shifted, weight.T.contiguous().T, bias),
        (x[:1].expand(5, K), weight, torch.stack([bias, bias], 1)[:, 0]),
        operands(place, 50, k=67, dtype=torch.float16)[:2],
        operands(place, 5, dtype=torch.float32),
    ):
        assert_near(linear(*given), expected(*given))


def test_operands_that_do_not_go_together_are_refused(place):
    x, weight, bias = operands(place, 4)
    for given, phrase in (
        ((x[:, 1:], weight), r"input has the shape \(4, 127\)"),
        ((x, weight, bias[1:]), r"bias has the shape \(95,\)"),
        ((x.float(), weight), "torch.float32, torch.bfloat16"),
        ((x, weight[1:], None, "swiglu"), "95 rows"),
        ((x, weight, None, "tanh"), "cannot be 'tanh'"),
    ):
        with pytest.raises(ptxkit.Error, match=phrase):
            linear(*given)


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_gradients_match_pytorch(place, activation):
    for rows in ((), (3, 11)):
        given = operands(place, *rows, gradient=True)
        ours, theirs = linear(*given, activation), ACTIVATIONS[activation](F.linear(*given))
        seed = torch.randn_like(ours)
        for pair in zip(
            *(torch.autograd.grad(y, given, seed) for y in (ours, theirs)), strict=True
        ):
            assert_near(*pair)


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_derivatives_of_every_kind_match_finite_differences(activation):
    given = [torch.randn(size).double().requires_grad_() for size in ((2, 3), (4, 3), (4,))]

    def function(*tensors):
        return linear(*tensors, activation)

    assert torch.autograd.gradcheck(function, given, check_forward_ad=True)
    assert torch.autograd.gradgradcheck(function, given)


@pytest.mark.parametrize("activation", ["none", "swiglu"])
def test_opcheck(place, activation):
    x, weight, bias = operands(place, 2, 5, gradient=True)
    given = (x, weight) if activation == "none" else (x, weight, bias, activation)
    torch.library.opcheck(torch.ops.ptxkit.linear.default, given)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_autocast_takes_the_callers_type(place, dtype):
    given = operands(place, 9, dtype=torch.float32, gradient=True)
    with torch.autocast(place, dtype):
        y = linear(*given, constant_weight=True)
        with torch.no_grad():
            assert linear(*given).dtype == dtype
    assert y.dtype == dtype
    assert_near(y, expected(*given))
    y.sum().backward()
    assert_near(given[1].grad, given[0].sum(0).expand(N, K))


def test_modes_see_the_op(place):
    from torch.fx.experimental.proxy_tensor import make_fx

    graph = make_fx(lambda x, weight, bias: linear(x, weight, bias))(*operands(place, 3)).graph
    assert torch.ops.ptxkit.linear.default in [node.target for node in graph.nodes]


def test_a_model_is_changed_in_place_and_compiles_once(place):
    class Scaled(nn.Linear):
        def forward(self, x):
            return 2 * super().forward(x)

    original = nn.Sequential(nn.Linear(K, N), Scaled(N, K), nn.Sequential(nn.Linear(K, N)))
    original.to(place, torch.bfloat16)[2][0].weight = original[0].weight
    model = integration.replace_linears(copy.deepcopy(original))
    kinds = [type(layer) for layer in (model[0], model[1], model[2][0])]
    assert kinds == [integration.Linear, Scaled, integration.Linear]
    assert model[0].weight is model[2][0].weight
    assert model.state_dict().keys() == original.state_dict().keys()

    backend = "inductor" if place == "cuda" else "aot_eager"
    torch.compiler.reset()
    compiled = torch.compile(model, fullgraph=True, dynamic=True, backend=backend)
    for turn, m in enumerate((5, 17, 300)):
        x = operands(place, m)[0]
        with torch.compiler.set_stance("fail_on_recompile" if turn else "default"):
            y = compiled(x)
        assert_near(y, original(x))
        gradients = (
            torch.autograd.grad(out.sum(), net[0].weight)[0]
            for out, net in ((y, model), (original(x), original))
        )
        assert_near(*gradients)


@pytest.mark.parametrize("k", [K, 67])
def test_a_graph_replays_with_new_input(gpu, k):
    x, weight, _ = operands("cuda", 20, k=k, dtype=torch.float16)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = linear(x, weight, constant_weight=k == K)
    for _ in range(2):
        x.normal_()
        graph.replay()
        assert_near(y, expected(x, weight))


def test_a_gemm_takes_its_workspace_from_pytorch(gpu):
    x, weight, _ = operands("cuda", 3, 2, k=67)
    gemm = ptxkit.Gemm(None, N, 67, x.dtype, max_m=8)
    torch.cuda.reset_peak_memory_stats()
    y = gemm(x, weight)
    held = torch.cuda.max_memory_allocated() - torch.cuda.memory_allocated()
    assert held >= gemm.workspace_bytes > 0
    assert_near(y, expected(x, weight))


def test_decoding_allocates_only_its_result(gpu):
    weight = torch.randn(4096, 4096, device="cuda", dtype=torch.bfloat16)
    linear(weight[:1], weight)
    torch.cuda.reset_peak_memory_stats()
    y = linear(weight[:1], weight)
    assert torch.cuda.max_memory_allocated() == torch.cuda.memory_allocated()
    torch.testing.assert_close(y, weight[:1] @ weight.T, rtol=0.02, atol=1)


def test_a_gemm_warns_once_of_a_lost_gradient(gpu):
    x, weight, _ = operands("cuda", 2, gradient=True)
    gemm = ptxkit.Gemm(2, N, K, x.dtype)
    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        with torch.no_grad():
            gemm(x, weight)
        assert not seen
        gemm(x.detach(), weight)
        gemm(x, weight)
    assert [("gradient" in str(each.message), each.filename) for each in seen] == [(True, __file__)]
