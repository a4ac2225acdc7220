"""A table that the forward pass makes on first use must be kept, and may grow."""

import functools

import numpy as np
import torch
from harness import batches, flat, judge, net, train
from torch import nn
from torch.nn import functional


class Positions(nn.Module):
    def __init__(self, table_for):
        super().__init__()
        self.body, self.table_for = net(), table_for
        self.register_buffer("table", None, persistent=False)

    def forward(self, x):
        return self.body(x + self.table_for(self, x))


def waves(rows):
    return torch.arange(rows * 4.0).reshape(rows, 4).sin()


def run(wrap, table_for, rows=(7, 7, 7)):
    model = Positions(table_for)
    optimizer, step = torch.optim.SGD(model.parameters(), 0.1), wrap(train)
    losses = [step(model, optimizer, *batches(at + 1, n)[at]) for at, n in enumerate(rows)]
    x, y = batches(1, rows[-1])[0]
    # An eager validation. A tensor without values, left over from tracing, counts as NaN.
    last = functional.mse_loss(model(x), y)
    return flat([*losses, last if type(last) is torch.Tensor else torch.tensor(np.nan)])


def buffer_filled_by_the_first_batch(wrap, on):
    def table_for(module, x):
        if module.table is None or not on:
            module.table = x.mean(0)
        return module.table

    return run(wrap, table_for)


def buffer_that_grows(wrap, on):
    def table_for(module, x):
        if module.table is None or len(module.table) < len(x):
            module.table = waves(len(x)) * (len(x) if on else 1)
        return module.table[: len(x)]

    return run(wrap, table_for, rows=(4, 7, 4, 7))


def function_with_lru_cache(wrap, on):
    cached = functools.lru_cache(waves)
    return run(wrap, lambda _, x: cached(len(x)) * on)


test_as_on_one_device = judge(
    buffer_filled_by_the_first_batch, buffer_that_grows, function_with_lru_cache
)
