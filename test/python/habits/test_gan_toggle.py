"""Two optimizers take turns, and the step freezes the network whose turn it is not."""

import torch
from harness import batches, flat, judge, net, train
from torch import nn


def build():
    maker, critic = net(), nn.Sequential(nn.Linear(2, 3), nn.Tanh(), nn.Linear(3, 1))
    return maker, critic, *(torch.optim.SGD(m.parameters(), 0.2, 0.5) for m in (maker, critic))


def update(optimizer, loss):
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()


def both_turns(wrap, on, thaws=True):
    def fit(maker, critic, for_maker, for_critic, x, y):
        critic.requires_grad_(True)
        update(for_critic, critic(maker(x).detach()).mean() - critic(y).mean())
        critic.requires_grad_(not on)
        update(for_maker, -critic(maker(x)).mean())
        if thaws:
            critic.requires_grad_(True)

    objects, step = build(), wrap(fit)
    for batch in batches(4):
        step(*objects, *batch)
    return flat([objects[0][2].weight, objects[1][2].weight])


def frozen_and_thawed_in_one_call(wrap, on):
    return both_turns(wrap, on)


def left_frozen_until_the_next_call(wrap, on):
    return both_turns(wrap, on, thaws=False)


def frozen_once_when_its_time_comes(wrap, on):
    def fit(model, optimizer, x, y, at):
        if on and at == 2:
            model[0].requires_grad_(False)
        train(model, optimizer, x, y)

    model = net()
    optimizer, step = torch.optim.SGD(model.parameters(), 0.2), wrap(fit)
    for at, batch in enumerate(batches(5)):
        step(model, optimizer, *batch, at)
    return [*flat([model[0].bias]), model[0].bias.requires_grad]


test_as_on_one_device = judge(
    frozen_and_thawed_in_one_call, left_frozen_until_the_next_call, frozen_once_when_its_time_comes
)
