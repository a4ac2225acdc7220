"""Each lowering gives eager PyTorch's values and gradients, with the batch split unevenly."""

import pytest
import shoal
import torch
from torch import nn
from torch.nn import functional as f
from torch_steps import assert_same

IDS = torch.tensor([[0, 3, 3], [2, 1, 0], [1, 1, 2]])
CLASSES = torch.tensor([1, -100, 3])


def ramp(*shape):
    return torch.arange(torch.Size(shape).numel()).reshape(shape).sin()


def flat(x):
    return x[..., 0, 0]


def writes(x):
    y = x.clone()
    row = y[:, 1]
    y[:, ::2, 1:3] *= 2
    y.permute(0, 2, 3, 1)[..., 1].add_(x[:, 0])
    y.view(3, -1)[:, 7] = 5
    y.diagonal(1, 2, 3).zero_()
    y.detach().split(3, 1)[1].neg_()
    y[y > 1] = 0.5
    y[:, IDS[1], 2] = x[:, :3, 0]
    return y.clone().transpose_(1, 2).unsqueeze_(1), row


# Each takes a tensor of shape (3, 4, 5, 6).
CASES = {
    "unary": lambda x: [
        getattr(torch, name)(x / 8)
        for name in [
            "abs",
            "acos",
            "asinh",
            "atanh",
            "ceil",
            "cos",
            "cosh",
            "erf",
            "erfinv",
            "exp2",
            "expm1",
            "log1p",
            "reciprocal",
            "round",
            "sigmoid",
            "sign",
            "tan",
            "tanh",
            "trunc",
        ]
    ],
    "positive": lambda x: [
        getattr(torch, name)(x.abs() + 0.1)
        for name in ["log", "log2", "log10", "sqrt", "rsqrt", "lgamma"]
    ],
    "binary": lambda x: [
        getattr(torch, name)(x, ramp(5, 6) + 1.5)
        for name in ["atan2", "fmax", "fmod", "hypot", "logaddexp", "maximum", "remainder", "xlogy"]
    ],
    "powers": lambda x: [x**2, x**3, x.abs() ** 1.7, 2**x, x.abs() ** x, (x + 9) ** -0.5],
    "integers": lambda x: [
        op((x * 9).long(), torch.tensor([3, -2, 5, 1, -7, 2], dtype=torch.int32))
        for op in (torch.floor_divide, torch.remainder, torch.fmod, torch.bitwise_xor, torch.div)
    ],
    "promotion": lambda x: [
        x.long() < 0.5,
        x.half() * torch.tensor(0.1, dtype=torch.float64),
        (x > 0) + (x > 1),
        (x > 0).sum(1),
        x.abs().to(torch.uint8) - 3,
        x.detach().view(torch.int32) >> 20,
    ],
    "activations": lambda x: [
        *(
            op(x)
            for op in (f.relu, f.gelu, f.silu, f.elu, f.mish, f.hardswish, f.softplus, f.relu6)
        ),
        *(op(x) for op in (f.logsigmoid, f.leaky_relu, f.glu, f.softshrink)),
        f.gelu(x, approximate="tanh"),
        f.prelu(x, x[0, :, 0, 0]),
        x.clamp(-0.5, 0.5).lerp(x, 0.7),
    ],
    "reductions": lambda x: [
        *(op(x, (0, 2)) for op in (torch.sum, torch.mean, torch.amax, torch.std, torch.logsumexp)),
        *x.max(0),
        *x.median(2),
        *(x.norm(order, 1) for order in (1, 2, 3, torch.inf)),
        x.argmin(),
        x.prod(1),
        (x > 2).any(0),
    ],
    "scans": lambda x: [x.cumsum(0), x.cumprod(1), *x.cummax(2), x.logcumsumexp(3)],
    "orders": lambda x: [*x.sort(0), *x.topk(2), torch.bucketize(x, ramp(2))],
    "shapes": lambda x: [
        torch.cat([x, x.flip(0).double()], 1),
        torch.stack(x.unbind(2), -1),
        x.roll(2, 3).repeat(2, 1, 1, 2),
        x.unfold(3, 3, 2),
        x.tril(1),
        x[:, None, -3:, ::2].expand(-1, 2, -1, -1, -1),
        x.as_strided((3, 7), (120, 2), 1),
        f.pixel_shuffle(x, 2),
    ],
    "padding": lambda x: [
        f.pad(x, (2, -1, 1, 0), value=3.0),
        *(f.pad(x, (2, 1, 0, 3), mode) for mode in ("reflect", "replicate", "circular")),
    ],
    "writes": writes,
    "indexing": lambda x: [
        x[:, IDS],
        x[IDS[1], :, -IDS],
        x[:, torch.arange(4) % 2 == 0],
        x.index_select(2, IDS[0]),
        flat(x).gather(1, IDS),
        flat(x)[:, :3].take(IDS),
        f.embedding(IDS, x[0, :, 0], padding_idx=1),
        f.embedding_bag(IDS.flatten(), x[0, :, 0], torch.tensor([0, 2, 2, 7])),
        f.one_hot(x.argmax(1), 4),
    ],
    "scatters": lambda x: [
        flat(x).scatter(1, IDS, 2.0),
        flat(x).scatter_add(1, IDS, x[:, :3, 1, 1]),
        *(
            flat(x).scatter_reduce(1, IDS, x[:, :3, 1, 1], kind, include_self=False)
            for kind in ("mean", "amax")
        ),
        x.index_add(1, IDS[0], x[:, 1:], alpha=2),
    ],
    "products": lambda x: [
        x @ x.mT,
        f.linear(x, x[0, 0], x[0, 0, :, 0]),
        torch.einsum("bchw,dcHw->bdhH", x, x),
        torch.baddbmm(x[:, 0, :, :5], x[:, 1], x[:, 2].mT, beta=2, alpha=3),
        f.bilinear(flat(x), x[:, 0, 0], x[0].transpose(0, 1)),
        torch.cdist(flat(x), ramp(2, 4)),
    ],
    "convolutions": lambda x: [
        f.conv2d(x, x[:, :, :3, :2], x[0, :3, 0, 0], stride=2, padding=(1, 2)),
        f.conv2d(x, x[0, :, None, :2, :3].repeat(2, 1, 1, 1), groups=4, dilation=2),
        f.conv1d(x[:, :, 0], x[:2, :2, 0, :3], groups=2, padding="same"),
        f.conv3d(x[:, None], x[:2, None, :2, :2, :2], stride=(1, 2, 3)),
        f.conv_transpose2d(x, x[:, :, :2, :3].transpose(0, 1), None, 2, 1, 1, groups=2),
    ],
    "pooling": lambda x: [
        *f.max_pool2d(x, 3, 2, 1, ceil_mode=True, return_indices=True),
        f.max_pool2d(x.relu(), 2, dilation=2),
        f.max_pool3d(x[:, None], 2),
        f.avg_pool2d(x, 3, 2, 1, ceil_mode=True, count_include_pad=False),
        f.avg_pool1d(x[:, 0], 2),
        *(f.adaptive_avg_pool2d(x, size) for size in (1, (3, 4))),
        f.adaptive_max_pool2d(x, (2, 4)),
    ],
    "resizing": lambda x: [
        *(f.interpolate(x, scale_factor=1.7, mode=m) for m in ("nearest", "bilinear", "bicubic")),
        f.interpolate(x, (3, 9), mode="bilinear", align_corners=True),
        f.grid_sample(x, x[..., :2].tanh(), align_corners=False),
    ],
    "norms": lambda x: [
        f.layer_norm(x, (5, 6), x[0, 0], x[0, 1]),
        f.rms_norm(x, (6,), x[0, 0, 0]),
        f.group_norm(x, 2, flat(x)[0], flat(x)[1]),
        f.group_norm(x[:, :, 0], 1),
        f.group_norm(torch.cat([f.conv2d(x, x[:, :, :1, :1])[:, 1:], x], 1)[:, :, 1::2], 3),
        f.instance_norm(x),
        f.batch_norm(x, ramp(4), ramp(4) + 2, flat(x)[0], flat(x)[1]),
        f.batch_norm(x, None, None, training=True),
        x.softmax(0),
        x.log_softmax(-1),
    ],
    "attention": lambda x: [
        f.scaled_dot_product_attention(x, x, x, is_causal=True),
        f.scaled_dot_product_attention(x, x, x, (ramp(5, 5) > 0) & (torch.arange(5) > 0)[:, None]),
        f.scaled_dot_product_attention(x, x[:, :2], x[:, 2:], enable_gqa=True),
    ],
    "losses": lambda x: [
        *(f.cross_entropy(flat(x), CLASSES, ramp(4) + 2, reduction=r) for r in ("mean", "none")),
        f.cross_entropy(flat(x), CLASSES, label_smoothing=0.1),
        f.cross_entropy(x, x.detach().argmin(1)),
        f.binary_cross_entropy_with_logits(x, ramp(3, 4, 5, 6).abs()),
        *(loss(x, ramp(3, 4, 5, 6)) for loss in (f.mse_loss, f.l1_loss, f.smooth_l1_loss)),
        f.kl_div(x.log_softmax(1), x.softmax(2), reduction="batchmean"),
        torch.distributions.Normal(x, x.exp()).log_prob(ramp(6)),
    ],
}


@pytest.mark.parametrize("name", CASES)
def test_values_and_gradients(name):
    def differentiate(x):
        x, results = x.detach().requires_grad_(), []
        for y in CASES[name](x):
            results.append(y.detach())
            if y.requires_grad:
                results += torch.autograd.grad(y, x, ramp(*y.shape).to(y.dtype), retain_graph=True)
        return results

    x = torch.randn(3, 4, 5, 6, generator=torch.Generator().manual_seed(0))
    step = shoal.parallelize(differentiate, ranks=2, strategy="ddp", batch_dims={"x": 0})
    assert_same(step(x), differentiate(x))


@pytest.mark.parametrize(
    "make",
    [
        lambda: nn.GRU(6, 4, 2, batch_first=True, bidirectional=True),
        lambda: nn.TransformerEncoderLayer(6, 2, 8, 0.0, batch_first=True),
        lambda: nn.utils.parametrizations.weight_norm(nn.Linear(6, 3)),
        lambda: nn.utils.spectral_norm(nn.Linear(6, 3)),
        lambda: nn.InstanceNorm1d(5, affine=True, track_running_stats=True),
        # Large enough for Winograd's method and the depthwise one.
        lambda: nn.Sequential(
            nn.Unflatten(1, (1, 5)),
            nn.ConvTranspose2d(1, 20, 3, stride=2),
            nn.Conv2d(20, 18, 3, padding=1),
            nn.Conv2d(18, 18, 5, stride=2, padding=1, groups=18),
        ),
    ],
)
def test_modules(make):
    def step(model, x):
        y = model(x)
        (y[0] if isinstance(y, tuple) else y).sin().mean().backward()
        with torch.no_grad():
            for parameter in model.parameters():
                parameter -= 0.1 * parameter.grad
                parameter.grad = None

    def run(step):
        torch.manual_seed(0)
        model = make()
        for x in torch.randn(3, 3, 5, 6):
            step(model, x)
        return model.state_dict()

    assert_same(run(shoal.parallelize(step, ranks=2, strategy="fsdp")), run(step))


def test_draws_have_their_distributions():
    def draw(x):
        weights = torch.tensor([1.0, 0, 3]).expand(len(x), 3)
        return {
            (0.5, 0.289): torch.rand_like(x),
            (2.0, 0.577): x.clone().uniform_(1, 3),
            (1.0, 2.0): x.clone().normal_(1, 2),
            (0.5, 0.5): x.clone().exponential_(2),
            (0.2, 0.4): torch.bernoulli(x * 0.2),
            (3.0, 0.816): torch.randint(2, 5, x.shape),
            (1.5, 0.866): torch.multinomial(weights, 1),
        }, torch.randperm(50)

    samples, order = shoal.parallelize(draw, ranks=2)(torch.ones(100_000))
    for (mean, deviation), sample in samples.items():
        assert sample.float().mean() == pytest.approx(mean, abs=0.015 * deviation)
        assert sample.float().std() == pytest.approx(deviation, rel=0.02)
    assert order.tolist() != order.sort().values.tolist() == list(range(50))


def test_a_write_counts_although_its_first_number_changed_nothing():
    def raised(x, exponent):
        return x.clone().pow_(exponent)

    x = torch.rand(3, 7)
    for exponent in (1.0, 2.0):
        torch.testing.assert_close(shoal.parallelize(raised, ranks=2)(x, exponent), x**exponent)
