"""An attribute that the step sets on a module must be there afterwards."""

import torch
from harness import batches, flat, judge, net, train
from torch import nn


class Warming(nn.Module):
    def __init__(self, counts):
        super().__init__()
        self.body, self.counts, self.calls, self.memory = net(), counts, 0, torch.zeros(2)

    def forward(self, x):
        self.calls += self.counts
        out = self.body(x) * (1 + self.calls) + self.memory
        self.memory = out.detach().mean(0) * self.counts
        return out


def run(wrap, model, layer):
    optimizer, step = torch.optim.SGD(model.parameters(), 0.01), wrap(train)
    losses = [step(model, optimizer, *batch) for batch in batches(4)]
    return [layer.calls, *flat([layer.memory, losses[-1]])]


def on_an_inner_module(wrap, on):
    layer = Warming(int(on))
    return run(wrap, nn.Sequential(layer), layer)


def on_the_outermost_module(wrap, on):
    layer = Warming(int(on))
    return run(wrap, layer, layer)


test_as_on_one_device = judge(on_an_inner_module, on_the_outermost_module)
