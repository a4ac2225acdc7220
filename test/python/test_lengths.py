"""Batches of many shapes share a few padded programs, which give the results of exact ones."""

import logging
import random

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import shoal
import torch
import torchvision
import transformers
from hugging_face import fit
from shoal._torch.guarding.shortcut import Shortcut
from torch import nn
from torch.nn import functional
from torch_steps import assert_same

# The third makes the padded program. The last is equal to the features, by design.
LENGTHS = [13, 11, 14, 9, 15, 10, 6]


def gradient_of(function):
    def step(weight, x):
        result = function(x * weight)
        steps = torch.arange(result.numel(), dtype=x.dtype).view(result.shape)
        return result.detach(), torch.autograd.grad((result * steps.cos()).sum(), weight)[0]

    return step


def written_through_views(x):
    y = x.clone()
    y[:, 1:] = x[:, :-1]
    y[:, -1] += x[:, 0]
    return y


def heads(x):
    return x.unflatten(2, (2, 3)).transpose(1, 2)


def rows(x):
    return x.flatten(0, 1)


TORCH_CASES = {
    "means": lambda x: x.mean() + x.mean(1) + x.var(1) + x.sum() / x.shape[1] ** 0.5,
    "softmax": lambda x: x.softmax(1) + x.logsumexp(1, keepdim=True) + x.prod(1, keepdim=True),
    "poison in the padding": lambda x: (1 / x + x.abs().log()).tanh().sum(1),
    "extremes": lambda x: (x - 9).amax(1) + (x + 9).min(1).values + (-x.abs()).argmax(1),
    "flat positions": lambda x: rows(x).argmax(0) + rows(x).cumsum(0)[-2] + rows(x)[17],
    "flat indices": lambda x: rows(x)[torch.arange(0, len(rows(x)), 3)].sum(0),
    "time first": lambda x: x.transpose(0, 1).flatten(0, 1).cumsum(0).sum(0),
    "ends": lambda x: x[:, -1] + x[:, -3:].sum(1) + x[:, x.shape[1] // 2 :].sum(1),
    "strides": lambda x: x[:, 1::2],
    "joining": lambda x: torch.cat([x[:, :1], x, x.flip(1), x[:, -2:]], 1),
    "padding": lambda x: functional.pad(x, (0, 0, 2, 3), value=5.0).roll(2, 1),
    "views": written_through_views,
    "sorting": lambda x: x.sort(1).values + rows(x).topk(2, 0).values.sum(),
    "gathering": lambda x: x.gather(1, x.argsort(1)) + x[:, torch.tensor([-1, 2])].sum(),
    "products": lambda x: (x @ x.mT).tril().softmax(-1) @ x,
    "attention": lambda x: functional.scaled_dot_product_attention(*[heads(x)] * 3),
    "causal": lambda x: functional.scaled_dot_product_attention(*[heads(x)] * 3, is_causal=True),
    "biased": lambda x: functional.scaled_dot_product_attention(
        *[heads(x)] * 3, (x @ x.mT).detach().abs().log()[:, None]
    ),
    "convolution": lambda x: functional.conv1d(x.mT + 1, x[:, :3].mT, stride=2, padding=2),
    "pooling": lambda x: (
        functional.max_pool1d(x.mT - 5, 3, 2, 1) + functional.avg_pool1d(x.mT, 3, 2, 1)
    ),
    "norms": lambda x: (
        functional.batch_norm(x.mT, None, None, training=True) + functional.group_norm(x.mT, 2)
    ),
    "a table": lambda x: x * torch.tensor([at**2 for at in range(x.shape[1])])[:, None],
}


@pytest.mark.parametrize("name", TORCH_CASES)
def test_pytorch_ops(name):
    torch.manual_seed(0)
    function = gradient_of(TORCH_CASES[name])
    step = shoal.parallelize(function, ranks=2, strategy="ddp")
    weight = torch.rand(6, dtype=torch.float64).add(0.5).requires_grad_()
    for length in LENGTHS:
        x = torch.randn(3, length, 6, dtype=torch.float64)
        assert_same(step(weight, x), function(weight, x))
        if length == LENGTHS[2]:
            assert step.compile_count == 3
    # A derived length may seem fixed at first.
    assert step.compile_count <= 4


def scanned(x):
    return jax.lax.scan(lambda h, row: (jnp.tanh(h + row),) * 2, x[:, 0], x.swapaxes(0, 1))[1]


def convolved(x):
    numbers = "NWC", "WIO", "NWC"
    return jax.lax.conv_general_dilated(x + 1, x[:, :4].mT, (2,), "SAME", None, None, numbers)


JAX_CASES = {
    "means": lambda x: x.mean() + x.var(1) + jax.nn.softmax(x, 1).max(1) + (x - 9).argmax(1),
    "attention": lambda x: jax.nn.dot_product_attention(*[x.reshape(3, -1, 2, 3)] * 3),
    "ends": lambda x: jnp.concatenate([x[:, -2:], x, x[:, ::-1]], 1).at[:, -1].mul(3),
    "sums": lambda x: jnp.cumsum(x, 1) + jax.lax.cumsum(x, 1, reverse=True) + jnp.sort(x, 1),
    "clamped": lambda x: jax.lax.dynamic_slice_in_dim(x, (x[0, 0, 0] > -99) * 99, 2, 1),
    "random": lambda x: x * jax.random.bernoulli(jax.random.key(0), 0.5, x.shape),
    "a table": lambda x: x * np.tril(np.ones((x.shape[1], x.shape[1]), np.float32)).sum(1)[:, None],
    "scan": scanned,
    "convolution": convolved,
    "pooling": lambda x: jax.lax.reduce_window(
        x - 5, -np.inf, jax.lax.max, (1, 2, 1), (1, 2, 1), "VALID"
    ),
}


@pytest.mark.parametrize("name", JAX_CASES)
def test_jax_ops(name):
    def function(weight, x):
        result, pull = jax.vjp(lambda weight: JAX_CASES[name](x * weight), weight)
        steps = jnp.arange(result.size, dtype=x.dtype).reshape(result.shape)
        return {"result": result, "gradient": pull(jnp.cos(steps))[0].sum()}

    step, source = shoal.parallelize(function, ranks=2, strategy="ddp"), np.random.default_rng(0)
    weight = source.uniform(0.5, 1.5, 6).astype(np.float32)
    for length in LENGTHS:
        x = source.normal(size=(3, length, 6)).astype(np.float32)
        got, want = step(weight, x), jax.jit(function)(weight, x)
        for key in want:
            np.testing.assert_allclose(got[key], want[key], rtol=1e-4, atol=1e-4)
    assert step.compile_count <= 4


def text_batch(count, length):
    ids = torch.randint(3, 20, (count, length))
    mask = (torch.arange(length) < torch.randint(2, length, (count, 1))).long()
    return {"input_ids": ids, "attention_mask": mask, "labels": ids.masked_fill(mask == 0, -100)}


def language_model(kind):
    torch.manual_seed(0)
    sizes = {"vocab_size": 20, "hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    more = {"intermediate_size": 16, "num_key_value_heads": 1, "max_position_embeddings": 30}
    config = transformers.AutoConfig.for_model(kind, **sizes, **more, use_cache=False)
    family = "AutoModelForMaskedLM" if kind == "bert" else "AutoModelForCausalLM"
    return getattr(transformers, family).from_config(config).eval()


@pytest.mark.parametrize("kind", ["llama", "gpt2", "bert"])
def test_a_model_trains_on_padded_batches(kind, caplog, monkeypatch):
    shapes = [(4, length) for length in (19, 25, 22, 30, 16, 22, 29, 25, 22)] + [(3, 21), (2, 27)]
    skips = []
    take = Shortcut.take
    monkeypatch.setattr(Shortcut, "take", lambda *args: skips.append(1) or take(*args))

    def run(step):
        model = language_model(kind)
        optimizer = torch.optim.SGD(model.parameters(), 0.1, momentum=0.9)
        return [step(model, optimizer, text_batch(*each)) for each in shapes], model.state_dict()

    step = shoal.parallelize(fit, ranks=3, strategy="fsdp")
    with caplog.at_level(logging.WARNING, "shoal"):
        assert_same(run(step), run(fit))
    lines = [record.getMessage() for record in caplog.records if record.name == "shoal"]
    assert (step.compile_count, len(lines)) == (4, 3), lines
    assert "compile 2: the step now takes" in lines[0] or "is now int64[4, 25]" in lines[0]
    assert "batch.input_ids varies in shape" in lines[1]
    assert "up to [4, 32]" in lines[1]
    assert skips


def test_images_of_many_sizes():
    def train(model, optimizer, x, y):
        loss = functional.cross_entropy(model(x), y)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        return loss

    def run(step):
        torch.manual_seed(0)
        shortcut = nn.Conv2d(4, 6, 1, 2)
        model = nn.Sequential(
            *(nn.Conv2d(3, 4, 5, 2, 2), nn.BatchNorm2d(4), nn.ReLU(), nn.MaxPool2d(3, 2, 1)),
            torchvision.models.resnet.BasicBlock(4, 6, 2, shortcut),
            *(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(6, 3)),
        ).double()
        optimizer = torch.optim.SGD(model.parameters(), 0.1)
        sizes = [(33, 50), (47, 38), (60, 43), (41, 41), (64, 64), (35, 62), (58, 33)]
        images = (torch.randn(4, 3, *size, dtype=torch.float64) for size in sizes)
        return [
            step(model, optimizer, x, torch.randint(3, (4,))) for x in images
        ], model.state_dict()

    step = shoal.parallelize(train, ranks=2)
    assert_same(run(step), run(train))
    assert step.compile_count == 3


def test_dropout_draws_the_same_numbers_with_and_without_padding():
    def function(x):
        heads = x[:, None, :, None].expand(-1, 2, -1, 4)
        attended = functional.scaled_dot_product_attention(*[heads] * 3, dropout_p=0.5)
        return functional.dropout(x, 0.5), attended

    def draw(step, length):
        torch.manual_seed(0)
        return step(torch.ones(3, length))

    step = shoal.parallelize(function, ranks=2)
    padded = [draw(step, length) for length in LENGTHS][-2]
    assert step.compile_count == 3
    assert_same(padded, draw(shoal.parallelize(function, ranks=2), LENGTHS[-2]))


def test_python_may_branch_on_a_length():
    def function(x):
        return x.sum(1) if x.shape[1] % 5 else x.mean(1) - 1

    step = shoal.parallelize(function, ranks=2)
    for length in LENGTHS:
        x = torch.randn(3, length)
        assert_same(step(x), function(x))


def test_what_cannot_be_padded_runs_exactly_and_says_why(caplog):
    def function(x):
        return jax.lax.top_k(x.T, 2)[0]

    step = shoal.parallelize(function, ranks=1)
    for count in LENGTHS[:3]:
        x = np.random.default_rng(0).normal(size=(count, 4)).astype(np.float32)
        np.testing.assert_allclose(step(x), function(x), atol=1e-5)
    assert "x is now float32[14, 4], and was float32[11, 4]; it is not padded, since" in caplog.text


def test_300_batches_take_few_compiles_and_little_more_arithmetic():
    def function(weight, x):
        return (x @ weight).tanh().mean()

    step, weight = shoal.parallelize(function, ranks=2, strategy="ddp"), torch.randn(8, 8)
    shapes = [(4, length) for length in random.Random(0).choices(range(17, 513), k=299)] + [(3, 99)]
    flops = 0
    for shape in shapes:
        x = torch.randn(*shape, 8)
        assert_same(step(weight, x), function(weight, x))
        flops += 2 * step.plan().report["matmul_flops_per_rank"]
    exact = shoal.parallelize(function, ranks=1).plan(weight, torch.empty(4, 256, 8)).report
    assert step.compile_count <= 10
    assert flops <= 1.25 * exact["matmul_flops_per_rank"] * sum(b * t for b, t in shapes) / (
        4 * 256
    )
