"""Ordinary lines of a training loop must run."""

import tempfile

import torch
from harness import batches, flat, judge, net, sharded, train
from torch import nn
from torch.nn import functional


def averaged_model_in_the_step(wrap, on):
    def fit(model, average, optimizer, x, y):
        train(model, optimizer, x, y)
        average.update_parameters(model)

    model = net(on)
    average = torch.optim.swa_utils.AveragedModel(model)
    wrap(fit)(model, average, torch.optim.SGD(model.parameters(), 0.1), *batches(1)[0])
    return flat(average.parameters())


def save_a_gan_of_two_steps(wrap, on):
    def fit_critic(maker, critic, optimizer, z, real):
        optimizer.zero_grad()
        (critic(maker(z).detach()) - critic(real)).mean().backward()
        optimizer.step()

    def fit_maker(maker, critic, optimizer, z):
        optimizer.zero_grad()
        (-critic(maker(z))).mean().backward()
        optimizer.step()

    maker, critic, (z, real) = net(on), nn.Linear(2, 1), batches(1)[0]
    first, second = wrap(fit_critic), wrap(fit_maker)
    first(maker, critic, torch.optim.Adam(critic.parameters()), z, real)
    second(maker, critic, torch.optim.Adam(maker.parameters()), z)
    with tempfile.TemporaryDirectory() as folder:
        if wrap is sharded:
            first.save(f"{folder}/critic")
            second.save(f"{folder}/maker")
    return flat(maker.parameters())


def skip_a_step_that_is_not_finite(wrap, on):
    def fit(model, optimizer, x, y):
        functional.mse_loss(model(x), y).backward()
        if torch.isfinite(nn.utils.clip_grad_norm_(model.parameters(), 1.0)):
            optimizer.step()
        optimizer.zero_grad()

    model, step = net(), wrap(fit)
    optimizer = torch.optim.Adam(model.parameters(), 0.1)
    for at, (x, y) in enumerate(batches(3)):
        step(model, optimizer, x, y * (torch.inf if on and at == 1 else 1))
    return flat(model.parameters())


test_as_on_one_device = judge(
    averaged_model_in_the_step, save_a_gan_of_two_steps, skip_a_step_that_is_not_finite
)
