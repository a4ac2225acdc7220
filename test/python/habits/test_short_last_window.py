"""Gradients add up over calls; an epoch ends with a short window, and fewer rows than ranks."""

import torch
from harness import batches, flat, judge, net
from torch.nn import functional


def run(wrap, on, clears_first):
    def fit(model, optimizer, x, y, rows, at, is_last):
        if clears_first and at % 3 == 0:
            optimizer.zero_grad()
        (functional.mse_loss(model(x), y, reduction="sum") / rows).backward()
        if (at + 1) % 3 == 0 or is_last:
            optimizer.step()
            if not clears_first:
                optimizer.zero_grad()

    model = net()
    optimizer, step = torch.optim.SGD(model.parameters(), 0.1, momentum=0.9), wrap(fit)
    for _ in range(2):
        for at, batch in enumerate(batches(4) + batches(1, rows=1)):
            step(model, optimizer, *batch, 8 if at >= 3 and on else 21, at, at == 4)
    return flat(model.parameters())


def cleared_after_the_update(wrap, on):
    return run(wrap, on, False)


def cleared_before_the_window(wrap, on):
    return run(wrap, on, True)


test_as_on_one_device = judge(cleared_after_the_update, cleared_before_the_window)
