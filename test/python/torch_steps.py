"""A small PyTorch model with its step, and the comparison with eager PyTorch."""

import shoal
import torch
from torch import nn
from torch.nn import functional


def make_model():
    torch.manual_seed(0)
    layers = nn.Linear(5, 8, bias=False), nn.BatchNorm1d(8), nn.Tanh(), nn.Linear(8, 3)
    return nn.Sequential(*layers)


def batch(seed, rows=6):
    generator = torch.Generator().manual_seed(seed)
    return torch.randn(rows, 5, generator=generator), torch.randint(3, (rows,), generator=generator)


BATCHES = [batch(seed) for seed in range(4)]


def train_step(model, optimizer, x, y):
    optimizer.zero_grad()
    loss = functional.cross_entropy(model(x), y)
    loss.backward()
    nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()
    return loss


def adamw(model):
    return torch.optim.AdamW(model.parameters(), lr=1e-2)


def train(step, batches=BATCHES, model=None, optimizer=None):
    model = model or make_model()
    optimizer = optimizer or adamw(model)
    losses = [step(model, optimizer, *each) for each in batches]
    return losses, model.state_dict(), optimizer.state_dict()["state"]


def assert_same(got, want, rtol=1e-4, atol=1e-5):
    torch.testing.assert_close(got, want, rtol=rtol, atol=atol)


def assert_as_eager(run, function, **options):
    """`run` takes a step, and returns all that it wants compared."""
    step = shoal.parallelize(function, **{"ranks": 2, "strategy": "fsdp"} | options)
    assert_same(run(step), run(function))
    return step
