"""An average of the weights that is updated by hand must show in the averaged model's output."""

import torch
from harness import batches, flat, judge, net, train


def run(wrap, on, where, kept_side=None):
    model, average = net(), net().requires_grad_(False)
    optimizer = torch.optim.SGD(model.parameters(), 0.3)
    # In eager mode these share memory with the parameters for good.
    kept = {"model": model.state_dict(), "average": average.state_dict()}

    @torch.no_grad()
    def blend():
        source = kept["model"] if kept_side == "model" else model.state_dict()
        target = kept["average"] if kept_side == "average" else average.state_dict()
        for name in source:
            target[name].lerp_(source[name], 0.5 * on)

    def inside(model, average, optimizer, x, y):
        train(model, optimizer, x, y)
        for mean, weight in zip(average.parameters(), model.parameters(), strict=False):
            mean.data = torch.lerp(mean.data, weight.data, 0.5 * on)

    def as_teacher(model, average, optimizer, x, y):
        train(model, optimizer, x, y + average(x))

    step = wrap(inside if where == "inside" else as_teacher)
    evaluate, outputs = wrap(lambda module, x: module(x)), []
    for x, y in batches(3):
        step(model, average, optimizer, x, y)
        if where == "outside":
            blend()
        outputs.append(evaluate(average, x))
    return flat(outputs)


def in_the_step(wrap, on):
    return run(wrap, on, "inside")


def between_steps(wrap, on):
    return run(wrap, on, "outside")


def reading_a_kept_state_dict(wrap, on):
    return run(wrap, on, "outside", "model")


def writing_a_kept_state_dict(wrap, on):
    return run(wrap, on, "outside", "average")


test_as_on_one_device = judge(
    in_the_step, between_steps, reading_a_kept_state_dict, writing_a_kept_state_dict
)
