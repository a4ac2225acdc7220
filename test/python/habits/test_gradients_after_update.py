"""A gradient that is made after the step's last zero_grad() must reach the next update."""

import torch
from harness import batches, flat, judge, net
from torch import nn
from torch.nn import functional


def window_ends_within_a_call(wrap, on):
    """Three micro-batches a call, and an update after every second one."""

    def fit(model, optimizer, micro, seen):
        for at, (x, y) in enumerate(micro, 1):
            functional.mse_loss(model(x), y).backward()
            if (seen + at) % 2 == 0:
                optimizer.step()
                optimizer.zero_grad()

    model, data = net(), batches(6)
    optimizer, step = torch.optim.SGD(model.parameters(), 0.1), wrap(fit)
    for seen in (0, 3):
        step(model, optimizer, data[seen : seen + 3], seen)
        if not on:
            optimizer.zero_grad()
    return flat(model.parameters())


def gan_that_clears_after_each_update(wrap, on):
    """The generator's loss leaves gradients in the critic. That is eager's answer."""

    def fit(maker, critic, for_maker, for_critic, z, real):
        (
            functional.softplus(-critic(real)) + functional.softplus(critic(maker(z).detach()))
        ).mean().backward()
        for_critic.step()
        for_critic.zero_grad()
        functional.softplus(-critic(maker(z))).mean().backward()
        for_maker.step()
        for_maker.zero_grad()

    models, step = (net(), nn.Linear(2, 1)), wrap(fit)
    optimizers = [torch.optim.SGD(each.parameters(), 0.1) for each in models]
    for batch in batches(3):
        step(*models, *optimizers, *batch)
        if not on:
            optimizers[1].zero_grad()
    return flat(models[1].parameters())


test_as_on_one_device = judge(window_ends_within_a_call, gan_that_clears_after_each_update)
