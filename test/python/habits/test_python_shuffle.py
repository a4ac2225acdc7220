"""A step that shuffles in Python must get a new order in each call."""

import random

import numpy as np
import torch
from harness import batches, judge, net, train


def run(wrap, on, shuffle):
    def mix(model, optimizer, x, y):
        order = list(range(7))
        if on:
            shuffle(order)
        train(model, optimizer, (x + x[order]) / 2, (y + y[order]) / 2)
        return torch.tensor(order)

    model = net()
    optimizer, step = torch.optim.SGD(model.parameters(), 0.1), wrap(mix)
    return [len({tuple(step(model, optimizer, *batch).tolist()) for batch in batches(5)})]


def module_random(wrap, on):
    random.seed(0)
    return run(wrap, on, lambda order: random.shuffle(order))


def own_random_object(wrap, on):
    source = random.Random(0)
    return run(wrap, on, lambda order: source.shuffle(order))


def numpy_default_rng(wrap, on):
    source = np.random.default_rng(0)
    return run(wrap, on, lambda order: source.shuffle(order))


test_as_on_one_device = judge(module_random, own_random_object, numpy_default_rng)
