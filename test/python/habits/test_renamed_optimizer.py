"""A resume must restore Adam's moments, or fail, if the step's argument has since been renamed."""

import tempfile

import torch
from harness import batches, flat, judge, net, sharded, train


def renamed(model, opt, x, y):
    return train(model, opt, x, y)


def run(wrap, on, later):
    def build(model):
        return model, torch.optim.AdamW(model.parameters(), 0.1)

    objects, step, data = build(net()), wrap(train), batches(4)
    for batch in data[:3]:
        step(*objects, *batch)
    with tempfile.TemporaryDirectory() as folder:
        if wrap is sharded:
            step.save(folder)
            objects, step = build(net()), wrap(later)
            step.load(folder, *objects)
        elif not on:
            objects = build(objects[0])
        step(*objects, *data[3])
        return flat(objects[0].parameters())


def same_name(wrap, on):
    return run(wrap, on, train)


def optimizer_became_opt(wrap, on):
    return run(wrap, on, renamed)


test_as_on_one_device = judge(same_name, optimizer_became_opt)
