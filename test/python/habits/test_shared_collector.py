"""What a step appends to a container outside it must be there after each call."""

import collections
from typing import ClassVar

import torch
from harness import batches, judge, net, train


class Recorder:
    losses: ClassVar = []


def run(wrap, on, keep, kept):
    def fit(model, optimizer, x, y):
        loss = train(model, optimizer, x, y)
        if on:
            keep(loss.detach())

    model = net()
    optimizer, step = torch.optim.SGD(model.parameters(), 0.1), wrap(fit)
    for batch in batches(4):
        step(model, optimizer, *batch)
    return [len(kept), all(type(each) is torch.Tensor for each in kept)]


def list_on_a_class(wrap, on):
    Recorder.losses = []
    return run(wrap, on, lambda loss: Recorder.losses.append(loss), Recorder.losses)


def closed_over_list(wrap, on):
    losses = []
    return run(wrap, on, lambda loss: losses.append(loss), losses)


def window_of_recent_losses(wrap, on):
    recent = collections.deque(maxlen=3)
    return run(wrap, on, lambda loss: recent.append(loss), recent)


test_as_on_one_device = judge(list_on_a_class, closed_over_list, window_of_recent_losses)
