"""An average whose decay warms up with a count must go on as before after a save and a load."""

import tempfile

import torch
from harness import batches, flat, judge, net, sharded, train
from torch import nn


class Average(nn.Module):
    def __init__(self, model, count_is_buffer, mean_is_buffer):
        super().__init__()
        mean = model[2].bias.detach().clone()
        if count_is_buffer:
            self.register_buffer("count", torch.zeros(()))
        else:
            self.count = 0
        if mean_is_buffer:
            self.register_buffer("mean", mean)
        else:
            self.mean = mean


def train_and_average(model, optimizer, average, x, y):
    train(model, optimizer, x, y)
    average.count += 1
    average.mean.lerp_(model[2].bias.detach(), 1 / average.count)


def run(wrap, on, *kinds):
    def build():
        model = net()
        return model, torch.optim.SGD(model.parameters(), 0.3), Average(model, *kinds)

    objects, step, data = build(), wrap(train_and_average), batches(5)
    for batch in data[:4]:
        step(*objects, *batch)
    with tempfile.TemporaryDirectory() as folder:
        if wrap is sharded:
            step.save(folder)
            objects, step = build(), wrap(train_and_average, ranks=2)
            step.load(folder, *objects)
        elif not on:
            objects[2].count *= 0
        step(*objects, *data[4])
    return [*flat([objects[2].mean]), float(objects[2].count)]


def all_in_buffers(wrap, on):
    return run(wrap, on, True, True)


def count_is_a_python_int(wrap, on):
    return run(wrap, on, False, True)


def mean_is_a_plain_tensor(wrap, on):
    return run(wrap, on, True, False)


test_as_on_one_device = judge(all_in_buffers, count_is_a_python_int, mean_is_a_plain_tensor)
