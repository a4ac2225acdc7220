"""Dropout must keep about 1 - p of its elements."""

import numpy as np
import torch
from harness import batches, flat, judge, net, train
from torch import nn


def kept(wrap, on, draw):
    """The share of 20,000 ones that stay, to one decimal."""
    model = net()

    def fit(model, optimizer, x, y):
        train(model, optimizer, x, y)
        ones = torch.ones(len(x), 200, 1, 1)
        return ((draw(ones) if on else ones) > 0).float().mean()

    step = wrap(fit, ranks=2)
    return round(
        float(step(model, torch.optim.SGD(model.parameters(), 0.1), *batches(1, 100)[0])), 1
    )


def dropout_of_four_tenths(wrap, on):
    return kept(wrap, on, nn.Dropout(0.4))


def default_dropout(wrap, on):
    return kept(wrap, on, nn.Dropout())


def default_dropout2d(wrap, on):
    return kept(wrap, on, nn.Dropout2d())


def default_alpha_dropout(wrap, on):
    return kept(wrap, on, nn.AlphaDropout())


def coin_flips_in_place(wrap, on):
    return kept(wrap, on, lambda ones: ones.bernoulli_(0.5))


def first_layer_learns(wrap, on):
    model = net().insert(2, nn.Dropout(0.5 if on else 1.0))
    before, optimizer, step = (
        flat([model[0].weight]),
        torch.optim.SGD(model.parameters(), 0.1),
        wrap(train),
    )
    for batch in batches(5):
        step(model, optimizer, *batch)
    return not np.array_equal(before, flat([model[0].weight]))


test_as_on_one_device = judge(
    dropout_of_four_tenths,
    default_dropout,
    default_dropout2d,
    default_alpha_dropout,
    coin_flips_in_place,
    first_layer_learns,
)
