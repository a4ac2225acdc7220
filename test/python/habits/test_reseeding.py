"""The same seed must give the same noise again, and another seed other noise.

Shoal's numbers are not eager's, so each case gives, for seeds 1, 1 and 2, whether the second
draw equals the first, and whether the third does.
"""

import torch
from harness import batches, judge, net


def compare(draw, on):
    first, *others = [draw(seed) for seed in ((1, 1, 2) if on else (1, 2, 1))]
    return [torch.allclose(first, other) for other in others]


def noisy(model, x, generator=None):
    with torch.no_grad():
        return model(x + torch.randn(x.shape, generator=generator))


def seeded_in_the_step(wrap, on):
    def validate(model, x, seed):
        torch.manual_seed(seed)
        return noisy(model, x)

    model, step, x = net(), wrap(validate), batches(1)[0][0]
    return compare(lambda seed: step(model, x, seed), on)


def seeded_before_each_call(wrap, on):
    model, step, x = net(), wrap(noisy), batches(1)[0][0]
    return compare(lambda seed: torch.manual_seed(seed) and step(model, x), on)


def generator_passed_in(wrap, on):
    model, step, x, generator = net(), wrap(noisy), batches(1)[0][0], torch.Generator()
    return compare(lambda seed: step(model, x, generator.manual_seed(seed)), on)


def two_generators_in_one_call(wrap, on):
    def pair(model, x):
        seeds = (3, 3 if on else 4)
        return [noisy(model, x, torch.Generator().manual_seed(seed)) for seed in seeds]

    return [torch.allclose(*wrap(pair)(net(), batches(1)[0][0]))]


test_as_on_one_device = judge(
    seeded_in_the_step, seeded_before_each_call, generator_passed_in, two_generators_in_one_call
)
