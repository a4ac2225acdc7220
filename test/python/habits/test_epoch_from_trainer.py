"""A loss weight that follows the epoch must follow it, wherever the step finds the epoch."""

import torch
from harness import batches, flat, judge, net
from torch import nn
from torch.nn import functional


class Trainer:
    def __init__(self):
        self.epoch = 0

    def ramp(self):
        return 1 + self.epoch


class Task(nn.Module):
    def __init__(self):
        super().__init__()
        self.body, self.trainer = net(), Trainer()

    @property
    def current_epoch(self):
        return self.trainer.epoch

    def forward(self, x):
        return self.body(x)

    def training_step(self, x, y):
        return functional.mse_loss(self(x), y) * (1 + self.current_epoch)


class InForward(Task):
    def forward(self, x):
        return self.body(x) * (1 + self.current_epoch)


class AsksItsHelper(Task):
    def forward(self, x):
        return self.body(x) * self.trainer.ramp()


def run(wrap, on, model, loss_of):
    def fit(model, optimizer, x, y):
        loss = loss_of(model, x, y)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        return loss

    optimizer, step, losses = torch.optim.SGD(model.parameters(), 0.02), wrap(fit), []
    for epoch, batch in enumerate(batches(4)):
        model.trainer.epoch = epoch * on
        losses.append(step(model, optimizer, *batch))
    return flat(losses)


def in_training_step(wrap, on):
    return run(wrap, on, Task(), lambda model, x, y: model.training_step(x, y))


def in_forward(wrap, on):
    return run(wrap, on, InForward(), lambda model, x, y: functional.mse_loss(model(x), y))


def by_a_method_of_a_helper(wrap, on):
    return run(wrap, on, AsksItsHelper(), lambda model, x, y: functional.mse_loss(model(x), y))


test_as_on_one_device = judge(in_training_step, in_forward, by_a_method_of_a_helper)
