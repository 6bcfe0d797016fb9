"""FP8 and grouped products in ptxkit.integrations.torch. On the CPU, PyTorch computes them."""

import pytest

import ptxkit

torch = pytest.importorskip("torch")
F = torch.nn.functional
integration = pytest.importorskip("ptxkit.integrations.torch")
quantize, scaled_linear = integration.quantize, integration.scaled_linear
grouped_linear = integration.grouped_linear

E4M3 = torch.float8_e4m3fn
N, K = 272, 400
COUNTS = [5, 0, 131, 1, 70]


@pytest.fixture(params=["cpu", "cuda"])
def place(request):
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    torch.manual_seed(0)
    return request.param


def activations(place, *rows, k=K):
    """Their blocks differ by many powers of two."""
    sizes = torch.exp2(torch.randint(-6, 3, (*rows, -(-k // 128))).float())
    values = torch.randn(*rows, k) * sizes.repeat_interleave(128, -1)[..., :k]
    return values.to(place, torch.bfloat16)


def spread(scale, scaling, rows, k, is_weight):
    if scaling != "block":
        return scale.double()[..., None]
    if is_weight:
        scale = scale.repeat_interleave(128, -2)[..., :rows, :]
    return scale.double().repeat_interleave(128, -1)[..., :k]


def weights(place, scaling, *groups):
    """An FP8 weight, its scales, and what they stand for."""
    shape = {"block": (*groups, 3, 4), "row": (*groups, N), "tensor": ()}[scaling]
    weight = torch.randn(*groups, N, K).to(place).to(E4M3)
    scale = torch.exp2(torch.rand(shape) * 6 - 9).to(place)
    return weight, scale, weight.double() * spread(scale, scaling, N, K, True)


def as_quantized(x, scaling, masked=False):
    q, scale = quantize(x, scaling, masked)
    rows = q if masked else q.view(-1, K)
    return q, scale, (rows.double() * spread(scale, scaling, 0, K, False)).view(x.shape)


def assert_close(found, expected):
    """Each row on its own, so that a small one cannot hide."""
    error = (found.double() - expected).norm(dim=-1) / expected.norm(dim=-1)
    assert found.shape == expected.shape and (error < 1e-2).all()


def swiglu(z):
    return F.silu(z[..., : N // 2]) * z[..., N // 2 :]


@pytest.mark.parametrize("scaling", ["row", "block"])
@pytest.mark.parametrize("k", [K, 5, 4099])
def test_quantizing_rounds_to_the_nearest_and_uses_the_whole_range(place, scaling, k):
    x = activations(place, 7, k=k)
    x[3] = 0
    q, scale = quantize(x, scaling)
    width = 128 if scaling == "block" else k
    blocks = F.pad(x.cpu().float(), (0, -k % width)).view(7, -1, width)
    expected = (blocks.abs().amax(-1) / 448).clamp_min(2.0**-126)
    assert torch.equal(scale.cpu().reshape(7, -1), expected)
    assert scale.stride() == ((1, 8) if scaling == "block" else (1,))
    rounded = (blocks / expected[..., None]).flatten(1)[:, :k].to(E4M3)
    assert torch.equal(q.cpu().view(torch.uint8), rounded.view(torch.uint8))


@pytest.mark.parametrize("scaling", ["row", "block"])
def test_a_scaled_product_is_that_of_what_the_scales_stand_for(place, scaling):
    weight, weight_scale, wide = weights(place, scaling)
    for rows in ((1,), (3, 7), (130,), (8200,)):
        x = activations(place, *rows)
        q, scale, exact = as_quantized(x, scaling)
        found = scaled_linear(q, weight, weight_scale, scale)
        assert_close(found, exact @ wide.T)
        assert torch.equal(scaled_linear(x, weight, weight_scale), found)
        assert torch.equal(scaled_linear(q, weight, weight_scale, scale.contiguous()), found)
    assert scaled_linear(x[:0], weight, weight_scale).shape == (0, N)


def test_block_scales_may_be_padded_and_swiglu_fuses(place):
    weight, weight_scale, wide = weights(place, "block")
    x, bias = activations(place, 33), torch.randn(N).to(place, torch.bfloat16)
    found = scaled_linear(x, weight, weight_scale, bias=bias, activation="swiglu")
    assert_close(found, swiglu(as_quantized(x, "block")[2] @ wide.T + bias))
    short, padded = weight[:, :256], weight_scale.clone()
    padded[:, 2:] = torch.nan
    assert torch.equal(
        scaled_linear(x[:, :256], short, padded),
        scaled_linear(x[:, :256], short, weight_scale[:, :2]),
    )


def test_one_scale_for_a_weight_serves_a_16_bit_input(place):
    weight, weight_scale, wide = weights(place, "tensor")
    x = activations(place, 9)
    assert_close(scaled_linear(x, weight, weight_scale), as_quantized(x, "row")[2] @ wide.T)


@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("scaling", [None, "block"])
def test_each_group_meets_its_own_weight(place, scaling, masked):
    groups = len(COUNTS)
    x = activations(place, groups, 133) if masked else activations(place, sum(COUNTS))
    if scaling:
        weight, weight_scale, wide = weights(place, scaling, groups)
        exact = as_quantized(x, scaling, masked)[2]
    else:
        weight, weight_scale = (torch.randn(groups, N, K) / 20).to(x), None
        wide, exact = weight.double(), x.double()
    counts = torch.tensor(COUNTS, dtype=torch.int32, device=place)
    ends = counts.cumsum(0, dtype=torch.int32)
    rows = {"counts": counts} if masked else {"offsets": ends}
    found = grouped_linear(x, weight, weight_scale=weight_scale, activation="swiglu", **rows)
    for group, (count, end) in enumerate(zip(COUNTS, ends.tolist(), strict=True)):
        own = (group, slice(count)) if masked else slice(end - count, end)
        assert_close(found[own], swiglu(exact[own] @ wide[group].T))


def grouped_operands(place, dtype=torch.bfloat16):
    x, weight, bias = torch.randn(sum(COUNTS), K), torch.randn(5, N, K) / 20, torch.randn(5, N)
    ends = torch.tensor(COUNTS, device=place).cumsum(0, dtype=torch.int32)
    return *(each.to(place, dtype).requires_grad_() for each in (x, weight, bias)), ends


def test_grouped_gradients_match(place):
    x, weight, bias, ends = grouped_operands(place)
    found = grouped_linear(x, weight, ends, bias=bias, activation="swiglu")
    parts = zip(x.double().split(COUNTS), weight.double(), bias.double(), strict=True)
    expected = swiglu(torch.cat([F.linear(*part) for part in parts]))
    gradient = torch.randn_like(found)
    pairs = zip(
        torch.autograd.grad(found, (x, weight, bias), gradient),
        torch.autograd.grad(expected, (x, weight, bias), gradient.double()),
        strict=True,
    )
    for ours, theirs in pairs:
        assert (ours - theirs).float().norm() < 2e-2 * theirs.float().norm()


def test_the_ops_pass_opcheck(place):
    x, weight, bias, ends = grouped_operands(place)
    arguments = x, weight, ends, None, None, bias, False, "swiglu", None, 0
    torch.library.opcheck(torch.ops.ptxkit.grouped_linear.default, arguments)
    # That check compares inputs with operators that have no FP8 form.
    others = "test_autograd_registration", "test_faketensor", "test_aot_dispatch_dynamic"
    weight, scale, _ = weights(place, "block")
    arguments = x.detach(), weight, scale, None, None, "none", None
    torch.library.opcheck(torch.ops.ptxkit.scaled_linear.default, arguments, test_utils=others)
    arguments = x.detach(), "block", False
    torch.library.opcheck(torch.ops.ptxkit.quantize.default, arguments, test_utils=others)


def test_they_compile_whole_with_dynamic_shapes(place):
    weight, scale, _ = weights(place, "block", 2)

    def layer(x, ends):
        q, input_scale = quantize(x)
        shared = scaled_linear(q, weight[0], scale[0], input_scale)
        return shared + grouped_linear(q, weight, ends, weight_scale=scale, input_scale=input_scale)

    compiled = torch.compile(layer, fullgraph=True, dynamic=True, backend="aot_eager")
    for m in (9, 50):
        x, ends = activations(place, m), torch.tensor([4, m], dtype=torch.int32, device=place)
        assert torch.equal(compiled(x, ends), layer(x, ends))


def test_wrong_scales_and_offsets_are_told_what_they_must_be():
    weight, scale, _ = weights("cpu", "block")
    experts, expert_scale, _ = weights("cpu", "block", 2)
    x, ends = activations("cpu", 6), torch.tensor([2, 6], dtype=torch.int32)
    q, input_scale = quantize(x)
    for call, phrase in (
        (lambda: scaled_linear(x, weight, scale.T), r"\(3, 4\) for blocks, \(272,\) for rows"),
        (lambda: scaled_linear(x, weight, scale.bfloat16()), "pass float32"),
        (lambda: scaled_linear(q, weight, scale, input_scale.T), r"shape \(6, 4\)"),
        (lambda: scaled_linear(q, weight, scale), "with an `input_scale`"),
        (lambda: scaled_linear(x, weight.bfloat16(), scale), "pass an FP8 weight"),
        (lambda: grouped_linear(x, experts, ends), "its `weight_scale`"),
        (lambda: grouped_linear(x, experts, ends, weight_scale=scale), r"\(2, 3, 4\) for blocks"),
        (lambda: grouped_linear(x, experts.bfloat16(), ends.long()), r"int32 of shape \(2,\)"),
        (lambda: grouped_linear(x, experts.bfloat16(), counts=ends), r"\[groups, room, k\]"),
        (lambda: grouped_linear(x, experts, weight_scale=expert_scale), "either `offsets` or"),
        (lambda: quantize(x.float()), "pass bfloat16 or float16"),
    ):
        with pytest.raises(ptxkit.Error, match=phrase):
            call()
