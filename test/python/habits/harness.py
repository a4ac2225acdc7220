"""What the tests of people's training habits share."""

import numpy as np
import pytest
import shoal
import torch
from torch import nn
from torch.nn import functional


def net(seed=0):
    torch.manual_seed(seed)
    return nn.Sequential(nn.Linear(4, 5), nn.Tanh(), nn.Linear(5, 2))


def batches(count, rows=7):
    source = torch.Generator().manual_seed(1)
    return [[torch.randn(rows, n, generator=source) for n in (4, 2)] for _ in range(count)]


def flat(tensors):
    return torch.cat([t.detach().flatten().float() for t in tensors]).numpy().copy()


def train(model, optimizer, x, y):
    loss = functional.mse_loss(model(x), y)
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    return loss


def plain(function, **options):
    return function


def sharded(function, **options):
    return shoal.parallelize(function, **{"ranks": 3, "strategy": "fsdp", **options})


def same(a, b):
    return a.shape == b.shape and np.allclose(a, b, rtol=1e-4, atol=1e-5, equal_nan=True)


def judge(*cases, reference=plain):
    """A case takes a decorator for its step, and whether to do the thing that is tested."""

    @pytest.mark.parametrize("case", cases)
    def test(case):
        runs = (reference, True), (reference, False), (sharded, True)
        want, without, got = (np.asarray(case(*run), float).ravel() for run in runs)
        assert not same(want, without), "the case cannot fail"
        np.testing.assert_allclose(want, got, rtol=1e-4, atol=1e-5)

    return test
