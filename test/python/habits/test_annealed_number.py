"""A Python number that changes from call to call must act as that number, in any place."""

import math

import torch
from harness import batches, flat, judge, net, train
from torch.nn import functional


def run(wrap, on, use, values):
    def fit(model, optimizer, x, y, number):
        return train(lambda x: use(model(x), number), optimizer, x, y)

    model = net()
    optimizer, step = torch.optim.SGD(model.parameters(), 0.1), wrap(fit)
    numbers = values if on else values[:1] * len(values)
    return flat(
        [step(model, optimizer, *b, n) for b, n in zip(batches(len(values)), numbers, strict=False)]
    )


def limit_of_a_clamp(wrap, on):
    return run(wrap, on, lambda out, limit: out.clamp(-limit, limit), [0.4, 0.3, 0.2, 0.1])


def slope_of_an_activation(wrap, on):
    return run(wrap, on, functional.leaky_relu, [0.1, 0.4, 0.7, 1.0])


def warm_up_with_a_ceiling(wrap, on):
    return run(wrap, on, lambda out, n: out * min(1.0, n / 3), [1, 2, 3, 4])


def stairs_and_a_cosine(wrap, on):
    return run(wrap, on, lambda out, n: out * 0.5 ** (n // 2) * math.cos(n / 5), [0, 1, 2, 3])


def halved_by_a_negative_power(wrap, on):
    return run(wrap, on, lambda out, n: out * 2**-n, [0, 1, 2, 3])


def float_that_starts_as_an_int(wrap, on):
    return run(wrap, on, lambda out, share: out * (1 - share), [0, 0.25, 0.5, 1])


def grown_by_augmented_assignment(wrap, on):
    def use(out, n):
        scale = n
        scale *= 0.5
        return out * scale + n

    return run(wrap, on, use, [0, 1, 2, 3])


test_as_on_one_device = judge(
    limit_of_a_clamp,
    slope_of_an_activation,
    warm_up_with_a_ceiling,
    stairs_and_a_cosine,
    halved_by_a_negative_power,
    float_that_starts_as_an_int,
    grown_by_augmented_assignment,
)
